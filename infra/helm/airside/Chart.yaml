apiVersion: v2
name: airside
description: A self-hosted issue board for teams of people and coding agents
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
