# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a stage with no worker, but not one that is only restarting
    interval: 1m
    input_series:
      - { series: 'gistline_consumers{stage="decoding", instance="serve"}', values: 1 0 1 1 0x10 }
      - { series: 'gistline_consumers{stage="decoding", instance="worker"}', values: 1 0 1 1 0x10 }
    alert_rule_test:
      - { eval_time: 1m, alertname: GistlineStageStopped }
      - { eval_time: 2m, alertname: GistlineStageStopped }
      - eval_time: 6m
        alertname: GistlineStageStopped
        exp_alerts:
          - exp_labels: { severity: critical, stage: decoding }
            exp_annotations:
              summary: "No worker runs decoding. Start one: gistline worker --stages decoding"

  - name: a stage that is behind, but not a long call or a bulk backlog
    interval: 1m
    input_series:
      - { series: 'gistline_lag_seconds{stage="decoding", topic="features", lane="short"}', values: 0x5 180x20 }
      - { series: 'gistline_lag_seconds{stage="chunking", topic="audio", lane="live"}', values: 900x25 }
      - { series: 'gistline_lag_seconds{stage="confidence", topic="hypotheses", lane="all"}', values: 900x25 }
      - { series: 'gistline_lag_seconds{stage="features", topic="chunks", lane="bulk"}', values: 900x25 }
    alert_rule_test:
      - { eval_time: 9m, alertname: GistlineStageBehind }
      - eval_time: 15m
        alertname: GistlineStageBehind
        exp_alerts:
          - exp_labels: { severity: warning, stage: decoding }
            exp_annotations:
              summary: "decoding is 3m 0s behind. Add workers for it."

  - name: a record older than any call
    interval: 1m
    input_series:
      - { series: 'gistline_lag_seconds{stage="confidence", topic="hypotheses", lane="all"}', values: 0+60x80 }
    alert_rule_test:
      - { eval_time: 40m, alertname: GistlineRecordStuck }
      - eval_time: 70m
        alertname: GistlineRecordStuck
        exp_alerts:
          - exp_labels: { severity: warning, topic: hypotheses, lane: all }
            exp_annotations:
              summary: "A record has waited on hypotheses for over an hour. See gistline topics."

  - name: the broker is down for all, not just for one
    interval: 1m
    input_series:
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
      - { series: 'gistline_ledger_writable{instance="serve"}', values: 1x15 0x20 }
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

  - name: a bad edit of the directory
    interval: 1m
    input_series:
      - { series: 'gistline_intake_problem{source="directory"}', values: 0x5 1x20 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineIntakeProblem }
      - eval_time: 15m
        alertname: GistlineIntakeProblem
        exp_alerts:
          - exp_labels: { severity: warning, source: directory }
            exp_annotations:
              summary: "The directory cannot be used. The log of gistline serve says why."

  - name: every sender has lost its route
    interval: 1m
    input_series:
      - { series: 'gistline_sender_up{instance="a"}', values: 0x20 }
      - { series: 'gistline_sender_up{instance="b"}', values: 1x10 0x9 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineNoRoute }
      - eval_time: 15m
        alertname: GistlineNoRoute
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No SMSC or gateway takes messages. SMS wait in the outbox; the delivery worker's log says why."

  - name: the first route refuses, and the fallback works
    interval: 1m
    input_series:
      - { series: 'gistline_route_up{route="smsc"}', values: 1x10 0x9 }
      - { series: 'gistline_route_up{route="fallback_smsc"}', values: 1x20 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineRouteDown }
      - eval_time: 15m
        alertname: GistlineRouteDown
        exp_alerts:
          - exp_labels: { severity: warning, route: smsc }
            exp_annotations:
              summary: "delivery.smsc is down, or refuses the account. The delivery worker's log says why."

  - name: the outbox does not drain
    interval: 1m
    input_series:
      - { series: 'gistline_outbox_lag_seconds{instance="serve"}', values: 0x5 180x20 }
      - { series: 'gistline_outbox_lag_seconds{instance="worker"}', values: 0x5 180x20 }
    alert_rule_test:
      - { eval_time: 8m, alertname: GistlineOutboxBehind }
      - eval_time: 15m
        alertname: GistlineOutboxBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "An SMS has been due for 3m 0s. Check for throttling, and delivery.parts_per_second."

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

  - name: many failures, but not a steady twentieth
    interval: 1m
    input_series:
      - { series: 'gistline_sms_total{outcome="delivered", instance="serve"}', values: 0+20x60 }
      - { series: 'gistline_sms_total{outcome="delivered", instance="worker"}', values: 0+20x60 }
      - { series: 'gistline_sms_total{outcome="failed", instance="serve"}', values: 0+1x20 30+10x39 }
      - { series: 'gistline_sms_total{outcome="failed", instance="worker"}', values: 0+1x20 30+10x39 }
    alert_rule_test:
      - { eval_time: 20m, alertname: GistlineSmsFailing }
      - eval_time: 40m
        alertname: GistlineSmsFailing
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Over a tenth of SMS fail or expire. The console's Failed tab has the SMSC's reasons."

  - name: three failures in a quiet night, which two processes report
    interval: 1m
    input_series:
      - { series: 'gistline_sms_total{outcome="delivered", instance="serve"}', values: 0x30 }
      - { series: 'gistline_sms_total{outcome="delivered", instance="worker"}', values: 0x30 }
      - { series: 'gistline_sms_total{outcome="failed", instance="serve"}', values: 0x15 3x14 }
      - { series: 'gistline_sms_total{outcome="failed", instance="worker"}', values: 0x15 3x14 }
    alert_rule_test:
      - { eval_time: 20m, alertname: GistlineSmsFailing }

  - name: a new dead letter, but not old ones
    interval: 1m
    input_series:
      - { series: 'gistline_dead_letters_total{instance="serve"}', values: 7x10 8x40 }
      - { series: 'gistline_dead_letters_total{instance="worker"}', values: 7x10 8x40 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlineDeadLetters }
      - { eval_time: 40m, alertname: GistlineDeadLetters }
      - eval_time: 12m
        alertname: GistlineDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A stage gave up on a record, and its subscriber got a plain notice. See gistline dead-letters."

  - name: a part that was sent again
    interval: 1m
    input_series:
      - { series: 'gistline_ledger_events_total{event="outcome_unknown"}', values: 3x10 4x40 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlinePossibleDuplicate }
      - { eval_time: 40m, alertname: GistlinePossibleDuplicate }
      - eval_time: 12m
        alertname: GistlinePossibleDuplicate
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "The SMSC never answered for a part, so it was sent again. Someone may have got it twice."

  - name: an unknown mailbox
    interval: 1m
    input_series:
      - { series: 'gistline_ledger_events_total{event="withheld_unknown_mailbox"}', values: 3x10 4x40 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlineUnknownMailbox }
      - { eval_time: 40m, alertname: GistlineUnknownMailbox }
      - eval_time: 12m
        alertname: GistlineUnknownMailbox
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A voicemail came for a mailbox that is not in the directory. The console's Withheld tab names it."

  - name: a voicemail that expired unfinished
    interval: 1m
    input_series:
      - { series: 'gistline_ledger_events_total{event="expired_unfinished"}', values: 3x10 4x40 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GistlineVoicemailExpired }
      - { eval_time: 40m, alertname: GistlineVoicemailExpired }
      - eval_time: 12m
        alertname: GistlineVoicemailExpired
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "A voicemail reached retention_days with no SMS, and was deleted."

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
