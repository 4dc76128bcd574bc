# Not a hook, which would have to run before the chart's own PostgreSQL. New pods wait for it, and old ones serve meanwhile.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "airside.name" . }}-migrate-{{ .Release.Revision }}
  labels: {{ include "airside.selector" (list . "migrate") }}
spec:
  backoffLimit: 12
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {{ include "airside.selector" (list . "migrate") }}
    spec:
      {{- include "airside.pod" (list . 10001) | nindent 6 }}
      restartPolicy: OnFailure
      containers:
        - name: migrate
          args: [airside, migrate]
          {{- include "airside.server" . | nindent 10 }}
          {{- include "airside.small" . | nindent 10 }}
