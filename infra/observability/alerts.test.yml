# For `promtool test rules`. Each alert is quiet in ordinary running, and fires once things have gone wrong.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'airside_ready{component="api",instance="a"}', values: 1+0x60}
      - {series: 'airside_ready{component="api",instance="b"}', values: 0+0x60}
      - {series: 'airside_ready{component="scheduler"}', values: 1+0x30 0+0x30}
      - {series: 'airside_ready{component="notifier"}', values: 1+0x30 stale}
      - {series: 'airside_ready{component="connectors"}', values: 1+0x60}
    alert_rule_test:
      - {alertname: AirsideServiceDown, eval_time: 29m}
      - alertname: AirsideServiceDown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, component: scheduler}
            exp_annotations: {summary: No replica of scheduler is ready.}
          - exp_labels: {severity: critical, component: notifier}
            exp_annotations: {summary: No replica of notifier is ready.}
  - interval: 1m
    input_series:
      - {series: 'airside_http_request_seconds_count{status="2xx"}', values: 0+1000x60}
      - {series: 'airside_http_request_seconds_count{status="5xx"}', values: 0+5x30 200+50x30}
    alert_rule_test:
      - {alertname: AirsideServerErrors, eval_time: 29m}
      - alertname: AirsideServerErrors
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: More than 2% of requests fail on the server.}
  - interval: 1m
    input_series:
      - {series: 'airside_http_request_seconds_bucket{method="GET",le="1"}', values: 0+60x30 1800+0x30}
      - {series: 'airside_http_request_seconds_bucket{method="GET",le="2.5"}', values: 0+60x61}
      - {series: 'airside_http_request_seconds_bucket{method="GET",le="+Inf"}', values: 0+60x61}
    alert_rule_test:
      - {alertname: AirsideSlowRequests, eval_time: 29m}
      - alertname: AirsideSlowRequests
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: One read in twenty takes over a second.}
  - interval: 1m
    input_series:
      - {series: 'airside_daemon_request_seconds_bucket{verb="heartbeat",le="1"}', values: 0+60x30 1800+0x30}
      - {series: 'airside_daemon_request_seconds_bucket{verb="heartbeat",le="2.5"}', values: 0+60x61}
      - {series: 'airside_daemon_request_seconds_bucket{verb="heartbeat",le="+Inf"}', values: 0+60x61}
    alert_rule_test:
      - {alertname: AirsideSlowHeartbeats, eval_time: 29m}
      - alertname: AirsideSlowHeartbeats
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Heartbeats are slow enough to put leases at risk.}
  - interval: 1m
    input_series:
      - {series: 'airside_queue_age_seconds{workspace="main",needs="gpu"}', values: 0+60x60}
    alert_rule_test:
      - {alertname: AirsideQueueStuck, eval_time: 29m}
      - alertname: AirsideQueueStuck
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, workspace: main, needs: gpu}
            exp_annotations: {summary: A task in main has waited over 30 minutes for a slot.}
  - interval: 1m
    input_series:
      - {series: 'airside_attempts_total{code="completed",instance="a"}', values: 0+2x60}
      - {series: 'airside_attempts_total{code="crashed",instance="a"}', values: 0+1x30 35+5x30}
    alert_rule_test:
      - {alertname: AirsideAttemptsFailing, eval_time: 29m}
      - alertname: AirsideAttemptsFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: More attempts fail than complete.}
  - interval: 1m
    input_series:
      - {series: 'airside_machines{state="online"}', values: 20+0x40 2+0x20}
      - {series: 'airside_machines{state="lost"}', values: 0+0x20 3+0x19 21+0x20}
    alert_rule_test:
      - {alertname: AirsideMachinesLost, eval_time: 29m}
      - alertname: AirsideMachinesLost
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Most machines lost their leases at once.}
  - interval: 1m
    input_series:
      - {series: 'airside_outbox_age_seconds', values: 0+0x30 60+60x30}
    alert_rule_test:
      - {alertname: AirsideOutboxStuck, eval_time: 29m}
      - alertname: AirsideOutboxStuck
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Events are not reaching the log.}
  - interval: 1m
    input_series:
      - {series: 'airside_consumer_lag_seconds{consumer="inbox"}', values: 1+0x30 60+60x30}
    alert_rule_test:
      - {alertname: AirsideConsumerBehind, eval_time: 29m}
      - alertname: AirsideConsumerBehind
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: inbox}
            exp_annotations: {summary: The consumer inbox is over 5 minutes behind.}
  - interval: 1m
    input_series:
      - {series: 'airside_duty_failures_total{duty="sweep"}', values: 0+0x20 1+0x9 2+1x30}
    alert_rule_test:
      - {alertname: AirsideDutyFailing, eval_time: 29m}
      - alertname: AirsideDutyFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, duty: sweep}
            exp_annotations: {summary: The duty sweep keeps failing.}
