# docs/deploying.md explains these. Build both images from the Dockerfile, and push them to your own registry.
image:
  server: airside-server
  daemon: airside-daemon
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The address that people open. By default, the Ingress's.
publicUrl: ""
# The addresses or networks of your ingress controller. Only they are believed about a client's address.
trustedProxies: []
# More variables for every service, such as AIRSIDE_OUTBOUND_ALLOW or AIRSIDE_S3_BUCKET.
settings: {}
# A Secret whose keys are more variables, such as AIRSIDE_SMTP_URL or AIRSIDE_DATABASE_URL.
settingsSecret: ""
# A Secret with secret-key, postgres-password, nats-password and redis-password, in place of the generated one.
existingSecret: ""
# How long a pod goes on serving after it is told to stop, while traffic moves elsewhere.
drainSeconds: 10

services:
  api:
    replicas: 2
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  scheduler:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
  notifier:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 768Mi}}
  connectors:
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
  # Takes a backup each day. `backups: null` leaves it out, with its volume.
  backups:
    replicas: 1
    resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512Mi}}

# The volume for backups. Each one holds all attachments, and a week of them is kept.
backups:
  size: 50Gi
  storageClass: ""

# The volume for attachments. Turn it off when they go to S3.
files:
  enabled: true
  size: 20Gi
  storageClass: ""
  # With ReadWriteOnce, all replicas of the api, and backups, share one node.
  accessMode: ReadWriteOnce

# Turn any of these three off to use your own, and put its address in settingsSecret.
postgres:
  enabled: true
  image: postgres:18
  size: 20Gi
  storageClass: ""
  resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
nats:
  enabled: true
  image: nats:2.15-alpine
  resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 1Gi}}
redis:
  enabled: true
  image: valkey/valkey:9.1
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 384Mi}}

ingress:
  # No Ingress is made while this is empty.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# Pools of daemons by name. Each takes what it leaves out from poolDefaults.
pools: {}
poolDefaults:
  # A Secret whose key `token` is from `airside machine add NAME --enrolment --shared`.
  enrolmentSecret: ""
  # The workspace of that token.
  workspace: main
  labels: []
  slots: 4
  replicas: 1
  # In place of image.daemon, with its tag.
  image: ""
  # Secrets whose keys are variables, such as ANTHROPIC_API_KEY.
  envSecrets: []
  # A Secret whose key `credentials` has lines such as https://USER:TOKEN@git.example.com.
  gitSecret: ""
  # More variables, such as AIRSIDE_DAEMON_PARK_SECONDS.
  settings: {}
  # How long running tasks get to finish before their pod goes.
  drainSeconds: 3600
  diskSize: 30Gi
  resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 8Gi}}
  nodeSelector: {}
  tolerations: []
  runtimeClassName: ""
  # Landlock keeps agents from the pod's secrets and from each other's tasks. It needs Linux 6.2, and gVisor lacks it.
  sandbox: true
  # Needs KEDA, and monitoring.prometheusUrl.
  autoscaling: {enabled: false, min: 1, max: 10}
  # More egress rules, such as one for a git server on your own network.
  egress: []

networkPolicy:
  enabled: true
  # Peers that may reach the api. Empty for all.
  apiFrom: []
  # Peers that may read metrics. Agents in pools are kept out by their own egress rules.
  metricsFrom: [{namespaceSelector: {}}]
  # Agents reach the internet and the api, and not these.
  privateNetworks: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

monitoring:
  # Where traces go over OTLP/HTTP, such as http://collector.monitoring:4318.
  otlpEndpoint: ""
  # Where KEDA asks for the queue's depth.
  prometheusUrl: ""
  # A ServiceMonitor and a PrometheusRule, for the Prometheus operator.
  operator: false
  # A ConfigMap that Grafana's dashboard sidecar picks up.
  dashboards: false
  labels: {}
