# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: the broker is down for all, not just for one
    interval: 1m
    input_series:
      - { series: 'gistline_problem{problem="source_down", source="topics", instance="serve"}', values: 1x20 }
      - { series: 'gistline_source_up{source="topics", instance="serve"}', values: 0x20 }
      - { series: 'gistline_source_up{source="topics", instance="worker"}', values: 1x10 0x9 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineSourceDown }
      - eval_time: 15m
        alertname: GistlineSourceDown
        exp_alerts:
          - exp_labels: { severity: critical, source: topics }
            exp_annotations:
              summary: "No process can read the topics. Check Kafka for topics, or the database for the ledger."

  - name: nothing is scraped
    interval: 1m
    input_series:
      - { series: 'gistline_source_up{source="topics"}', values: 1x5 stale }
    alert_rule_test:
      - { eval_time: 5m, alertname: GistlineMetricsMissing }
      - eval_time: 10m
        alertname: GistlineMetricsMissing
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Neither gistline serve nor a delivery worker is being scraped, so other alerts cannot fire."

  - name: one process is down
    interval: 1m
    input_series:
      - { series: 'up{job="gistline", instance="serve:8470"}', values: 1x5 0x20 }
      - { series: 'up{job="other", instance="other:80"}', values: 0x25 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineProcessDown }
      - eval_time: 15m
        alertname: GistlineProcessDown
        exp_alerts:
          - exp_labels: { severity: warning, job: gistline, instance: "serve:8470" }
            exp_annotations:
              summary: "serve:8470 does not answer. If it is gistline serve, no voicemail is being taken."

  - name: the ledger's disk fills, and uploads are refused for longer than one burst
    interval: 1m
    input_series:
      - { series: 'gistline_problem{problem="ledger_unwritable"}', values: 0x15 1x20 }
      - { series: 'gistline_http_responses_total{route="/v1/voicemails", status="503"}', values: 0 0 3x13 3+1x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: GistlineLedgerUnwritable }
      - { eval_time: 6m, alertname: GistlineUploadsRefused }
      - eval_time: 18m
        alertname: GistlineLedgerUnwritable
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The ledger cannot be written, so no voicemail is accepted. Check its disk, and that it is not read-only.
      - eval_time: 25m
        alertname: GistlineUploadsRefused
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Uploads keep getting 429 or a server error. The log of gistline serve, or gistline topics, says why.

  - name: slow SMS, but not in the bulk lane
    interval: 1m
    input_series:
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="short", le="60.0"}', values: 0+10x60 }
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="short", le="120.0"}', values: 0+10x10 120+20x49 }
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="short", le="+Inf"}', values: 0+10x10 120+20x49 }
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="bulk", le="60.0"}', values: 0+10x60 }
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="bulk", le="120.0"}', values: 0+10x10 120+20x49 }
      - { series: 'gistline_hangup_to_sms_seconds_bucket{lane="bulk", le="+Inf"}', values: 0+10x10 120+20x49 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlineSlowSms }
      - eval_time: 40m
        alertname: GistlineSlowSms
        exp_alerts:
          - exp_labels: { severity: warning, lane: short }
            exp_annotations:
              summary: "One SMS in 20 of the short lane leaves over a minute after hang-up. See gistline topics."

  - name: an hour of unsure transcripts
    interval: 1m
    input_series:
      - { series: 'gistline_transcript_confidence_ratio_count', values: 0+10x160 }
      - { series: 'gistline_transcript_confidence_ratio_sum', values: 0+9x60 545+5x99 }
    alert_rule_test:
      - { eval_time: 60m, alertname: GistlineLowConfidence }
      - eval_time: 150m
        alertname: GistlineLowConfidence
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Recognition has been unsure for an hour. Check the trunk's audio, and any change of model."

  - name: a few unsure transcripts
    interval: 1m
    input_series:
      - { series: 'gistline_transcript_confidence_ratio_count', values: 0x10 3x80 }
      - { series: 'gistline_transcript_confidence_ratio_sum', values: 0x10 1x80 }
    alert_rule_test:
      - { eval_time: 50m, alertname: GistlineLowConfidence }

  - name: each problem, from minute 10, and not while it is absent or new
    interval: 1m
    input_series:
      - { series: 'gistline_problem{problem="stage_stopped", stage="decoding", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="stage_behind", stage="decoding", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="record_stuck", topic="hypotheses", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="intake", source="directory", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="delivery", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="route_down", route="smsc", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="outbox_behind", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="sms_failing", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="dead_letters", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="possible_duplicate", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="unknown_mailbox", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="voicemail_expired", instance="serve"}', values: 0x9 1x20 }
      - { series: 'gistline_problem{problem="delivery", instance="worker"}', values: 0x9 1x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlineStageStopped }
      - eval_time: 20m
        alertname: GistlineStageStopped
        exp_alerts:
          - exp_labels: { severity: critical, stage: decoding }
            exp_annotations:
              summary: "No worker runs decoding. Start one: gistline worker --stages decoding"
      - { eval_time: 10m, alertname: GistlineStageBehind }
      - eval_time: 20m
        alertname: GistlineStageBehind
        exp_alerts:
          - exp_labels: { severity: warning, stage: decoding }
            exp_annotations:
              summary: "Voicemails have waited over 2 minutes. The bottleneck is decoding: add workers for it."
      - { eval_time: 10m, alertname: GistlineRecordStuck }
      - eval_time: 20m
        alertname: GistlineRecordStuck
        exp_alerts:
          - exp_labels: { severity: warning, topic: hypotheses }
            exp_annotations:
              summary: "A record has waited on hypotheses for over an hour. See gistline topics."
      - { eval_time: 10m, alertname: GistlineIntakeProblem }
      - eval_time: 20m
        alertname: GistlineIntakeProblem
        exp_alerts:
          - exp_labels: { severity: warning, source: directory }
            exp_annotations:
              summary: "The directory cannot be used. The log of gistline serve says why."
      - { eval_time: 10m, alertname: GistlineNoRoute }
      - eval_time: 20m
        alertname: GistlineNoRoute
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No SMSC or gateway takes messages. SMS wait in the outbox; the delivery worker's log says why."
      - { eval_time: 10m, alertname: GistlineRouteDown }
      - eval_time: 20m
        alertname: GistlineRouteDown
        exp_alerts:
          - exp_labels: { severity: warning, route: smsc }
            exp_annotations:
              summary: "delivery.smsc is down, or refuses the account. The delivery worker's log says why."
      - { eval_time: 10m, alertname: GistlineOutboxBehind }
      - eval_time: 20m
        alertname: GistlineOutboxBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "An SMS has been due for over 2 minutes. Check for throttling, and delivery.parts_per_second."
      - { eval_time: 9m, alertname: GistlineSmsFailing }
      - eval_time: 20m
        alertname: GistlineSmsFailing
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Over a tenth of SMS fail or expire. The console's Failed tab has the SMSC's reasons."
      - { eval_time: 9m, alertname: GistlineDeadLetters }
      - eval_time: 20m
        alertname: GistlineDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A stage gave up on a record, and its subscriber got a plain notice. See gistline dead-letters."
      - { eval_time: 9m, alertname: GistlinePossibleDuplicate }
      - eval_time: 20m
        alertname: GistlinePossibleDuplicate
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "The SMSC never answered for a part, so it was sent again. Someone may have got it twice."
      - { eval_time: 9m, alertname: GistlineUnknownMailbox }
      - eval_time: 20m
        alertname: GistlineUnknownMailbox
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A voicemail came for a mailbox that is not in the directory. The console's Withheld tab names it."
      - { eval_time: 9m, alertname: GistlineVoicemailExpired }
      - eval_time: 20m
        alertname: GistlineVoicemailExpired
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "A voicemail reached retention_days with no SMS, and was deleted."
