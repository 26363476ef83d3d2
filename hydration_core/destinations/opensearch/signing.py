"""AWS Signature Version 4, which Amazon's OpenSearch domains often demand."""

from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.storage.s3.credentials import USUAL_CHAIN, current_credentials, forget_session
from hydration_core.storage.s3.failures import CredentialsError


class AwsSigner:
    """Signs with the credentials of boto3's usual chain."""

    def __init__(self, name: str, region: str) -> None:
        self._name, self._region = name, region

    def sign(self, method: str, url: str, body: bytes | None, headers: dict[str, str]) -> dict[str, str]:
        try:
            credentials = current_credentials(USUAL_CHAIN)
        except CredentialsError as error:
            kind = BusyError if error.temporary else RefusedError
            raise kind(f"destination {self._name}: {error}") from None
        # botocore escapes a query as AWS does only if it is given apart from the url.
        address, _, query = url.partition("?")
        request = AWSRequest(method, address, headers, body, dict(parse_qsl(query)))
        SigV4Auth(credentials, "es", self._region).add_auth(request)
        return dict(request.headers.items())

    def note_refusal(self) -> None:
        forget_session(USUAL_CHAIN)
