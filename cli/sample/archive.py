"""Writes the sample archives. The same bytes every time."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from cli.sample import fluent_bit, native, nginx
from hydration_core.errors import InvalidError

ARCHIVE = "k8s-production"
FLUENT_BIT_ARCHIVE = "k8s-raw"
NGINX_ARCHIVE = "nginx-edge"

# Gives each object's key, and its bytes before compression.
_Objects = Callable[[], Iterator[tuple[str, bytes]]]
ARCHIVES: dict[str, _Objects] = {
    ARCHIVE: native.objects,
    FLUENT_BIT_ARCHIVE: fluent_bit.objects,
    NGINX_ARCHIVE: nginx.objects,
}


def write_sample(storage: Path) -> Path:
    """Writes the archives under `storage`, and returns the folder of the main one.

    One that is there already is left as it is, since jobs refer to its objects by their ETags.
    """
    try:
        for name, objects in ARCHIVES.items():
            if not (storage / name).exists():
                _write_archive(storage / name, objects)
    except OSError as error:
        raise InvalidError(f"cannot write the sample archive in {storage}: {error.strerror}") from None
    return storage / ARCHIVE


def _write_archive(archive: Path, objects: _Objects) -> None:
    # Written aside and then renamed, so that a kill leaves no half of it.
    draft = archive.with_name(f".{archive.name}")
    shutil.rmtree(draft, ignore_errors=True)
    for key, data in objects():
        (draft / key).parent.mkdir(parents=True, exist_ok=True)
        (draft / key).write_bytes(gzip.compress(data, 3, mtime=0))
    draft.rename(archive)
