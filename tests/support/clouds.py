"""Loopback stand-ins for Google Cloud Storage's JSON API and for Azure Blob Storage. Each has the bucket `logs`.

They follow the vendors' references, and check no signature.
"""

import gzip
import itertools
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from tests.support.stand_in import StandIn

AZURE_KEY = "c2VjcmV0LWtleS1vZi10aGUtdGVzdHM="
_versions = itertools.count(1_720_000_000_000_000)


@dataclass
class Blob:
    data: bytes
    version: int = field(default_factory=lambda: next(_versions))
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    # By an append.
    modified: datetime | None = None
    type: str = "BlockBlob"
    tier: str = "Hot"
    is_rehydrating: bool = False


class _Cloud(StandIn):
    """Besides a StandIn's:

    most       entries in one answer to a listing
    breaks     how many of the next downloads end after half their body
    ignored    the query parameters and headers of which it takes no notice
    """

    def __init__(self, **options):
        super().__init__(**options)
        self.objects, self.most, self.breaks, self.ignored = {}, 1000, 0, ()

    def put(self, key, data, **properties):
        self.objects[key] = Blob(data, **properties)

    def put_all(self, objects, prefix=""):
        for key, data in objects.items():
            self.put(prefix + key, data)

    def delete(self, key):
        del self.objects[key]

    def answer(self, request):
        url = urlsplit(request.path)
        given = dict(parse_qsl(url.query)) | {name.lower(): value for name, value in request.headers.items()}
        return self.serve(url.path, {name: given[name] for name in given if name not in self.ignored})

    def _page(self, names, given, size, after, order):
        """The names or folders of one answer, and the token of the next."""
        prefix, entries = given.get("prefix", ""), set()
        for name in names:
            if name.startswith(prefix):
                slash = name.find("/", len(prefix)) + 1 if given.get("delimiter") else 0
                entries.add(name[: slash or None])
        left = sorted(
            (each for each in entries if order(each) > order(bytes.fromhex(after).decode())), key=order
        )
        page = left[: min(int(size), self.most)]
        return page, page[-1].encode().hex() if len(page) < len(left) else ""

    def _download(self, data, wanted, headers):
        status = 200
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", wanted):
            start, end = int(span[1]), min(int(span[2]) + 1, len(data))
            if start >= end:
                return self.error(416, "InvalidRange")
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(data)}"
            status, data = 206, data[start:end]
        if self.breaks:
            self.breaks -= 1
            return (
                status,
                headers | {"Content-Length": len(data), "Connection": "close"},
                data[: len(data) // 2],
            )
        return status, headers, data


class GoogleServer(_Cloud):
    """It also hands out tokens, at `/token`. `tokens` holds those so far, and each lasts `token_seconds`."""

    storage_url = "gs://logs"

    def __init__(self, **options):
        super().__init__(**options)
        self.keys = {"endpoint": self.root, "anonymous": True}
        self.tokens, self.token_seconds = [], 3600

    @staticmethod
    def error(status, reason):
        return status, {}, json.dumps({"error": {"errors": [{"reason": reason}]}}).encode()

    def serve(self, path, given):
        if path == "/token":
            self.tokens.append(f"token-{len(self.tokens)}")
            return (
                200,
                {},
                json.dumps({"access_token": self.tokens[-1], "expires_in": self.token_seconds}).encode(),
            )
        if path == "/storage/v1/b/logs/o":
            return self._list(given)
        name = re.fullmatch("/download/storage/v1/b/logs/o/([^/]+)", path)
        if not name or not (blob := self.objects.get(unquote(name[1]))):
            return self.error(404, "notFound")
        if given.get("ifGenerationMatch", str(blob.version)) != str(blob.version):
            return self.error(412, "conditionNotMet")
        headers = {"x-goog-generation": blob.version}
        if name[1].endswith(".gz"):
            if "gzip" not in given.get("accept-encoding", ""):
                return 200, headers, gzip.decompress(blob.data)
            headers["Content-Encoding"] = "gzip"
        return self._download(blob.data, given.get("range", ""), headers)

    def _list(self, given):
        names = [name for name in self.objects if name >= given.get("startOffset", "")]
        page, token = self._page(names, given, given["maxResults"], given.get("pageToken", ""), str)
        folders = [
            name
            for name in page
            if given.get("delimiter") and name.endswith("/") and name != given.get("prefix")
        ]
        items = [
            {
                "name": name,
                "size": str(len(blob.data)),
                "generation": str(blob.version),
                "updated": blob.created.isoformat(),
            }
            for name in page
            if name not in folders and (blob := self.objects[name])
        ]
        listing = {"kind": "storage#objects", "prefixes": folders, "items": items, "nextPageToken": token}
        return 200, {}, json.dumps({name: value for name, value in listing.items() if value}).encode()


class AzureServer(_Cloud):
    """A `hierarchical` account lists its folders among the blobs, and sorts a slash before all else."""

    storage_url = "az://logs"

    def __init__(self, hierarchical=False, **options):
        super().__init__(**options)
        self.hierarchical = hierarchical
        self.keys = {
            "connection_string": f"AccountName=acme;AccountKey={AZURE_KEY};BlobEndpoint={self.root}/acme"
        }

    @staticmethod
    def error(status, code):
        body = f"<Error><Code>{code}</Code><Message>It signed sig=secret</Message></Error>"
        return status, {"x-ms-error-code": code, "Content-Type": "application/xml"}, body.encode()

    def append(self, key, data):
        blob = self.objects[key]
        self.put(key, blob.data + data, created=blob.created, modified=datetime.now(UTC), type=blob.type)

    def serve(self, path, given):
        _, _, container, *name = path.split("/", 3)
        if container != "logs":
            return self.error(404, "ContainerNotFound")
        if given.get("comp") == "list":
            return self._list(given)
        if not (blob := self.objects.get(unquote(name[0]))):
            return self.error(404, "BlobNotFound")
        headers = {
            "ETag": f'"0x{blob.version:X}"',
            "x-ms-blob-type": blob.type,
            "x-ms-access-tier": blob.tier,
        }
        headers["x-ms-creation-time"] = format_datetime(blob.created, usegmt=True)
        headers["Last-Modified"] = format_datetime(blob.modified or blob.created, usegmt=True)
        if name[0].endswith(".gz"):
            headers["Content-Encoding"] = "gzip"
        if blob.is_rehydrating:
            headers["x-ms-archive-status"] = "rehydrate-pending-to-hot"
        wanted = given.get("x-ms-range") or given.get("range", "")
        if wanted and blob.tier == "Archive":
            return self.error(409, "BlobBeingRehydrated" if blob.is_rehydrating else "BlobArchived")
        return self._download(blob.data, wanted, headers)

    def _order(self, name):
        return (name.replace("/", "\0") if self.hierarchical else name).encode("utf-16-be")

    def _list(self, given):
        names, shallow = set(self.objects), "delimiter" in given
        if self.hierarchical and not shallow:
            names |= {name[:at] for name in self.objects for at in range(len(name)) if name[at] == "/"}
        start = self._order(given.get("startFrom", ""))
        names = [name for name in names if self._order(name) >= start]
        page, marker = self._page(names, given, given["maxresults"], given.get("marker", ""), self._order)
        entries = "".join(
            self._entry(name, shallow and name.endswith("/") and name != given.get("prefix")) for name in page
        )
        body = (
            f'<EnumerationResults ServiceEndpoint="{self.root}" ContainerName="logs"><Blobs>{entries}</Blobs>'
        )
        return (
            200,
            {"Content-Type": "application/xml"},
            f"{body}<NextMarker>{marker}</NextMarker></EnumerationResults>".encode(),
        )

    def _entry(self, name, is_prefix):
        if is_prefix:
            return f"<BlobPrefix><Name>{escape(name)}</Name></BlobPrefix>"
        blob, is_folder = self.objects.get(name, Blob(b"")), name not in self.objects
        properties = {
            "Creation-Time": format_datetime(blob.created, usegmt=True),
            "Last-Modified": format_datetime(blob.modified or blob.created, usegmt=True),
            "Etag": f"0x{blob.version:X}",
            "Content-Length": len(blob.data),
            "BlobType": blob.type,
            "AccessTier": blob.tier,
        } | ({"ResourceType": "directory" if is_folder else "file"} if self.hierarchical else {})
        listed = "".join(f"<{tag}>{value}</{tag}>" for tag, value in properties.items())
        metadata = "<hdi_isfolder>true</hdi_isfolder>" if is_folder else ""
        rest = f"<Properties>{listed}</Properties><Metadata>{metadata}</Metadata>"
        return f"<Blob><Name>{escape(name)}</Name>{rest}</Blob>"
