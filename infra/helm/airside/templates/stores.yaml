{{- range $name, $ports := dict "postgres" (list 5432) "nats" (list 4222 8080) "redis" (list 6379) }}
{{- $store := index $.Values $name }}
{{- $it := list $ $name }}
{{- if $store.enabled }}
---
apiVersion: v1
kind: Service
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  selector: {{ include "airside.selector" $it }}
  ports:
    {{- range $ports }}
    - {name: tcp-{{ . }}, port: {{ . }}}
    {{- end }}
---
# A StatefulSet even without a volume, since two at once would each see half of the clients.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "airside.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ include "airside.name" $ }}-{{ $name }}
  replicas: 1
  selector:
    matchLabels: {{ include "airside.selector" $it }}
  template:
    metadata:
      labels: {{ include "airside.selector" $it }}
    spec:
      {{- include "airside.pod" (list $ 999) | nindent 6 }}
      volumes: [{name: run, emptyDir: {medium: Memory}}]
      {{- if eq $name "nats" }}
      initContainers:
        - name: configure
          args: [airside, bootstrap, nats, /run/nats/nats.conf, --listen, "0.0.0.0:4222", --websocket-listen, "0.0.0.0:8080"]
          {{- include "airside.server" $ | nindent 10 }}
          {{- include "airside.small" $ | nindent 10 }}
          volumeMounts: [{name: run, mountPath: /run/nats}]
      {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ $store.image }}
          {{- include "airside.container" $ | nindent 10 }}
          resources: {{ toJson $store.resources }}
          {{- if eq $name "postgres" }}
          args: [postgres, -c, max_connections=200, -c, random_page_cost=1.1, -c, log_parameter_max_length=0, -c, shared_buffers=512MB]
          env:
            - {name: POSTGRES_USER, value: airside}
            - {name: POSTGRES_INITDB_ARGS, value: --locale=C --lc-ctype=C.UTF-8 --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8}
            {{- include "airside.fromSecret" (list $ "POSTGRES_PASSWORD" "postgres-password") | nindent 12 }}
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1, --username=airside]}, periodSeconds: 3, timeoutSeconds: 3}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: run, mountPath: /var/run/postgresql, subPath: sockets}
            - {name: run, mountPath: /tmp, subPath: tmp}
            - {name: run, mountPath: /dev/shm, subPath: shm}
          {{- else }}
          readinessProbe: {tcpSocket: {port: {{ first $ports }}}, periodSeconds: 3}
          livenessProbe: {tcpSocket: {port: {{ first $ports }}}, periodSeconds: 20}
          {{- end }}
          {{- if eq $name "nats" }}
          args: [nats-server, --config, /run/nats/nats.conf]
          volumeMounts: [{name: run, mountPath: /run/nats, readOnly: true}]
          {{- else if eq $name "redis" }}
          args: [valkey-server, --requirepass, $(PASSWORD), --bind, 0.0.0.0, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
          env: {{- include "airside.fromSecret" (list $ "PASSWORD" "redis-password") | nindent 12 }}
          {{- end }}
  {{- if eq $name "postgres" }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $store.size }}}}
        {{- with $store.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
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
  ingress:
    - from:
        {{- range append (keys $.Values.services | sortAlpha) "migrate" }}
        - {{ include "airside.peer" (list $ .) }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
