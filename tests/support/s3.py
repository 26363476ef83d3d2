"""A loopback stand-in for S3 that counts requests and misbehaves on demand.

Real processes reach it through `AWS_ENDPOINT_URL=server.url`. It has one bucket, and checks no signature.
"""

import base64
import bisect
import collections
import contextlib
import gzip
import hashlib
import socket
import struct
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit
from xml.etree import ElementTree

ARCHIVE_CLASSES = ("GLACIER", "DEEP_ARCHIVE")


@dataclass
class Stored:
    data: bytes
    storage_class: str = "STANDARD"
    # Intelligent-Tiering's ARCHIVE_ACCESS or DEEP_ARCHIVE_ACCESS, which a listing does not show.
    archive_status: str = ""
    # "", "ongoing" or "done".
    restore: str = ""
    restore_request: str = ""
    modified: datetime = field(default_factory=lambda: datetime.now(UTC))
    etag: str = field(init=False)

    def __post_init__(self):
        self.etag = f'"{hashlib.md5(self.data).hexdigest()}"'

    @property
    def cold(self):
        return (self.storage_class in ARCHIVE_CLASSES or bool(self.archive_status)) and self.restore != "done"


@dataclass
class Request:
    # "list", "get", "head", "restore", "put" or "delete".
    kind: str
    # For a listing, its prefix.
    key: str
    headers: dict
    # How many keys and folders a listing returned.
    listed: int = 0


