{{- range $store := list "postgres" "nats" "redis" }}
{{- if not (or (index $.Values $store).enabled $.Values.settingsSecret) }}
{{- fail (printf "%s.enabled is false, so name a settingsSecret that holds its address." $store) }}
{{- end }}
{{- end }}
{{- if not .Values.existingSecret }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace (include "airside.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "airside.name" . }}
  labels: {{ include "airside.selector" (list . "secrets") }}
  # The database outlives the release, and its secrets cannot be read without this key.
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- range list "secret-key" "postgres-password" "nats-password" "redis-password" }}
  {{ . }}: {{ get $earlier . | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- end }}
