"""What boto3's errors mean, and how each is put to a user.

Messages give S3's codes and never its own words, which can quote the access key and what was signed.
"""

import ssl
from enum import Enum, auto

import msgspec
import urllib3
from botocore import exceptions
from botocore.parsers import ResponseParserError

from hydration_core.errors import HydrationError, InvalidError, UnavailableError
from hydration_core.storage_errors import ChangedError, ColdError, UnreadableError, WriteError


class BadEndpointError(exceptions.BotoCoreError):
    fmt = "its endpoint or AWS_ENDPOINT_URL is not a valid address, such as https://s3.example.com"


class TooSlowError(exceptions.BotoCoreError):
    fmt = "the request was not answered in time"


class CredentialsError(HydrationError):
    """No credentials could be had, so no request was made."""

    def __init__(self, text: str, *, temporary: bool) -> None:
        super().__init__(text)
        self.temporary = temporary


_NETWORK_ERRORS = (
    TooSlowError,
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.CredentialRetrievalError,
    ResponseParserError,
    urllib3.exceptions.HTTPError,
)
# Everything that a request can raise.
S3_ERRORS = (exceptions.BotoCoreError, exceptions.ClientError, CredentialsError, *_NETWORK_ERRORS)


class Cause(Enum):
    UNREACHABLE = auto()
    # No request could be made with these credentials, region, endpoint, certificates or bucket name.
    MISCONFIGURED = auto()
    # What hands out credentials, such as STS, is down or busy.
    NO_CREDENTIALS_YET = auto()
    # The rest are S3's answers.
    BUSY = auto()
    NO_BUCKET = auto()
    WRONG_CREDENTIALS = auto()
    COLD = auto()
    RESTORE_NOT_NEEDED = auto()
    REFUSED = auto()


# These come with a 400 or a 403, from S3, KMS, STS or another store.
_BUSY_CODES = (
    "RequestTimeout",
    "RequestTimeoutException",
    "SlowDown",
    "OperationAborted",
    "InternalError",
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "KMS.ThrottlingException",
    "RequestThrottled",
    "RequestLimitExceeded",
    "TooManyRequestsException",
    "IDPCommunicationError",
)
# The next try may find new credentials.
_EXPIRED_CODES = ("ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired")
_CAUSE_OF_CODE = {
    **dict.fromkeys(_BUSY_CODES + _EXPIRED_CODES, Cause.BUSY),
    "NoSuchBucket": Cause.NO_BUCKET,
    "InvalidAccessKeyId": Cause.WRONG_CREDENTIALS,
    "SignatureDoesNotMatch": Cause.WRONG_CREDENTIALS,
    "InvalidToken": Cause.WRONG_CREDENTIALS,
    "RequestTimeTooSkewed": Cause.WRONG_CREDENTIALS,
    "InvalidObjectState": Cause.COLD,
    "RestoreAlreadyInProgress": Cause.RESTORE_NOT_NEEDED,
    "ObjectAlreadyInActiveTierError": Cause.RESTORE_NOT_NEEDED,
}


class Failure(msgspec.Struct, frozen=True):
    cause: Cause
    # S3's error code; or, where it gave no answer, a few words of ours or boto3's.
    detail: str
    status: int = 0
    retry_after_header: str = ""


def failure_of(error: Exception, bucket: str) -> Failure:
    if isinstance(error, CredentialsError):
        return Failure(Cause.NO_CREDENTIALS_YET if error.temporary else Cause.MISCONFIGURED, str(error))
    if isinstance(error, exceptions.ClientError):
        metadata = error.response.get("ResponseMetadata", {})
        return answered(
            metadata.get("HTTPStatusCode", 0),
            error.response.get("Error", {}).get("Code", ""),
            metadata.get("HTTPHeaders", {}).get("retry-after", ""),
        )
    if _is_untrusted_certificate(error):
        advice = "its TLS certificate is not trusted; for a private CA, set AWS_CA_BUNDLE"
    elif isinstance(error, _NETWORK_ERRORS):
        return Failure(Cause.UNREACHABLE, type(error).__name__)
    elif isinstance(error, exceptions.ParamValidationError):
        advice = f"{bucket!r} is not a valid bucket name"
    elif isinstance(error, BadEndpointError):
        advice = str(error)
    else:
        advice = f"check the AWS credentials and region: {' '.join(str(error).split())[:200]}"
    return Failure(Cause.MISCONFIGURED, advice)


