image:
  # Required: where you pushed the image that deploy/Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# s3://bucket/prefix, gs://bucket/prefix or az://container/prefix. Each folder directly under it is an archive.
# Required, unless `config` gives the urls.
storageUrl: ""

# The configuration file, as TOML. It becomes a ConfigMap, so write a secret as ${NAME},
# and put NAME in existingSecret. `--set-file config=hydration.toml` reads it from a file.
# For archives in another AWS account and in Google Cloud Storage:
#
#   config: |
#     [archives.cloudtrail]
#     url = "s3://audit-trail/AWSLogs"
#     role_arn = "arn:aws:iam::444455556666:role/log-reader"
#     [archives.gke]
#     url = "gs://gke-logs/stdout"
#     credentials_file = "/etc/hydration/credentials/google.json"
config: ""

# A Secret whose keys become files in /etc/hydration/credentials, for the API, the workers and the reconciler.
credentialsSecret: ""

# Required: a Secret that exists before the install. Each key becomes a variable of the API, the workers
# and the reconciler: HYDRATION_DATABASE_URL, HYDRATION_REDIS_URL, and any that `config` reads.
existingSecret: ""

# For a URL that another Secret holds, such as one that a Postgres operator made. Default: existingSecret.
database:
  secretName: ""
  secretKey: HYDRATION_DATABASE_URL
redis:
  secretName: ""
  secretKey: HYDRATION_REDIS_URL

# More variables for every pod, as in a container's `env`: AWS_DEFAULT_REGION, AWS_ENDPOINT_URL.
env: []
# More volumes for every pod, such as a private CA. The migration mounts them too, so they must exist first.
volumes: []
volumeMounts: []

# "::" in a cluster that has only IPv6.
listenAddress: 0.0.0.0

serviceAccount:
  create: true
  # Default: the name that the release's other resources start with.
  name: ""
  # The pods' own identity: eks.amazonaws.com/role-arn, iam.gke.io/gcp-service-account, or
  # azure.workload.identity/client-id, which also needs azure.workload.identity/use: "true" in podLabels.
  annotations: {}

api:
  replicas: 2
  processes: 2
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 1Gi }

worker:
  # Ignored with keda.enabled.
  replicas: 2
  # Parts that one pod runs at once. Give each a core and 512Mi.
  concurrency: 2
  resources:
    requests: { cpu: "2", memory: 1Gi }
    limits: { memory: 1536Mi }

reconciler:
  # More than one is safe.
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

flower:
  # Needs the key HYDRATION_FLOWER_PASSWORD in existingSecret.
  enabled: false
  resources:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 512Mi }

migrate:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 256Mi }

# Keeps the index current, with a CronJob for each archive. `config` must have an [index].
index:
  archives: []
  schedule: "20 * * * *"
  # Each run indexes what is new in this much of the past.
  from: 2d
  # A Secret with a full token under the key HYDRATION_TOKEN.
  tokenSecret: ""
  resources:
    requests: { cpu: 10m, memory: 64Mi }
    limits: { memory: 256Mi }

# Serves /hydration: the API and the console. /metrics, the probes and Flower stay inside the cluster.
ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the host's certificate. Leave it empty only where TLS ends before the ingress.
  tlsSecret: ""
  annotations: {}

# Scales the workers on the backlog. Needs KEDA, and a Prometheus that scrapes the API.
keda:
  enabled: false
  # Such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""
  # The labels of this release's metrics. Default: the namespace and service that the ServiceMonitor gives them.
  selector: ""
  # The name of a TriggerAuthentication, and its authModes, for a Prometheus that asks for credentials.
  authenticationRef: ""
  authModes: ""
  minReplicas: 1
  maxReplicas: 10

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap with the label that Grafana's dashboard sidecar looks for.
  dashboard: false
  # Added to all three, for a Prometheus that selects by label.
  labels: {}

podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
nodeSelector: {}
tolerations: []
affinity: {}
