"""Native NDJSON in a folder or bucket. Each job's output is itself an archive."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager

from isal import igzip

from hydration_core.destinations.base import EditableDestination, Limits, Receipt, Span, lookup_in
from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.http import retry_after
from hydration_core.destinations.settings import FilesSettings
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.record import HOUR_MS, Record, format_time, ndjson
from hydration_core.storage import open_writable_storage
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import FolderGoneError, UnreadableError, WriteError

_HOUR_NS = HOUR_MS * 1_000_000
# It also finds the name inside that of a draft, which a killed worker may have left.
_FILE_NAME = re.compile(r"(?P<origin>[0-9a-f]{32})-(?P<position>[0-9]{12})\.json\.gz(?P<draft>\..*)?$")


class Files(EditableDestination):
    """A span always gives the same objects under the same names, so sending it again changes nothing."""

    # These decide where spans end. Changing them repeats lines in jobs that are under way.
    limits = Limits(lines=5000, bytes=4 << 20, in_flight=3, spans=True)

    def __init__(self, name: str, settings: FilesSettings, job_id: str) -> None:
        self._name = name
        self._storage = open_writable_storage(settings.storage(), settings.timeout_seconds)
        self._job_folder = f"{job_id}/"

    def prepare(self) -> None:
        with self._as_destination_errors():
            self._storage.make_folder(self._job_folder)

    def send(self, records: list[Record]) -> Receipt:
        hours: dict[int, list[Record]] = {}
        for record in records:
            hours.setdefault(record.time_ns // _HOUR_NS, []).append(record)
        file_name = f"{records[0].origin}-{records[0].position:012d}.json.gz"
        for hour, held in hours.items():
            hour_folder = format_time(hour * _HOUR_NS)[:13].replace("-", "").replace("T", "/")
            data = igzip.compress(ndjson(held), compresslevel=1, mtime=0)
            with self._as_destination_errors():
                self._storage.write(self._job_folder, f"{hour_folder}/{file_name}", data, "application/gzip")
        return Receipt()

    def purge(self) -> None:
        with self._as_destination_errors():
            self._storage.delete_folder(self._job_folder)

    def count(self, spans: list[Span]) -> Iterator[dict[str, int]]:
        is_wanted = lookup_in(spans)
        with self._as_destination_errors():
            for page in self._pages():
                yield {}
                for stored, name in page:
                    if not name["draft"] and is_wanted(name["origin"], int(name["position"])):
                        content = gzip.decompress(b"".join(self._storage.chunks(stored)))
                        yield {name["origin"]: content.count(b"\n")}

    def remove(self, origins: set[str]) -> Iterator[None]:
        with self._as_destination_errors():
            for page in self._pages():
                self._storage.delete([stored.key for stored, name in page if name["origin"] in origins])
                yield

    def _pages(self) -> Iterator[list[tuple[StoredObject, re.Match[str]]]]:
        """The job's files, each with the parts of its name."""
        for page in self._storage.pages(self._job_folder, shallow=False):
            yield [(stored, name) for stored in page.objects if (name := _FILE_NAME.search(stored.key))]

    @contextmanager
    def _as_destination_errors(self) -> Iterator[None]:
        """Never a TooLargeError, since half a span must not be written under the name of the whole."""
        try:
            yield
        except FolderGoneError:
            raise RefusedError(
                f"destination {self._name} has no folder for this job: it was purged"
            ) from None
        except WriteError as error:
            message = f"destination {self._name} {error.problem}"
            if error.temporary:
                raise BusyError(message, retry_after=retry_after(error.retry_after_header)) from None
            raise RefusedError(message) from None
        except UnavailableError as error:
            raise BusyError(f"destination {self._name}: {error}") from None
        except (InvalidError, UnreadableError) as error:
            raise RefusedError(f"destination {self._name}: {error}") from None
