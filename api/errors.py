"""Every error is one line of plain text."""

import logging

from flask import Response, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, TooManyRequests, Unauthorized

from hydration_core.db.database import DatabaseDownError
from hydration_core.errors import HydrationError, InvalidError
from hydration_core.jobs.admission import TooManyJobsError
from hydration_core.text import printable

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5


def answer_error(error: Exception) -> Response:
    match error:
        case TooManyJobsError():
            return answer_error(TooManyRequests(str(error), retry_after=_RETRY_SECONDS))
        case Unauthorized():
            return plain(str(error.description), 401, {"WWW-Authenticate": "Bearer"})
        case RequestEntityTooLarge():
            return plain("the body is over 1 MiB", 413)
        case HTTPException():
            return plain(str(error.description), error.code or 500, dict(error.get_headers()))
        case InvalidError():
            return plain(str(error), 400)
        case DatabaseDownError():
            # The cause names hosts and users, and the caller may not have been identified yet.
            log.warning(str(error))
            return plain(error.summary, 503, {"Retry-After": str(_RETRY_SECONDS)})
        case HydrationError():
            return plain(str(error), 503, {"Retry-After": str(_RETRY_SECONDS)})
    log.error("call crashed", exc_info=error, extra={"call": request.endpoint})
    return plain("internal error: the API's log has the details", 500)


def plain(text: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(printable(text), status, headers, mimetype="text/plain")
