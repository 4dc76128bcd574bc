{{- define "airside.name" -}}
{{ ternary .Release.Name (printf "%s-airside" .Release.Name) (contains "airside" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "airside.secret" -}}
{{ .Values.existingSecret | default (include "airside.name" .) }}
{{- end }}

{{- define "airside.serverImage" -}}
{{ .Values.image.server }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "airside.publicUrl" -}}
{{- with .Values }}
{{- if .publicUrl }}{{ .publicUrl }}
{{- else if .ingress.host }}{{ ternary "http" "https" (empty .ingress.tlsSecret) }}://{{ .ingress.host }}
{{- else }}http://127.0.0.1:7420
{{- end }}
{{- end }}
{{- end }}

{{/* These three take the root and a component. */}}
{{- define "airside.selector" -}}
{{- $root := first . -}}
{app.kubernetes.io/name: airside, app.kubernetes.io/instance: {{ quote $root.Release.Name }}, app.kubernetes.io/component: {{ last . }}}
{{- end }}

{{- define "airside.metadata" -}}
name: {{ include "airside.name" (first .) }}-{{ last . }}
labels: {{ include "airside.selector" . }}
{{- end }}

{{- define "airside.peer" -}}
{podSelector: {matchLabels: {{ include "airside.selector" . }}}}
{{- end }}

{{/* Takes the root and a user id. Service links are off because they would set AIRSIDE_* variables. */}}
{{- define "airside.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
  - name: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "airside.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}

{{- define "airside.small" -}}
resources: {requests: {cpu: 10m, memory: 96Mi}, limits: {memory: 256Mi}}
{{- end }}

{{/* Takes the root, a variable and a key of the chart's Secret. */}}
{{- define "airside.fromSecret" -}}
- {name: {{ index . 1 }}, valueFrom: {secretKeyRef: {name: {{ include "airside.secret" (first .) }}, key: {{ last . }}}}}
{{- end }}

{{/* A dictionary as variables. Helm would write a large number as 1e+06, which JSON does not. */}}
{{- define "airside.variables" -}}
{{- range $name, $value := . }}
- {name: {{ $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}}
{{- end }}
{{- end }}

{{- define "airside.server" -}}
{{- $name := include "airside.name" . -}}
{{- $settings := dict "AIRSIDE_HOME" "/data" "AIRSIDE_BACKUP_FOLDER" "/backups" "AIRSIDE_HOST" "0.0.0.0" "AIRSIDE_METRICS_PORT" 9464 -}}
{{- $_ := set $settings "AIRSIDE_PUBLIC_URL" (include "airside.publicUrl" .) -}}
{{- $_ := set $settings "AIRSIDE_DRAIN_SECONDS" .Values.drainSeconds -}}
{{- with .Values.trustedProxies }}{{ $_ := set $settings "AIRSIDE_TRUSTED_PROXIES" (join "," .) }}{{ end -}}
{{- with .Values.monitoring.otlpEndpoint }}{{ $_ := set $settings "OTEL_EXPORTER_OTLP_ENDPOINT" . }}{{ end -}}
image: {{ include "airside.serverImage" . }}
{{ include "airside.container" . }}
{{- with .Values.settingsSecret }}
envFrom: [{secretRef: {name: {{ quote . }}}}]
{{- end }}
env:
{{ include "airside.fromSecret" (list . "AIRSIDE_SECRET_KEY" "secret-key") }}
{{- if .Values.postgres.enabled }}
{{ include "airside.fromSecret" (list . "PGPASSWORD" "postgres-password") }}
- {name: AIRSIDE_DATABASE_URL, value: "postgresql://airside@{{ $name }}-postgres:5432/airside?sslmode=disable"}
{{- end }}
{{- if .Values.nats.enabled }}
{{ include "airside.fromSecret" (list . "NATS_PASSWORD" "nats-password") }}
- {name: AIRSIDE_NATS_URL, value: "nats://airside:$(NATS_PASSWORD)@{{ $name }}-nats:4222"}
- {name: AIRSIDE_NATS_WEBSOCKET_URL, value: "ws://{{ $name }}-nats:8080"}
{{- end }}
{{- if .Values.redis.enabled }}
{{ include "airside.fromSecret" (list . "REDIS_PASSWORD" "redis-password") }}
- {name: AIRSIDE_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@{{ $name }}-redis:6379/0"}
{{- end }}
{{- include "airside.variables" (mergeOverwrite $settings .Values.settings) }}
{{- end }}
