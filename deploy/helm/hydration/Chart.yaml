apiVersion: v2
name: hydration
description: Replays archived logs from S3 into a log backend
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
