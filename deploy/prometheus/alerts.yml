# Most rules read gistline_problem, the list that the console shows, and only add how long a problem must last.
# Several processes report it, so they take its max. The others watch trends, which only Prometheus remembers.
groups:
  - name: gistline
    rules:
      - alert: GistlineStageStopped
        expr: max by (stage) (gistline_problem{problem="stage_stopped"}) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No worker runs {{ $labels.stage }}. Start one: gistline worker --stages {{ $labels.stage }}"

      - alert: GistlineStageBehind
        expr: max by (stage) (gistline_problem{problem="stage_behind"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Voicemails have waited over 2 minutes. The bottleneck is {{ $labels.stage }}: add workers for it."

      - alert: GistlineRecordStuck
        expr: max by (topic) (gistline_problem{problem="record_stuck"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A record has waited on {{ $labels.topic }} for over an hour. See gistline topics."

      - alert: GistlineSourceDown
        expr: max by (source) (gistline_problem{problem="source_down"}) == 1 unless max by (source) (gistline_source_up) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No process can read the {{ $labels.source }}. Check Kafka for topics, or the database for the ledger."

      - alert: GistlineLedgerUnwritable
        expr: max(gistline_problem{problem="ledger_unwritable"}) == 1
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
        expr: max by (source) (gistline_problem{problem="intake"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.source }} cannot be used. The log of gistline serve says why."

      - alert: GistlineNoRoute
        expr: max(gistline_problem{problem="delivery"}) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No SMSC or gateway takes messages. SMS wait in the outbox; the delivery worker's log says why.

      - alert: GistlineRouteDown
        expr: max by (route) (gistline_problem{problem="route_down"}) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "delivery.{{ $labels.route }} is down, or refuses the account. The delivery worker's log says why."

      - alert: GistlineOutboxBehind
        expr: max(gistline_problem{problem="outbox_behind"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "An SMS has been due for over 2 minutes. Check for throttling, and delivery.parts_per_second."

      - alert: GistlineSlowSms
        expr: >-
          histogram_quantile(0.95, max by (lane, le) (rate(gistline_hangup_to_sms_seconds_bucket{lane!="bulk"}[10m]))) > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "One SMS in 20 of the {{ $labels.lane }} lane leaves over a minute after hang-up. See gistline topics."

      - alert: GistlineSmsFailing
        expr: max(gistline_problem{problem="sms_failing"}) == 1
        labels: { severity: critical }
        annotations:
          summary: Over a tenth of SMS fail or expire. The console's Failed tab has the SMSC's reasons.

      - alert: GistlineDeadLetters
        expr: max(gistline_problem{problem="dead_letters"}) == 1
        labels: { severity: warning }
        annotations:
          summary: A stage gave up on a record, and its subscriber got a plain notice. See gistline dead-letters.

      - alert: GistlinePossibleDuplicate
        expr: max(gistline_problem{problem="possible_duplicate"}) == 1
        labels: { severity: warning }
        annotations:
          summary: The SMSC never answered for a part, so it was sent again. Someone may have got it twice.

      - alert: GistlineUnknownMailbox
        expr: max(gistline_problem{problem="unknown_mailbox"}) == 1
        labels: { severity: warning }
        annotations:
          summary: A voicemail came for a mailbox that is not in the directory. The console's Withheld tab names it.

      - alert: GistlineVoicemailExpired
        expr: max(gistline_problem{problem="voicemail_expired"}) == 1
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
