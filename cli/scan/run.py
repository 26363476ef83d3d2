"""Runs a scan: lists the range, shares the objects among the cores, and reports."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain

import msgspec

from cli.cores import usable_cores
from cli.counts import print_counts
from cli.missing_fields import missing_field_notes
from cli.scan.output import Output, Progress
from cli.scan.processes import Processes
from cli.scan.rows import Rows
from cli.undated import undated_notes
from hydration_core import settings
from hydration_core.errors import InvalidError
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.record import ndjson
from hydration_core.replay.empty_answer import explain, sample_of
from hydration_core.scan.count_by import CountBy, RowKey
from hydration_core.scan.ends import Ends, EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.scan.steady_listing import steady_listing
from hydration_core.source import ArchiveSettings, Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import ColdError, UnreadableError
from hydration_core.ticks import on_tick
from hydration_core.time_range import USUAL_UPLOAD_SECONDS, TimeRange

# Less than this is read sooner than another process is ready for it. An object costs about as much as 4 KiB does.
_LEAST_BYTES_PER_PROCESS = 2**20
_OPENING_COST_BYTES = 4096


class Request(msgspec.Struct, frozen=True):
    source: Source
    span: TimeRange
    filters: list[Filter]
    # One JSON object, in place of the lines or of the table of counts.
    prints_totals: bool
    count_by: CountBy | None

    @classmethod
    def of(
        cls,
        storage: str,
        name: str,
        config: str | None,
        start_ms: int,
        end_ms: int,
        filters: list[Filter],
        prints_totals: bool,
        count_by: CountBy | None,
    ) -> "Request":
        if start_ms >= end_ms:
            raise InvalidError("--from must be before --to")
        source = _source(settings.load(config), storage, name)
        return cls(source, TimeRange(start_ms, end_ms), filters, prints_totals, count_by)


def _source(loaded: settings.Settings, url: str, name: str) -> Source:
    """The configuration's keys go only to the url that they are given for."""
    plain_url, plain_name = url.rstrip("/"), name.rstrip("/")
    own = loaded.archive_storages.get(plain_name)
    if own and own.url.rstrip("/") in (plain_url, f"{plain_url}/{plain_name}"):
        return loaded.source_of(plain_name)
    keys = loaded.storage if loaded.storage and loaded.storage.url.rstrip("/") == plain_url else None
    return Source(url, name, loaded.archives.get(plain_name, ArchiveSettings()), keys=keys)


class Step(msgspec.Struct, array_like=True):
    """What a process has done since its last step."""

    stored_bytes: int = 0
    total: int = 0
    matched: int = 0
    undated: int = 0
    undated_outside: int = 0
    rows: dict[RowKey, int] | None = None
    cold: int = 0
    failure: str = ""
    # Of an object that was read whole: its key, its ends, and whether any line matched.
    read: tuple[str, Ends, bool] | None = None


def run(request: Request, processes: int | None) -> int:
    """Returns the exit status."""
    archive = Archive(request.source)
    output, search = Output(), Search(archive, request.span, partial(steady_listing, archive))
    readers = Processes(processes or usable_cores(), partial(_read, request, output), output)
    try:
        with closing(readers), closing(Progress(output)) as progress:
            return _run(request, search, readers, output, progress)
    except BrokenPipeError:
        # Whoever read the lines has enough of them, as `head` does.
        return 0