class S3Server(ThreadingHTTPServer):
    """Use it in a `with`. These can be set at any time.

    latency  seconds before each answer
    down     503 to everything
    ignored  request headers, such as Range, of which it takes no notice
    gzip     "stored": objects have `Content-Encoding: gzip`, and as Google's storage does, it unpacks them for
             a client that does not accept that. "on the fly": it packs them for one that does
    """

    request_queue_size = 256

    def __init__(self, bucket="logs"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bucket = bucket
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.storage_url = f"s3://{bucket}"
        self.objects, self.requests = {}, []
        self.latency, self.down, self.ignored = 0.0, False, ()
        self.gzip, self.most_at_once = "", 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self._keys, self._faults, self._at_once = [], collections.deque(), 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # a client that is killed, or has read enough, resets its connection

    def put(self, key, data, storage_class="STANDARD", archive_status=""):
        with self.lock:
            if key not in self.objects:
                bisect.insort(self._keys, key)
            self.objects[key] = Stored(data, storage_class, archive_status)

    def put_all(self, objects, prefix=""):
        for key in sorted(objects):
            self.put(prefix + key, objects[key])

    def delete(self, key):
        with self.lock:
            del self.objects[key]
            self._keys.remove(key)

    def clear(self):
        with self.lock:
            self.objects, self.requests, self._keys = {}, [], []

    def fail(self, fault, *, on="get", key="", times=1, after_bytes=None, until=None):
        """The next `times` requests of kind `on` whose key holds `key` go wrong.

        `fault` is "reset", "close", "stall", a status, or a status and an error code. A GET is interrupted
        after `after_bytes` of its body, or else half of it. All of those arrive, unless it is reset.
        A stall goes on to a normal end once `until`, a
        threading.Event, is set.
        """
        with self.lock:
            self._faults.extend([(on, key, fault, after_bytes, until)] * times)

    def faults_left(self):
        return len(self._faults)

    def restoring(self):
        """The keys whose restore was asked for and is not finished."""
        return sorted(key for key, stored in list(self.objects.items()) if stored.restore == "ongoing")

    def finish_restores(self):
        for key in self.restoring():
            self.objects[key].restore = "done"

    def seen(self, kind):
        return [request for request in list(self.requests) if request.kind == kind]

    def take_fault(self, request):
        with self.lock:
            for entry in self._faults:
                if entry[0] == request.kind and entry[1] in request.key:
                    self._faults.remove(entry)
                    return entry[2:]
        return (503 if self.down else None), None, None

    @contextlib.contextmanager
    def serving(self, request):
        with self.lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            yield
        finally:
            with self.lock:
                self._at_once -= 1

    def page(self, prefix, delimiter, after, limit):
        """Names with their objects (None for a folder), and where the next page starts, if there is one."""
        entries = []
        with self.lock:
            at = max(bisect.bisect_left(self._keys, prefix), bisect.bisect_right(self._keys, after))
            while at < len(self._keys) and (key := self._keys[at]).startswith(prefix):
                if len(entries) == limit:
                    return entries, self._keys[at - 1]
                if delimiter and (cut := key.find(delimiter, len(prefix))) >= 0:
                    if key[: cut + 1] > after:
                        entries.append((key[: cut + 1], None))
                    at = bisect.bisect_left(self._keys, key[: cut + 1] + "\U0010ffff")
                else:
                    entries.append((key, self.objects[key]))
                    at += 1
        return entries, None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        server, address = self.server, urlsplit(self.path)
        bucket, _, key = unquote(address.path[1:]).partition("/")
        self.query = dict(parse_qsl(address.query, keep_blank_values=True))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        on_object = {"GET": "get", "HEAD": "head", "PUT": "put", "POST": "restore"}
        kind = (on_object if key else {"GET": "list", "POST": "delete"})[self.command]
        request = Request(kind, key or self.query.get("prefix", ""), dict(self.headers))
        for name in server.ignored:
            del self.headers[name]
        with server.serving(request):
            server.closing.wait(server.latency)
            self.fault, self.after_bytes, self.until = server.take_fault(request)
            if isinstance(self.fault, int | tuple):
                return self.refuse(*(self.fault if isinstance(self.fault, tuple) else [self.fault]))
            if self.fault and kind != "get" and not self.interrupt():
                return None
            if bucket != server.bucket:
                return self.refuse(404, "NoSuchBucket")
            if kind == "list":
                return self.list_objects(request)
            if kind == "put":
                server.put(key, self.body)
                return self.start(200, 0, {"ETag": server.objects[key].etag})
            if kind == "delete":
                return self.delete_objects()
            if not (stored := server.objects.get(key)):
                return self.refuse(404, "NoSuchKey")
            return getattr(self, f"{kind}_object")(stored)

    do_GET = do_HEAD = do_PUT = do_POST = handle_request

    def list_objects(self, request):
        token = bytes.fromhex(self.query.get("continuation-token", "")).decode()
        after, limit = token or self.query.get("start-after", ""), int(self.query.get("max-keys", 1000))
        entries, last = self.server.page(request.key, self.query.get("delimiter"), after, min(limit, 1000))
        request.listed = len(entries)
        parts = [f"<EncodingType>url</EncodingType><IsTruncated>{'true' if last else 'false'}</IsTruncated>"]
        if last:
            parts.append(f"<NextContinuationToken>{last.encode().hex()}</NextContinuationToken>")
        for name, stored in entries:
            spelt = quote_plus(name, safe="/")
            if stored is None:
                parts.append(f"<CommonPrefixes><Prefix>{spelt}</Prefix></CommonPrefixes>")
            else:
                parts.append(f"<Contents><Key>{spelt}</Key>{self.listed_details(stored)}</Contents>")
        self.answer(200, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())

    def listed_details(self, stored):
        modified = stored.modified.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        details = (
            f"<LastModified>{modified}</LastModified><ETag>{stored.etag}</ETag>"
            f"<Size>{len(stored.data)}</Size><StorageClass>{stored.storage_class}</StorageClass>"
        )
        if not stored.restore or "RestoreStatus" not in self.headers.get(
            "x-amz-optional-object-attributes", ""
        ):
            return details
        status = f"<IsRestoreInProgress>{str(stored.restore == 'ongoing').lower()}</IsRestoreInProgress>"
        if stored.restore == "done":
            status += "<RestoreExpiryDate>2099-01-01T00:00:00.000Z</RestoreExpiryDate>"
        return f"{details}<RestoreStatus>{status}</RestoreStatus>"

    def get_object(self, stored):
        if self.headers.get("If-Match", stored.etag) != stored.etag:
            return self.refuse(412, "PreconditionFailed")
        if stored.cold:
            return self.refuse(403, "InvalidObjectState")
        body, headers = memoryview(stored.data), {"ETag": stored.etag}
        accepts_gzip = "gzip" in self.headers.get("Accept-Encoding", "")
        if "accept-encoding" in self.headers.get("Authorization", ""):
            # Google's storage rewrites that header before it checks the signature.
            return self.refuse(403, "SignatureDoesNotMatch")
        if self.server.gzip and accepts_gzip:
            headers["Content-Encoding"] = "gzip"
        if self.server.gzip == ("on the fly" if accepts_gzip else "stored"):
            return self.send_unmeasured((gzip.compress if accepts_gzip else gzip.decompress)(body), headers)
        if wanted := self.headers.get("Range"):
            first, _, last = wanted.removeprefix("bytes=").partition("-")
            start = int(first)
            if not (body := body[start : int(last) + 1 if last else None]):
                return self.refuse(416, "InvalidRange")
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(stored.data)}"
        self.start(206 if wanted else 200, len(body), headers)
        if self.fault:
            sent = len(body) // 2 if self.after_bytes is None else self.after_bytes
            self.wfile.write(body[:sent])
            body = body[sent:] if self.interrupt() else b""
        return self.wfile.write(body)

    def send_unmeasured(self, body, headers):
        """With no Content-Length, and no regard for Range."""
        self.send_response(200)
        for name, value in {"Connection": "close", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def head_object(self, stored):
        headers = {"ETag": stored.etag, "x-amz-storage-class": stored.storage_class}
        if stored.archive_status:
            headers["x-amz-archive-status"] = stored.archive_status
        if stored.restore:
            headers["x-amz-restore"] = f'ongoing-request="{str(stored.restore == "ongoing").lower()}"'
        self.start(200, len(stored.data), headers)

    def restore_object(self, stored):
        if stored.restore == "ongoing":
            return self.refuse(409, "RestoreAlreadyInProgress")
        if not stored.cold:
            return self.refuse(403, "ObjectAlreadyInActiveTierError")
        if (b"<Days>" in self.body) == bool(stored.archive_status):
            return self.refuse(400, "InvalidArgument")
        stored.restore, stored.restore_request = "ongoing", self.body.decode()
        return self.answer(202, b"")

    def delete_objects(self):
        # As older stores do, which know no other checksum.
        if self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(self.body).digest()).decode():
            return self.refuse(400, "MissingContentMD5")
        keys = [element.text for element in ElementTree.fromstring(self.body).iterfind(".//{*}Key")]
        if not 1 <= len(keys) <= 1000:
            return self.refuse(400, "MalformedXML")
        for key in self.server.objects.keys() & keys:
            self.server.delete(key)
        return self.answer(200, b"<DeleteResult></DeleteResult>")

    def interrupt(self):
        """Returns whether to go on with the answer."""
        if self.fault == "stall" and (self.until or self.server.closing).wait(120) and self.until:
            return True
        if self.fault != "close":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        return False

    def refuse(self, status, code=None):
        code = code or {403: "AccessDenied", 503: "SlowDown"}.get(status, "InternalError")
        self.answer(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())

    def answer(self, status, body):
        self.start(status, len(body), {})
        if self.command != "HEAD":
            self.wfile.write(body)

    def start(self, status, length, headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
