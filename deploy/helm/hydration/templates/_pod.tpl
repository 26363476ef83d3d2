{{/*
A role's pod template, given a list of the root context and the role. It ends inside the container,
so the caller goes on with `args`, ports and probes.

Only the three roles that run jobs get the configuration, the whole Secret and the service account.
The migration could not: as a pre-install hook, it runs before the chart's own resources exist.
*/}}
{{- define "hydration.pod" -}}
{{- $root := first . -}}
{{- $role := last . -}}
{{- $values := $root.Values -}}
{{- $secret := include "hydration.secret" $root -}}
{{- $runsJobs := has $role (list "api" "worker" "reconciler") -}}
metadata:
  labels:
    {{- include "hydration.labels" . | nindent 4 }}
    {{- with $values.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    checksum/config: {{ ternary $values.config "" $runsJobs | sha256sum | quote }}
    {{- with $values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- if $runsJobs }}
  serviceAccountName: {{ include "hydration.serviceAccount" $root | quote }}
  {{- end }}
  # An IAM role's token is a volume of its own. Nothing here calls Kubernetes.
  automountServiceAccountToken: false
  # They would add variables that start with HYDRATION_, as the settings do.
  enableServiceLinks: false
  # A worker exits within 10 s. The API takes requests for 5 s more, and then has 12 s to finish them.
  terminationGracePeriodSeconds: 30
  restartPolicy: {{ ternary "Never" "Always" (has $role (list "migrate" "index")) }}
  securityContext:
    {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $key }}:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  volumes:
    - name: tmp
      emptyDir: {}
    {{- if $runsJobs }}
    - name: config
      configMap:
        name: {{ include "hydration.name" $root }}-config
    {{- with $values.credentialsSecret }}
    - name: credentials
      secret: { secretName: {{ quote . }} }
    {{- end }}
    {{- end }}
    {{- with $values.volumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  containers:
    - name: {{ $role }}
      {{- $repository := required "image.repository: build deploy/Dockerfile, push it, and name it here" $values.image.repository }}
      image: {{ printf "%s:%s" $repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      resources:
        {{- toYaml (index $values $role).resources | nindent 8 }}
      {{- if $runsJobs }}
      envFrom:
        - secretRef: { name: {{ quote $secret }} }
      {{- end }}
      env:
        {{- if or $runsJobs (eq $role "migrate") }}
        - name: HYDRATION_DATABASE_URL
          valueFrom:
            secretKeyRef:
              name: {{ $values.database.secretName | default $secret | quote }}
              key: {{ quote $values.database.secretKey }}
        {{- end }}
        {{- if or $runsJobs (eq $role "flower") }}
        - name: HYDRATION_REDIS_URL
          valueFrom:
            secretKeyRef:
              name: {{ $values.redis.secretName | default $secret | quote }}
              key: {{ quote $values.redis.secretKey }}
        {{- end }}
        {{- if eq $role "index" }}
        - name: HYDRATION_URL
          value: http://{{ include "hydration.name" $root }}-api:8080
        - name: HYDRATION_TOKEN
          valueFrom:
            secretKeyRef:
              name: {{ required "index.tokenSecret: name a Secret with a full token under the key HYDRATION_TOKEN" $values.index.tokenSecret | quote }}
              key: HYDRATION_TOKEN
        {{- end }}
        {{- if eq $role "flower" }}
        - name: HYDRATION_FLOWER_PASSWORD
          valueFrom:
            secretKeyRef: { name: {{ quote $secret }}, key: HYDRATION_FLOWER_PASSWORD }
        {{- end }}
        {{- if $runsJobs }}
        - name: HYDRATION_CONFIG
          value: /etc/hydration/hydration.toml
        {{- if or $values.storageUrl (not (regexMatch "\\b(storage|archives)\\b" $values.config)) }}
        - name: HYDRATION_STORAGE_URL
          value: {{ required "storageUrl: give the archives' place, as s3://bucket/prefix" $values.storageUrl | quote }}
        {{- end }}
        {{- end }}
        {{- with $values.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if $runsJobs }}
        # With subPath a running pod keeps its file, so that a wrong new one cannot fail its probe.
        - { name: config, mountPath: /etc/hydration/hydration.toml, subPath: hydration.toml, readOnly: true }
        {{- if $values.credentialsSecret }}
        # Without subPath, so that a rotated file reaches running pods.
        - { name: credentials, mountPath: /etc/hydration/credentials, readOnly: true }
        {{- end }}
        {{- end }}
        {{- with $values.volumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end -}}

{{/* Takes a role. A pod counts as started once it has a heartbeat, and is restarted after two minutes without. */}}
{{- define "hydration.heartbeatProbes" -}}
startupProbe:
  exec: { command: [hydration, doctor, --probe, {{ . }}] }
  periodSeconds: 5
  timeoutSeconds: 20
  failureThreshold: 24
livenessProbe:
  exec: { command: [hydration, doctor, --probe, {{ . }}] }
  periodSeconds: 30
  timeoutSeconds: 20
  failureThreshold: 4
{{- end -}}
