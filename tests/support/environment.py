import os


def isolate():
    """Keeps this process and its children away from real cloud accounts and from a developer's own service."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "HYDRATION_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testingtesting",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
        # Neither chain goes on to a metadata address.
        AZURE_TOKEN_CREDENTIALS="EnvironmentCredential",
        GOOGLE_APPLICATION_CREDENTIALS="/nonexistent/google.json",
        NO_GCE_CHECK="true",
        HYDRATION_STATE="/nonexistent/hydration",
    )
