{{- if .Values.networkPolicy.enabled }}
{{- range $name, $_ := .Values.services }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "airside.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "airside.selector" (list $ $name) }}
  policyTypes: [Ingress]
  ingress:
    - {ports: [{port: 9464}], from: {{ toJson $.Values.networkPolicy.metricsFrom }}}
    {{- if eq $name "api" }}
    - ports: [{port: 7420}]
      {{- with $.Values.networkPolicy.apiFrom }}
      from:
        {{- toYaml . | nindent 8 }}
        {{- range $pool, $_ := $.Values.pools }}
        - {{ include "airside.peer" (list $ (print "pool-" $pool)) }}
        {{- end }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