def is_about_credentials(error: exceptions.ClientError) -> bool:
    failure = failure_of(error, "")
    return failure.cause is Cause.WRONG_CREDENTIALS or failure.detail in _EXPIRED_CODES


def credentials_error(error: Exception) -> CredentialsError:
    """For whatever a provider of credentials raised."""
    failure = failure_of(error, "")
    if isinstance(error, exceptions.ClientError):
        cause = f"{error.operation_name} was answered {failure.status} {failure.detail}"
    elif isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    else:
        # Only botocore's own messages are known to quote no secret.
        cause = failure.detail if isinstance(error, S3_ERRORS) else type(error).__name__
    temporary = failure.cause in (Cause.UNREACHABLE, Cause.BUSY)
    return CredentialsError(f"cannot get AWS credentials: {cause}", temporary=temporary)


def answered(status: int, code: str, retry_after_header: str = "") -> Failure:
    busy = status >= 500 or status in (408, 429)
    cause = Cause.BUSY if busy else _CAUSE_OF_CODE.get(code, Cause.REFUSED)
    return Failure(cause, code[:80], status, retry_after_header)


def _is_untrusted_certificate(error: BaseException | None) -> bool:
    """botocore wraps urllib3's error, which wraps that of `ssl`."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def read_error(failure: Failure, url: str, bucket: str, key: str, permission: str) -> HydrationError:
    """For a request about one key or, with no key, a listing."""
    where = f"storage {url}, reading {key}" if key else f"storage {url}"
    status, detail = failure.status, failure.detail
    match failure.cause:
        case Cause.UNREACHABLE:
            return UnavailableError(f"{where}: unreachable or not answering ({detail})")
        case Cause.BUSY:
            return UnavailableError(f"{where}: it answered {status} {detail}")
        case Cause.NO_CREDENTIALS_YET:
            return UnavailableError(f"{where}: {detail}")
        case Cause.MISCONFIGURED:
            return InvalidError(f"{where}: {detail}")
        case Cause.NO_BUCKET:
            return InvalidError(f"{where}: the bucket {bucket} does not exist")
        case Cause.WRONG_CREDENTIALS:
            return InvalidError(f"{where}: the AWS credentials were refused ({detail})")
        case Cause.COLD if key:
            return ColdError(f"{key}: in cold storage (Glacier), and must be restored before it can be read")
    if not key:
        hint = f": check the credentials, and that they allow {permission}" if status == 403 else ""
        return InvalidError(f"{where}: listing was refused with {status} {detail}{hint}")
    if status in (404, 412, 416):
        return ChangedError(f"{key}: {'deleted' if status == 404 else 'replaced'} after it was listed")
    reasons = {403: f"access denied: it needs {permission}, and kms:Decrypt if a KMS key encrypts it"}
    return UnreadableError(f"{key}: {reasons.get(status, f'the storage answered {status} {detail}')}")


def write_error(failure: Failure, url: str, bucket: str, undeleted_key: str = "") -> WriteError:
    if failure.cause is Cause.UNREACHABLE:
        problem = f"is unreachable: {failure.detail}"
    elif failure.cause in (Cause.MISCONFIGURED, Cause.NO_CREDENTIALS_YET):
        problem = f"cannot be used: {failure.detail}"
    else:
        doing = f", deleting {undeleted_key}" if undeleted_key else ""
        problem = f"answered {failure.status} for the bucket {bucket}{doing}: {failure.detail}"
    temporary = failure.cause in (Cause.UNREACHABLE, Cause.BUSY, Cause.NO_CREDENTIALS_YET)
    return WriteError(url, problem, temporary=temporary, retry_after_header=failure.retry_after_header)
