# Each alert has a paragraph of the same name in docs/observability.md, and a case in alerts.test.yml.
groups:
  - name: airside
    rules:
      - alert: AirsideServiceDown
        expr: |
          (max by (component) (airside_ready) == 0
            or absent(airside_ready{component="api"}) or absent(airside_ready{component="scheduler"})
            or absent(airside_ready{component="notifier"}) or absent(airside_ready{component="connectors"}))
          unless on () airside_ready{component="server"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.component }} is ready."}
      - alert: AirsideServerErrors
        expr: |
          sum(rate(airside_http_request_seconds_count{status="5xx"}[5m]))
            / sum(rate(airside_http_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations: {summary: More than 2% of requests fail on the server.}
      - alert: AirsideSlowRequests
        expr: |
          histogram_quantile(0.95, sum by (le) (rate(airside_http_request_seconds_bucket{method="GET"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: One read in twenty takes over a second.}
      - alert: AirsideSlowHeartbeats
        expr: |
          histogram_quantile(0.95, sum by (le) (rate(airside_daemon_request_seconds_bucket{verb="heartbeat"}[5m]))) > 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Heartbeats are slow enough to put leases at risk.}
      - alert: AirsideQueueStuck
        expr: max by (workspace, needs) (airside_queue_age_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A task in {{ $labels.workspace }} has waited over 30 minutes for a slot."}
      - alert: AirsideAttemptsFailing
        expr: |
          max(sum by (instance) (increase(airside_attempts_total{code!~"completed|cancelled"}[15m])))
            > (max(sum by (instance) (increase(airside_attempts_total{code="completed"}[15m]))) + 5)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: More attempts fail than complete.}
      - alert: AirsideMachinesLost
        expr: |
          max(airside_machines{state="lost"}) - max(airside_machines{state="lost"} offset 15m)
            > (max(airside_machines{state="online"} offset 15m) / 2 + 2)
        for: 2m
        labels: {severity: warning}
        annotations: {summary: Most machines lost their leases at once.}
      - alert: AirsideOutboxStuck
        expr: max(airside_outbox_age_seconds) > 30
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Events are not reaching the log.}
      - alert: AirsideConsumerBehind
        expr: max by (consumer) (airside_consumer_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The consumer {{ $labels.consumer }} is over 5 minutes behind."}
      - alert: AirsideDutyFailing
        expr: sum by (duty) (increase(airside_duty_failures_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The duty {{ $labels.duty }} keeps failing."}
