"""Takes an object's compression and containers off.

Inside, a layer that ends early raises after its last readable byte. Here that becomes an entry in ReadErrors.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from msgspec.structs import replace

from hydration_core.errors import HydrationError
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import IsOutOfRange, Member, ObjectBytes, SkippedRows
from hydration_core.packing import compression, content, tar
from hydration_core.packing import zip as zip_file
from hydration_core.packing.byte_stream import ByteStream, DamageError, EarlyEndError, StorageError
from hydration_core.packing.containers import container_of
from hydration_core.packing.entry import Entry
from hydration_core.packing.range_file import RangeFile, spooled
from hydration_core.ticks import ticking

_MAX_NESTING = 2
# A tar with no files is only its end marker, which most writers pad to a record.
_EMPTY_TAR_SIZES = (1024, 10240)

# Takes chunks, and gives the same.
Watch = Callable[[Iterator[bytes]], Iterator[bytes]]


def unpack(
    stored: ObjectBytes, errors: ReadErrors, is_out_of_range: IsOutOfRange, watch: Watch = iter
) -> Iterator[Member | SkippedRows]:
    """Each member is text or OTLP protobuf. What is neither, or is damaged, goes into `errors`.

    While a member is read, `errors` names it, and `errors.stopped` says whether that member ended early.
    What the object's outermost compression holds goes through `watch`.
    """
    return _Unpacking(stored, errors, is_out_of_range, watch).members()


class _Unpacking:
    def __init__(
        self, stored: ObjectBytes, errors: ReadErrors, is_out_of_range: IsOutOfRange, watch: Watch
    ) -> None:
        self._stored = stored
        self._errors = errors
        self._is_out_of_range = is_out_of_range
        self._watch = watch
        self._storage_error: HydrationError | None = None
        # Whether reading has come to where the storage failed.
        self._has_storage_ended = False
        self._last_cause = ""

    def members(self) -> Iterator[Member | SkippedRows]:
        yield from self._of_file(Member(self._stored_chunks()), depth=0)
        self._errors.stopped = self._storage_error or self._errors.stopped

    def _stored_chunks(self) -> Iterator[bytes]:
        yield from self._stored.chunks()
        if error := self._errors.stopped:
            # Whole members may still lie in the bytes that came before, and must not be taken as cut.
            self._storage_error, self._errors.stopped = error, None
            raise StorageError(error)

    def _of_file(self, file: Member, depth: int) -> Iterator[Member | SkippedRows]:
        """The object itself, or a file that lies in `depth` containers, with its compression still on."""
        try:
            yield from ticking(self._unpacked(file, depth))
        except EarlyEndError as error:
            self._report(error)

    def _unpacked(self, file: Member, depth: int) -> Iterator[Member | SkippedRows]:
        stream, name, layers = self._stream(file.chunks), file.name or self._stored.key, 0
        while not (container := container_of(stream.peek(content.HEAD_BYTES))):
            if not (plain := compression.without_layer(stream, name)):
                if self._find_text(stream):
                    yield replace(file, chunks=self._reported(stream.chunks()))
                return
            if layers == compression.MAX_LAYERS:
                raise DamageError(f"compressed more than {compression.MAX_LAYERS} times over")
            plain = compression.gathered(plain)
            if not depth and not layers:
                plain = self._watch(plain)
            stream, name, layers = self._stream(plain), name.rpartition(".")[0], layers + 1
        file = replace(file, container=container)
        if container in ("tar", "zip") and depth == _MAX_NESTING:
            raise DamageError(f"tar and zip files are nested more than {_MAX_NESTING} deep")
        if container == "tar":
            yield from self._of_entries(file, tar.entries(stream, self._errors.note), depth)
        elif container == "avro":
            from hydration_core.formats.tables import avro  # loaded late: it is slow to import

            yield self._of_table(file, avro.member(stream, self._errors))
        else:
            with self._by_range(stream, is_as_stored=not depth and not layers) as ranges:
                if container == "zip":
                    yield from self._of_entries(file, zip_file.entries(ranges, self._errors.note), depth)
                else:
                    yield from self._of_parquet(file, ranges)

    def _find_text(self, stream: ByteStream) -> bool:
        """Whether there is anything to read, after the hole that copytruncate leaves at the start."""
        hole = stream.skip_nuls() if stream.peek(len(content.HOLE)) == content.HOLE else 0
        head = stream.peek(content.HEAD_BYTES)
        kind = content.foreign_kind(head) if head else "only NUL bytes"
        if not kind or content.is_protobuf(head):
            return True
        stream.raise_early_end()
        if not head and hole in (0, *_EMPTY_TAR_SIZES):
            return False
        raise DamageError(f"not UTF-8 text, JSON or OTLP: it is {kind}")

    def _by_range(self, stream: ByteStream, is_as_stored: bool) -> AbstractContextManager[RangeFile]:
        if is_as_stored:
            return nullcontext(RangeFile(self._stored.read, self._stored.size))
        return spooled(stream.chunks())

    def _of_entries(
        self, parent: Member, entries: Iterator[Entry], depth: int
    ) -> Iterator[Member | SkippedRows]:
        for entry in ticking(entries):
            if entry.is_litter:
                continue
            name = f"{parent.name}/{entry.name}" if parent.name else entry.name
            self._errors.move_to_member(name)
            self._last_cause = ""
            yield from self._of_file(
                Member(entry.chunks, name, entry.modified_ms, (), parent.container), depth + 1
            )
            self._errors.move_to_member(parent.name)
            if self._has_storage_ended:
                return

    def _of_parquet(self, file: Member, ranges: RangeFile) -> Iterator[Member | SkippedRows]:
        from hydration_core.formats.tables import parquet  # loaded late: it is slow to import

        for rows in parquet.members(ranges, self._errors, self._is_out_of_range):
            yield rows if isinstance(rows, SkippedRows) else self._of_table(file, rows)
            if self._has_storage_ended:
                return

    def _of_table(self, file: Member, rows: Member) -> Member:
        lines = self._reported(filter(None, ticking(rows.chunks)))
        return replace(file, chunks=lines, typed_times=rows.typed_times, footer=rows.footer)

    def _stream(self, chunks: Iterator[bytes]) -> ByteStream:
        return ByteStream(ticking(chunks))

    def _reported(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from chunks
        except EarlyEndError as error:
            self._report(error)

    def _report(self, error: EarlyEndError) -> None:
        # A stream holds its error, whose frames hold the stream. Its decompressor would stay until a collection.
        error.__traceback__ = None
        if isinstance(error, StorageError):
            self._errors.stopped = self._storage_error = error.error
            self._has_storage_ended = True
        # A cut inside a member is met again by its container, and is still one fault.
        elif str(error) != self._last_cause:
            self._last_cause = str(error)
            self._errors.stop(str(error))
