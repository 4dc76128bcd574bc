{{- range $name, $given := .Values.pools }}
{{- $pool := mergeOverwrite (deepCopy $.Values.poolDefaults) $given }}
{{- $it := list $ (print "pool-" $name) }}
{{- $image := $pool.image | default (printf "%s:%s" $.Values.image.daemon ($.Values.image.tag | default $.Chart.AppVersion)) }}
{{- $url := printf "http://%s-api:7420" (include "airside.name" $) }}
{{- $settings := dict "AIRSIDE_HOME" "/data" "AIRSIDE_DAEMON_URL" $url "AIRSIDE_DAEMON_SANDBOX" $pool.sandbox "AIRSIDE_DAEMON_SLOTS" $pool.slots "AIRSIDE_DAEMON_LABELS" (join "," $pool.labels) }}
{{- with $.Values.monitoring.otlpEndpoint }}{{ $_ := set $settings "OTEL_EXPORTER_OTLP_ENDPOINT" . }}{{ end }}
{{- if $pool.gitSecret }}
{{- /* `store` would try to write its file back, and a Secret is read-only. */}}
{{- $helper := `!f() { [ "$1" != get ] || git credential-store --file=/run/git/credentials get; }; f` }}
{{- $_ := merge $settings (dict "GIT_CONFIG_COUNT" 1 "GIT_CONFIG_KEY_0" "credential.helper" "GIT_CONFIG_VALUE_0" $helper) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  {{- if not $pool.autoscaling.enabled }}
  replicas: {{ $pool.replicas }}
  {{- end }}
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}}
  selector:
    matchLabels: {{ include "airside.selector" $it }}
  template:
    metadata:
      labels: {{ include "airside.selector" $it }}
    spec:
      {{- include "airside.pod" (list $ 10001) | nindent 6 }}
      # On SIGTERM a daemon takes no more tasks, and leaves when its own have ended.
      terminationGracePeriodSeconds: {{ int $pool.drainSeconds }}
      nodeSelector: {{ toJson $pool.nodeSelector }}
      tolerations: {{ toJson $pool.tolerations }}
      {{- with $pool.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      initContainers:
        # Only this container has the enrolment token. It stays, to enrol again if the machine vanishes while cut off.
        - name: enrol
          image: {{ $image }}
          {{- include "airside.container" $ | nindent 10 }}
          {{- include "airside.small" $ | nindent 10 }}
          restartPolicy: Always
          args: [sh, -c, "while airside daemon enrol >/dev/null; do sleep 120; done; exit 1"]
          startupProbe: {exec: {command: [test, -s, /data/daemon/settings.json]}, periodSeconds: 1, failureThreshold: 1800}
          env:
            - {name: AIRSIDE_HOME, value: /data}
            - {name: AIRSIDE_DAEMON_URL, value: {{ quote $url }}}
            - name: AIRSIDE_DAEMON_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ required (printf "pools.%s needs an enrolmentSecret." $name) $pool.enrolmentSecret | quote }}, key: token}
          volumeMounts: [{name: disk, mountPath: /data, subPath: data}]
      containers:
        - name: daemon
          image: {{ $image }}
          {{- include "airside.container" $ | nindent 10 }}
          args: [airside, daemon, run]
          resources: {{ toJson $pool.resources }}
          env: {{- include "airside.variables" (mergeOverwrite $settings $pool.settings) | trim | nindent 12 }}
          {{- with $pool.envSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          volumeMounts:
            - {name: disk, mountPath: /data, subPath: data}
            - {name: disk, mountPath: /home/airside, subPath: home}
            - {name: disk, mountPath: /tmp, subPath: tmp}
            {{- if $pool.gitSecret }}
            - {name: git, mountPath: /run/git, readOnly: true}
            {{- end }}
      volumes:
        - {name: disk, emptyDir: {sizeLimit: {{ $pool.diskSize }}}}
        {{- with $pool.gitSecret }}
        - {name: git, secret: {secretName: {{ quote . }}}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {{ include "airside.selector" $it }}
{{- if $pool.autoscaling.enabled }}
{{- /* A pool with labels grows for agents that need some of them and no others. One without, for agents that need none. */}}
{{- $any := join "|" $pool.labels | replace "." "[.]" }}
{{- $needs := ternary "" (printf "(%s)(,(%s))*" $any $any) (empty $pool.labels) }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "airside.name" $ }}-pool-{{ $name }}}
  minReplicaCount: {{ $pool.autoscaling.min }}
  maxReplicaCount: {{ $pool.autoscaling.max }}
  pollingInterval: 15
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "Autoscaling needs monitoring.prometheusUrl." $.Values.monitoring.prometheusUrl | quote }}
        query: 'sum(max by (needs) (airside_slots_wanted{namespace="{{ $.Release.Namespace }}", workspace="{{ $pool.workspace }}", needs=~"{{ $needs }}"}))'
        threshold: {{ quote $pool.slots }}
{{- end }}
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "airside.selector" $it }}
  policyTypes: [Ingress, Egress]
  egress:
    - {to: [{{ include "airside.peer" (list $ "api") }}], ports: [{port: 7420}]}
    - {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}
    - {to: [{ipBlock: {cidr: 0.0.0.0/0, except: {{ toJson $.Values.networkPolicy.privateNetworks }}}}]}
    {{- if $.Values.monitoring.otlpEndpoint }}
    - {to: [{namespaceSelector: {}}], ports: [{port: 4318}]}
    {{- end }}
    {{- with $pool.egress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
