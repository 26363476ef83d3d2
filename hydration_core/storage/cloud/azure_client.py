"""The process's clients for Azure Blob Storage, and what their errors mean."""

import logging
import os
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from azure.core import exceptions
from azure.core.credentials import AccessToken
from azure.core.pipeline.transport import RequestsTransport
from azure.storage.blob import ContainerClient

from hydration_core.errors import HydrationError
from hydration_core.storage import patience
from hydration_core.storage.cloud.http import Subject, causes_of, is_busy, session
from hydration_core.storage_errors import ColdError
from hydration_core.storage_settings import StorageSettings

T = TypeVar("T")

READER_ROLE = "the role Storage Blob Data Reader"
# The first with which the library can start a listing from a name. Its newest reaches some regions late.
_API_VERSION = "2026-02-06"
_COLD_CODES = ("BlobArchived", "BlobBeingRehydrated")
_NETWORK_ERRORS = (exceptions.ServiceRequestError, exceptions.ServiceResponseError, TimeoutError)

# Their warnings quote answers and urls, and what matters in them is in our errors.
for _library in ("azure", "msal"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def call_azure(settings: StorageSettings, subject: Subject, request: Callable[[ContainerClient], T]) -> T:
    """Makes one attempt, and raises only a HydrationError."""
    account, connection_string = settings.account, settings.connection_string
    if not (account or connection_string):
        account = os.environ.get("AZURE_STORAGE_ACCOUNT")
        connection_string = os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "").strip()
    if not (account or connection_string):
        raise subject.fails("no storage account is named: set account or connection_string")
    try:
        client = _client(settings.bucket, account, connection_string)
    except ValueError:
        raise subject.fails("the connection string is not valid: copy it whole from Azure") from None
    try:
        return patience.within(patience.ANSWER_SECONDS, lambda: request(client), TimeoutError)
    # What is not Azure's answer trips the library in all kinds of ways.
    except Exception as error:
        raise _explain(error, subject) from None


@cache
def _client(container: str, account: str | None, connection_string: str | None) -> ContainerClient:
    transport = RequestsTransport(
        session=session(),
        session_owner=False,
        connection_timeout=patience.CONNECT_SECONDS,
        read_timeout=patience.STALL_SECONDS,
        connection_data_block_size=256 * 1024,
    )
    options: dict[str, Any] = {"transport": transport, "api_version": _API_VERSION, "retry_total": 0}
    connection_string = connection_string or f"AccountName={account}"
    client = ContainerClient.from_connection_string(connection_string, container, **options)
    # A token is never sent without TLS.
    if client.credential or "sig=" in client.url or client.scheme != "https":
        return client
    return ContainerClient.from_container_url(client.url, _UsualChain(), **options)


class _NoTokenError(Exception):
    """Keeps a failure to sign in from being taken for the storage's answer."""


class _UsualChain:
    def __init__(self) -> None:
        # It is slow to load, and a key needs none of it.
        from azure.identity import DefaultAzureCredential

        self._chain = DefaultAzureCredential()

    def get_token(self, *scopes: str, **options: Any) -> AccessToken:
        try:
            return self._chain.get_token(*scopes, **options)
        except Exception as error:
            raise _NoTokenError from error


os.register_at_fork(after_in_child=_client.cache_clear)


def _explain(error: Exception, subject: Subject) -> HydrationError:
    is_cut_off = any(isinstance(each, _NETWORK_ERRORS) for each in causes_of(error))
    if isinstance(error, _NoTokenError):
        if is_cut_off or is_busy(_status_of(error.__cause__)):
            return subject.waits("cannot get Azure credentials: what hands out tokens is unreachable or busy")
        return subject.fails("cannot get Azure credentials: the usual chain found none that work")
    if is_cut_off:
        return subject.unanswered(error)
    code = getattr(error, "error_code", None) or ""
    # The library makes an enum's member of a code that it knows.
    code = getattr(code, "value", code)
    if code in _COLD_CODES:
        return ColdError(f"{subject.key}: in cold storage (Azure's archive tier), and must be rehydrated")
    if (status := _status_of(error)) >= 300:
        return subject.answered(status, code)
    if isinstance(error, exceptions.ClientAuthenticationError):
        return subject.fails("the AccountKey in the connection string is not valid")
    if isinstance(error, exceptions.HttpResponseError) and not isinstance(error, exceptions.DecodeError):
        # The answer's body broke off.
        return subject.unanswered(error)
    return subject.fails(f"the endpoint does not answer as Azure Blob Storage does ({type(error).__name__})")


def _status_of(error: BaseException | None) -> int:
    return getattr(error, "status_code", None) or 0
