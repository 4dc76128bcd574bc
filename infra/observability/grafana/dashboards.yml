apiVersion: 1
providers:
  - {name: Airside, folder: Airside, type: file, options: {path: /etc/grafana/airside}}
