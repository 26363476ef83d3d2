"""The rules that all storages share. A new one gets a class in conftest.py, and its name in a list there."""

import gzip
import random
import time

import pytest

from hydration_core.storage import open_storage, open_writable_storage
from hydration_core.storage_errors import ChangedError, UnreadableError
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings

# In S3's order, that of the bytes: `-` and `.` come before `/`, and `0` after it.
KEYS = ["a-1", "a.2", "a/b/3", "a/b/4", "a/c", "a0", "b/5"]
ODD_KEYS = ["t+1 %/a+b c%20&<é>.json", "x=y?#.gz", "[*]'\"", "日本/語 "]
DATA = random.Random(0).randbytes(600_000)
NEIGHBOUR = {"top-neighbour": b"mine"}


@pytest.fixture
def storage(place):
    return open_storage(StorageSettings(place.url, **place.keys))


@pytest.fixture
def writable(place):
    return open_writable_storage(WritableStorageSettings(place.url), 30)


def objects(storage, prefix="", **options):
    return [each for page in storage.pages(prefix, shallow=False, **options) for each in page.objects]


def keys(storage, prefix="", **options):
    return [each.key for each in objects(storage, prefix, **options)]


def shallow(storage, prefix, **options):
    pages = list(storage.pages(prefix, shallow=True, **options))
    folders = [folder for page in pages for folder in page.folders]
    return [each.key for page in pages for each in page.objects], folders


def test_a_listing_has_the_keys_with_its_prefix_in_order(place, storage):
    assert keys(storage) == []
    place.put(dict.fromkeys(reversed(KEYS), b"x"))
    for prefix in ("", "a", "a/", "a/b", "a/b/3", "a0/", "missing/"):
        assert keys(storage, prefix) == [key for key in KEYS if key.startswith(prefix)], prefix


def test_only_the_first_page_is_short_and_each_says_whether_more_follow(place, storage):
    place.put(dict.fromkeys(KEYS, b"x"))
    pages = [
        ([each.key for each in page.objects], page.more) for page in storage.pages("", shallow=False, first=3)
    ]
    assert pages == [(KEYS[:3], True), (KEYS[3:], False)]


def test_a_listing_starts_after_any_text(place, storage):
    place.put(dict.fromkeys(KEYS, b"x"))
    for after in ("a", "a-1", "a/b/", "a/b/3", "a/bz", "b/5", "a/\U0010ffff"):
        assert keys(storage, after=after) == [key for key in KEYS if key > after], after
    assert keys(storage, "a/", after="a/b/3", first=1) == ["a/b/4", "a/c"]


def test_folders_and_names_that_start_alike_keep_their_order_wherever_a_listing_starts(place, storage):
    tangled = [
        "d-1/x",
        "d-1.a/x",
        "d.2",
        "d/e-1",
        "d/e/f",
        "d/e/g.1/x",
        "d/e/g/x",
        "d0",
        "\uff01/x",
        "\U0001f600",
    ]
    place.put(dict.fromkeys(tangled, b"x"))
    for after in ("", *tangled, "d", "d-", "d/e/\U0010ffff"):
        assert keys(storage, after=after, first=1) == sorted(key for key in tangled if key > after), after


def test_a_long_neighbour_does_not_end_a_listing_that_starts_in_a_folder(place, storage):
    before = [name for n in range(8) for name in (f"app-worker/{n}", f"app.{n}")]
    rest = ["app/1/b", "app/2/a", "app0", "app00/x", "b/x"]
    place.put(dict.fromkeys([*before, "app/1/a", *rest], b"x"))
    assert keys(storage, after="app/1/a", first=1) == rest
    assert keys(storage, "ap", after="app/\U0010ffff", first=1) == rest[2:-1]
    assert shallow(storage, "", after="app/1/a", first=1) == (["app0"], ["app00/", "b/"])


def test_paging_skips_nothing_after_a_key_that_does_not_exist(place, storage):
    each_in_a_folder = [f"{name}/x" for name in "abcde"]
    place.put(dict.fromkeys(each_in_a_folder, b"x"))
    assert keys(storage, after="1", first=2) == each_in_a_folder
    for after in ("1", "a", "a0", "a/", "a/y"):
        folders = [f"{name}/" for name in "abcde" if f"{name}/" > after]
        assert shallow(storage, "", after=after, first=2) == ([], folders), after


