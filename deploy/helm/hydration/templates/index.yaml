{{- $index := list . "index" -}}
{{- range .Values.index.archives }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  # A CronJob's name has at most 52 characters, and an archive's may hold anything.
  name: {{ include "hydration.name" $ | trunc 37 | trimSuffix "-" }}-index-{{ print $.Release.Name "/" . | sha256sum | trunc 8 }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "hydration.labels" $index | nindent 4 }}
  annotations:
    hydration/archive: {{ quote . }}
spec:
  schedule: {{ quote $.Values.index.schedule }}
  # A run lasts as long as its build, and the next one takes up whatever it left.
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        {{- include "hydration.pod" $index | nindent 8 }}
              args: [index, --from, {{ quote $.Values.index.from }}, --to, now, --, {{ replace "$" "$$" . | quote }}]
{{- end }}
