"""Writing to a folder, and deleting from it."""

import errno
import glob
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hydration_core.storage.base import check_folder
from hydration_core.storage.folder.reading import FolderStorage
from hydration_core.storage_errors import FolderGoneError, WriteError

_LASTING_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG)


class WritableFolderStorage(FolderStorage):
    def exists(self) -> bool:
        return os.path.lexists(self._path(""))

    def make_folder(self, folder: str) -> None:
        path = Path(self._path(folder))
        with self._as_write_errors("write to"):
            path.mkdir(parents=True, exist_ok=True)
            _sync(path.parent)

    def write(self, folder: str, name: str, data: bytes, content_type: str) -> None:
        top, target = Path(self._path(folder)), Path(self._path(folder + name))
        with self._as_write_errors("write to"):
            try:
                _write_through_draft(top, target, data)
            except FileNotFoundError:
                if not top.exists():
                    raise FolderGoneError(self.url, f"has no folder {folder}", temporary=False) from None
                raise

    def delete(self, keys: Sequence[str]) -> None:
        with self._as_write_errors("delete from"):
            changed_folders = set()
            for path in (Path(self._path(key)) for key in keys):
                if path.is_dir():
                    continue
                with suppress(FileNotFoundError, NotADirectoryError):
                    path.unlink()
                    changed_folders.add(path.parent)
            for folder in changed_folders:
                _sync(folder)

    def delete_folder(self, folder: str) -> None:
        check_folder(folder)
        path = Path(self._path(folder))
        with self._as_write_errors("delete from"):
            try:
                shutil.rmtree(path)
            except (FileNotFoundError, NotADirectoryError):
                if path.is_dir():
                    raise

    @contextmanager
    def _as_write_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"cannot {action} {self.url}: {error.strerror or error}"
            raise WriteError(self.url, problem, temporary=error.errno not in _LASTING_ERRORS) from None


def _write_through_draft(top: Path, target: Path, data: bytes) -> None:
    stem = "." + "-".join(target.relative_to(top).parts)
    # A writer that was killed left its draft. Drafts lie in the top folder, which is quick to list.
    for leftover in top.glob(f"{glob.escape(stem)}.*.tmp"):
        leftover.unlink(missing_ok=True)
    draft = top / f"{stem}.{secrets.token_hex(8)}.tmp"
    try:
        _make_below(top, target.parent)
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            # The caller's checkpoint must not outlive the data in a power cut.
            os.fsync(file.fileno())
        draft.replace(target)
        _sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def _make_below(top: Path, folder: Path) -> None:
    """Never makes `top` itself, so that a late write cannot undo its deletion."""
    if folder != top and not folder.is_dir():
        _make_below(top, folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