def _run(
    request: Request,
    search: Search,
    readers: Processes[list[StoredObject], Step],
    output: Output,
    progress: Progress,
) -> int:
    started_ms, done, rows, failures = time.time() * 1000, Step(), Rows(), 0
    sample: list[StoredObject] = []
    for objects in chain([_by_key(search, progress)], iter(lambda: _late(search, progress), [])):
        for step in readers.run(_share_out(objects, readers.count), progress.draw):
            done.total += step.total
            done.matched += step.matched
            done.undated += step.undated
            done.undated_outside += step.undated_outside
            done.cold += step.cold
            progress.advance(step.stored_bytes, step.matched)
            if step.rows:
                rows.add(step.rows)
            if step.read:
                search.note_read(*step.read)
            if step.failure:
                failures += 1
                progress.say(step.failure)
        if not done.matched:
            sample = sample_of([*sample, *objects])
    progress.close()
    if request.prints_totals:
        _print_totals(request, done, rows, output)
    elif request.count_by:
        print_counts(msgspec.to_builtins(request.count_by), rows.in_order(request.count_by))
    if not done.matched:
        for note in missing_field_notes(
            msgspec.to_builtins(explain(request.source, sample, request.filters))
        ):
            progress.say(note)
    for note in undated_notes(done.undated, done.undated_outside):
        progress.say(note)
    if done.cold > 1:
        progress.say(
            f"{done.cold} objects are cold: restore them, or in S3 submit a job with restoreColdObjects"
        )
    if unchecked := search.unchecked_objects:
        progress.say(f"objects near the range that could not be checked for late lines: {unchecked:,}")
    if request.span.end_ms > started_ms - USUAL_UPLOAD_SECONDS * 1000:
        progress.say("the range is too recent to be complete: lines that are not uploaded yet are missing")
    return 1 if failures else 0


def _print_totals(request: Request, done: Step, rows: Rows, output: Output) -> None:
    totals: dict[str, object] = {
        "totalLines": done.total,
        "filteredLines": done.matched,
        "undatedLines": done.undated,
    }
    if done.undated_outside:
        totals["undatedLinesOutside"] = done.undated_outside
    if request.count_by:
        totals["rows"] = rows.in_order(request.count_by)
    output.write(json.dumps(totals).encode() + b"\n")


def _by_key(search: Search, progress: Progress) -> list[StoredObject]:
    listed = []
    with on_tick(progress.draw):
        for found in search.by_key():
            listed.append(found)
            progress.found(found.stored.size)
    listed.sort(key=lambda found: found.period.start_ms if found.period else 0)
    return [found.stored for found in listed]


def _late(search: Search, progress: Progress) -> list[StoredObject]:
    with on_tick(progress.draw):
        objects = search.late()
    for stored in objects:
        progress.found(stored.size)
    return objects


def _share_out(objects: list[StoredObject], processes: int) -> list[list[StoredObject]]:
    """Each object goes to the process that has the least so far."""
    processes_worth_using = (
        sum(stored.size + _OPENING_COST_BYTES for stored in objects) // _LEAST_BYTES_PER_PROCESS
    )
    count = max(1, min(processes, processes_worth_using, len(objects)))
    shares: list[list[StoredObject]] = [[] for _ in range(count)]
    loads = [0] * len(shares)
    for stored in objects:
        lightest = loads.index(min(loads))
        shares[lightest].append(stored)
        loads[lightest] += stored.size + _OPENING_COST_BYTES
    return shares


def _read(request: Request, output: Output, objects: list[StoredObject]) -> Iterator[Step]:
    archive, span, watcher = Archive(request.source), request.span, EndsWatcher()
    count_by = request.count_by
    count_only = request.prints_totals and not count_by
    reader = Reader(archive, span, request.filters, count_only=count_only, open_object=watcher.open)
    with closing(reader.read((stored, 0) for stored in objects)) as each:
        for stored, blocks in each:
            offset = end = matched = 0
            last = Step()
            try:
                for block in blocks:
                    if block.records and not count_by:
                        output.write(ndjson(block.records))
                    yield Step(
                        block.offset - offset,
                        block.end - end,
                        block.matched,
                        block.undated,
                        block.undated_outside,
                        Counter(count_by.keys(block.records, span)) if count_by else None,
                    )
                    offset, end, matched = block.offset, block.end, matched + block.matched
                    block.records = []  # so that a large record is gone before the next one is read
                last.read = stored.key, watcher.ends(span.start_ms), matched > 0
            except UnreadableError as error:
                last.failure, last.cold = str(error), isinstance(error, ColdError)
            last.stored_bytes = stored.size - offset
            yield last
