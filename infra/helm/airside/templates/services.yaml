{{- range $name, $service := .Values.services }}
{{- $it := list $ $name }}
{{- $backups := eq $name "backups" }}
{{- $files := and (or $backups (eq $name "api")) $.Values.files.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $service.replicas }}
  strategy: {rollingUpdate: {{ ternary "{maxUnavailable: 1, maxSurge: 0}" "{maxUnavailable: 0, maxSurge: 1}" $backups }}}
  selector:
    matchLabels: {{ include "airside.selector" $it }}
  template:
    metadata:
      labels: {{ include "airside.selector" $it }}
    spec:
      {{- include "airside.pod" (list $ 10001) | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds 30 }}
      nodeSelector: {{ $service.nodeSelector | default dict | toJson }}
      tolerations: {{ $service.tolerations | default list | toJson }}
      {{- if and $files (eq $.Values.files.accessMode "ReadWriteOnce") }}
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: airside, app.kubernetes.io/instance: {{ quote $.Release.Name }}}
                matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [api, backups]}]
      {{- else }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "airside.selector" $it }}
      {{- end }}
      containers:
        - name: {{ $name }}
          args: [airside, serve, {{ $name }}]
          {{- include "airside.server" $ | nindent 10 }}
          resources: {{ toJson $service.resources }}
          ports: [{name: http, containerPort: 7420}, {name: metrics, containerPort: 9464}]
          # A pod listens only once the migrations are done.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 900}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 3, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
            {{- if $backups }}
            - {name: backups, mountPath: /backups}
            {{- end }}
      volumes:
        {{- if $backups }}
        - {name: backups, persistentVolumeClaim: {claimName: {{ include "airside.name" $ }}-backups}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- if $files }}
        - {name: data, persistentVolumeClaim: {claimName: {{ include "airside.name" $ }}-files}}
        {{- else }}
        - {name: data, emptyDir: {}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  selector: {{ include "airside.selector" $it }}
  ports:
    - {name: metrics, port: 9464}
    {{- if eq $name "api" }}
    - {name: http, port: 7420}
    {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ include "airside.selector" $it }}
{{- end }}
{{- range $name, $wanted := dict "files" .Values.files.enabled "backups" .Values.services.backups }}
{{- if $wanted }}
{{- $volume := index $.Values $name }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "airside.metadata" (list $ $name) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [{{ $volume.accessMode | default "ReadWriteOnce" }}]
  resources: {requests: {storage: {{ $volume.size }}}}
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
{{- if not (or .Values.files.enabled .Values.settings.AIRSIDE_S3_BUCKET) }}
{{- fail "files.enabled is false, so set settings.AIRSIDE_S3_BUCKET, or attachments would be lost with their pod." }}
{{- end }}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "airside.metadata" (list $ "api") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: {{ include "airside.name" $ }}-api, port: {name: http}}}}
{{- end }}
{{- end }}
