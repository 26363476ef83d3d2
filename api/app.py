"""The Flask app."""

import logging
import time

from flask import Flask, Response, g, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from api import console, openapi
from api.archive_names import ArchiveNames
from api.calls import CALLS, LARGEST_BODY, PREFIX
from api.errors import answer_error, plain
from api.folder_looks import FolderLooks
from api.metrics import ServiceCollector
from api.views import account, archives, controls, hydrate, index, jobs  # noqa: F401  They declare the calls.
from hydration_core.service import Service
from workers.dispatch import Dispatcher

log = logging.getLogger(__name__)

# After this long, a Postgres that hangs is a 503 like one that is down.
DATABASE_SECONDS = 10


def create_app(service: Service) -> Flask:
    service.db.patience = DATABASE_SECONDS
    app = Flask(__name__, static_folder=None)
    # One byte more, by which a chunked body shows that it is too long.
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY + 1
    app.extensions.update(
        service=service,
        dispatcher=Dispatcher(service),
        archive_names=ArchiveNames(service.settings),
        folder_looks=FolderLooks(),
    )
    app.register_error_handler(Exception, answer_error)
    app.before_request(_start)
    app.after_request(_finish)
    app.register_blueprint(console.blueprint)
    for call in CALLS:
        app.add_url_rule(PREFIX + call.name, call.name, call.handle, methods=[call.method])

    @app.get("/healthz")
    def healthz() -> Response:
        return plain("ok")

    @app.get("/readyz")
    def readyz() -> Response:
        # Jobs can be taken while Redis is down.
        service.db.rows("SELECT FROM hydration_jobs LIMIT 1")
        return plain("ready")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(ServiceCollector(service)), content_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json")
    def openapi_json() -> Response:
        return jsonify(openapi.document())

    return app


def _start() -> None:
    g.started = time.monotonic()


def _finish(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    if request.path.startswith(PREFIX):
        response.headers["Cache-Control"] = "no-store"
        # Clients poll, so a call that only reports is logged at debug level.
        notable = response.status_code != 200 or any(
            call.needs_full_token and call.name == request.endpoint for call in CALLS
        )
        fields = {"call": request.endpoint, "account": g.get("account"), "job": g.get("job")}
        fields |= {"status": response.status_code, "ms": round((time.monotonic() - g.started) * 1000)}
        log.log(logging.INFO if notable else logging.DEBUG, "call", extra=fields)
    return response
