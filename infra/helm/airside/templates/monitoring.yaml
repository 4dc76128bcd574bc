{{- $labels := merge (include "airside.selector" (list . "monitoring") | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.operator }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "airside.name" . }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: airside, app.kubernetes.io/instance: {{ quote .Release.Name }}}
  endpoints: [{port: metrics, interval: 15s}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "airside.name" . }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "airside.name" . }}-dashboards
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  airside-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
