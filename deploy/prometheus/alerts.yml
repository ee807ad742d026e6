# Series that come from the broker or the ledger are reported by several processes, so these rules take their max.
groups:
  - name: gistline
    rules:
      - alert: GistlineStageStopped
        expr: max by (stage) (gistline_consumers) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No worker runs {{ $labels.stage }}. Start one: gistline worker --stages {{ $labels.stage }}"

      # Live audio and hypotheses stay unfinished for as long as their call lasts, and bulk is meant to wait.
      - alert: GistlineStageBehind
        expr: >-
          max by (stage) (
            gistline_lag_seconds{lane!="bulk", topic!="hypotheses"} unless gistline_lag_seconds{lane="live", topic="audio"}
          ) > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stage }} is {{ $value | humanizeDuration }} behind. Add workers for it."

      - alert: GistlineRecordStuck
        expr: max by (topic, lane) (gistline_lag_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A record has waited on {{ $labels.topic }} for over an hour. See gistline topics."

      - alert: GistlineSourceDown
        expr: max by (source) (gistline_source_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No process can read the {{ $labels.source }}. Check Kafka for topics, or the database for the ledger."

      - alert: GistlineLedgerUnwritable
        expr: min(gistline_ledger_writable) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The ledger cannot be written, so no voicemail is accepted. Check its disk, and that it is not read-only.

      - alert: GistlineUploadsRefused
        expr: sum(increase(gistline_http_responses_total{route="/v1/voicemails", status=~"429|5.."}[5m])) > 0
        for: 6m
        labels: { severity: warning }
        annotations:
          summary: Uploads keep getting 429 or a server error. The log of gistline serve, or gistline topics, says why.

      - alert: GistlineMetricsMissing
        expr: absent(gistline_source_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Neither gistline serve nor a delivery worker is being scraped, so other alerts cannot fire.

      - alert: GistlineProcessDown
        expr: up{job="gistline"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer. If it is gistline serve, no voicemail is being taken."

      - alert: GistlineIntakeProblem
        expr: max by (source) (gistline_intake_problem) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.source }} cannot be used. The log of gistline serve says why."

      - alert: GistlineNoRoute
        expr: max(gistline_sender_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No SMSC or gateway takes messages. SMS wait in the outbox; the delivery worker's log says why.

      - alert: GistlineRouteDown
        expr: max by (route) (gistline_route_up) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "delivery.{{ $labels.route }} is down, or refuses the account. The delivery worker's log says why."

      - alert: GistlineOutboxBehind
        expr: max(gistline_outbox_lag_seconds) > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "An SMS has been due for {{ $value | humanizeDuration }}. Check for throttling, and delivery.parts_per_second."

      - alert: GistlineSlowSms
        expr: >-
          histogram_quantile(0.95, max by (lane, le) (rate(gistline_hangup_to_sms_seconds_bucket{lane!="bulk"}[10m]))) > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "One SMS in 20 of the {{ $labels.lane }} lane leaves over a minute after hang-up. See gistline topics."

      - alert: GistlineSmsFailing
        expr: >-
          sum(max by (outcome) (increase(gistline_sms_total{outcome=~"failed|expired"}[15m]))) >= 5
          > 0.1 * sum(max by (outcome) (increase(gistline_sms_total{outcome!="withheld"}[15m])))
        labels: { severity: critical }
        annotations:
          summary: Over a tenth of SMS fail or expire. The console's Failed tab has the SMSC's reasons.

      - alert: GistlineDeadLetters
        expr: max(increase(gistline_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A stage gave up on a record, and its subscriber got a plain notice. See gistline dead-letters.

      - alert: GistlinePossibleDuplicate
        expr: max(increase(gistline_ledger_events_total{event="outcome_unknown"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The SMSC never answered for a part, so it was sent again. Someone may have got it twice.

      - alert: GistlineUnknownMailbox
        expr: max(increase(gistline_ledger_events_total{event="withheld_unknown_mailbox"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A voicemail came for a mailbox that is not in the directory. The console's Withheld tab names it.

      - alert: GistlineVoicemailExpired
        expr: max(increase(gistline_ledger_events_total{event="expired_unfinished"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A voicemail reached retention_days with no SMS, and was deleted.

      - alert: GistlineLowConfidence
        expr: >-
          sum(increase(gistline_transcript_confidence_ratio_sum[1h]))
          / (sum(increase(gistline_transcript_confidence_ratio_count[1h])) >= 20) < 0.7
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Recognition has been unsure for an hour. Check the trunk's audio, and any change of model.