@pytest.mark.parametrize("first", [1, 3, 1000])
def test_a_shallow_listing_stops_at_the_next_slash(first, place, storage):
    place.put(dict.fromkeys(KEYS, b"x"))
    assert shallow(storage, "", first=first) == (["a-1", "a.2", "a0"], ["a/", "b/"])
    assert shallow(storage, "a", first=first) == (["a-1", "a.2", "a0"], ["a/"])
    assert shallow(storage, "a/", first=first) == (["a/c"], ["a/b/"])
    assert shallow(storage, "", first=first, after="a-1") == (["a.2", "a0"], ["a/", "b/"])
    assert shallow(storage, "", first=first, after="a0") == ([], ["b/"])


def test_a_shallow_listing_that_starts_inside_a_folder_leaves_that_folder_out(place, storage):
    place.put(dict.fromkeys(KEYS, b"x"))
    for after in ("a/", "a/b/3", "a/c"):
        assert shallow(storage, "", after=after) == (["a0"], ["b/"]), after


def test_odd_keys_are_listed_and_read_as_they_are(place, storage):
    stored = {key: gzip.compress(key.encode()) for key in ODD_KEYS}
    place.put(stored)
    assert {each.key: b"".join(storage.chunks(each)) for each in objects(storage, first=1)} == stored
    assert shallow(storage, "")[1] == ["t+1 %/", "日本/"]
    assert keys(storage, "t+1 %/a+") == ODD_KEYS[:1]


def test_a_listing_gives_sizes_and_modified_times(place, storage):
    before_ms = time.time() * 1000
    place.put({"empty": b"", "full": DATA})
    found = objects(storage)
    assert [(each.size, each.cold) for each in found] == [(0, False), (len(DATA), False)]
    # S3 keeps whole seconds, and a file system's clock lags by a few milliseconds.
    assert all(before_ms - 1100 <= each.modified_ms <= time.time() * 1000 for each in found)
    assert objects(storage) == found


def test_an_object_is_read_whole(place, storage):
    place.put({"empty": b"", "full": DATA})
    assert [b"".join(storage.chunks(each)) for each in objects(storage)] == [b"", DATA]


def test_a_range_is_a_slice(place, storage):
    place.put({"empty": b"", "full": DATA})
    (empty, full), size = objects(storage), len(DATA)
    edges = [0, 1, 300_001, size - 1, size, size + 5]
    for start in edges:
        for end in edges:
            assert storage.read(full, start, end) == DATA[start:end], (start, end)
    assert storage.read(empty, 0, 10) == b""


@pytest.mark.parametrize("change", ["replaced", "deleted"])
def test_only_the_version_that_was_listed_is_read(change, place, storage):
    place.put({"a/x": DATA})
    (stored,) = objects(storage)
    if change == "replaced":
        place.put({"a/x": DATA[:100]})
    else:
        place.remove("a/x")
    for attempt in (
        lambda: next(storage.chunks(stored)),
        lambda: storage.read(stored, 10, 20),
        lambda: storage.read(stored, 1000, 2000),
    ):
        with pytest.raises(UnreadableError, match=f"^a/x: {change}") as raised:
            attempt()
        assert type(raised.value) is ChangedError


def test_a_write_stores_exactly_its_key_and_replaces_what_was_there(place, writable):
    for data in (b"first", DATA):
        writable.make_folder("job/")
        for name in ODD_KEYS:
            writable.write("job/", name, data, "application/octet-stream")
        assert place.everything() == NEIGHBOUR | {f"top/job/{name}": data for name in ODD_KEYS}


def test_deleting_keys_takes_those_alone_however_many_are_missing(place, writable):
    place.put(dict.fromkeys([*KEYS, *ODD_KEYS], b"x"))
    writable.delete([])
    writable.delete([*ODD_KEYS, *(f"missing/{n}" for n in range(1000)), "a/b/3"])
    assert place.everything() == NEIGHBOUR | {f"top/{key}": b"x" for key in KEYS if key != "a/b/3"}


def test_deleting_a_key_that_is_only_a_prefix_of_others_does_nothing(place, writable):
    place.put({"a/b": b"x"})
    writable.delete(["a", "a/b/c"])
    assert place.everything() == NEIGHBOUR | {"top/a/b": b"x"}


def test_deleting_a_folder_leaves_its_neighbours_and_can_be_repeated(place, writable):
    place.put(dict.fromkeys([*KEYS, *(f"a/{key}" for key in ODD_KEYS)], b"x"))
    for folder in ("a/", "a/", "a0/"):
        writable.delete_folder(folder)
    assert place.everything() == NEIGHBOUR | {f"top/{key}": b"x" for key in ("a-1", "a.2", "a0", "b/5")}


def test_a_prefix_that_is_no_folder_is_never_deleted(place, writable):
    place.put({"a/b": b"x"})
    for prefix in ("", "/", "a"):
        with pytest.raises(ValueError, match="not a folder"):
            writable.delete_folder(prefix)
    assert place.everything() == NEIGHBOUR | {"top/a/b": b"x"}
