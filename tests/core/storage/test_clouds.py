"""Google Cloud Storage and Azure Blob Storage, when they are slow, cut off, refusing or unusual."""

import os
import random
from unittest.mock import Mock

import pytest

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage, patience
from hydration_core.storage.base import Page
from hydration_core.storage_errors import ChangedError, UnreadableError
from hydration_core.storage_settings import StorageSettings
from tests.support.clouds import AZURE_KEY

DATA = random.Random(0).randbytes(600_000)


@pytest.fixture(params=["google", "azure"])
def cloud(request, monkeypatch):
    monkeypatch.setattr("hydration_core.storage.cloud.azure.PIECE_BYTES", 250_000)
    # Azure's library sleeps for a second before it asks again for a body that broke off.
    monkeypatch.setattr("azure.storage.blob._download.time", Mock())
    server = request.getfixturevalue(request.param)
    server.put("x", DATA)
    return server


def storage_of(server, url=None):
    return open_storage(StorageSettings(url or server.storage_url, **server.keys))


def objects(storage, prefix="", **options):
    return [each for page in storage.pages(prefix, shallow=False, **options) for each in page.objects]


def only(server):
    storage = storage_of(server)
    (stored,) = objects(storage)
    return storage, stored


def test_a_read_that_breaks_off_goes_on(cloud):
    storage, stored = only(cloud)
    # As many as Azure's library tries by itself.
    cloud.breaks, cloud.script = 3, [503]
    assert b"".join(storage.chunks(stored)) == DATA
    cloud.breaks = 3
    assert storage.read(stored, 1000, 500_000) == DATA[1000:500_000] and not cloud.breaks


def test_a_read_never_goes_on_in_another_version(cloud):
    storage, stored = only(cloud)
    cloud.breaks, cloud.ignored = 1, ["ifGenerationMatch"]
    chunks = storage.chunks(stored)
    got = next(chunks)
    cloud.put("x", DATA[::-1])
    with pytest.raises(ChangedError, match=r"^x: replaced"):
        for chunk in chunks:
            got += chunk
    assert DATA.startswith(got)


def test_a_server_that_ignores_ranges_gives_no_wrong_bytes(cloud):
    storage, stored = only(cloud)
    cloud.ignored = ["range", "x-ms-range"]
    with pytest.raises((UnreadableError, InvalidError), match=r"other bytes|does not answer as"):
        storage.read(stored, 10, 20)


def test_a_listing_goes_on_after_a_busy_answer_and_says_so_first(cloud):
    cloud.script = [429, 500]
    pages = list(storage_of(cloud).pages("", shallow=True))
    assert pages[:2] == [Page(more=True)] * 2 and [each.key for each in pages[2].objects] == ["x"]


def test_a_leap_asks_only_for_what_follows(cloud):
    cloud.put_all({f"d/{n:03}": b"x" for n in range(300)})
    cloud.most = 10
    assert [each.key for each in objects(storage_of(cloud), after="d/297")] == ["d/298", "d/299", "x"]
    assert len(cloud.requests) <= 2


def test_a_server_that_cannot_leap_lists_the_same(cloud):
    cloud.put_all({f"d/{n:02}": b"x" for n in range(30)})
    cloud.most, cloud.ignored = 10, ["startOffset", "startFrom"]
    assert [each.key for each in objects(storage_of(cloud), after="d/28")] == ["d/29", "x"]


@pytest.mark.parametrize(
    ("status", "code", "of_listing", "of_read"),
    [
        (503, "ServerBusy", UnavailableError, UnavailableError),
        (429, "rateLimitExceeded", UnavailableError, UnavailableError),
        (401, "InvalidAuthenticationInfo", InvalidError, InvalidError),
        (403, "AuthorizationPermissionMismatch", InvalidError, UnreadableError),
        (400, "invalid", InvalidError, UnreadableError),
    ],
)
def test_an_answer_means_waiting_or_failing_and_is_not_quoted(status, code, of_listing, of_read, cloud):
    storage, stored = only(cloud)
    cloud.status = cloud.error(status, code)
    for kind, attempt in (
        (of_listing, lambda: objects(storage)),
        (of_read, lambda: storage.read(stored, 0, 9)),
    ):
        with pytest.raises(kind, match=f"{status} {code}") as raised:
            attempt()
        assert type(raised.value) is kind
        assert "secret" not in str(raised.value) and AZURE_KEY not in str(raised.value)


def test_a_server_that_is_gone_or_never_ends_its_answer_is_waited_for(cloud, monkeypatch):
    storage, stored = only(cloud)
    with monkeypatch.context() as patch:
        patch.setattr(patience, "ANSWER_SECONDS", 0.05)
        patch.setattr(patience, "RETRY_WAITS", ())
        cloud.trickles = True
        with pytest.raises(UnavailableError, match="not answering"):
            objects(storage)
    cloud.trickles = False
    cloud.close()
    with pytest.raises(UnavailableError, match="reading x: unreachable"):
        storage.read(stored, 0, 9)


def test_a_missing_bucket_is_named(cloud):
    url = cloud.storage_url.replace("logs", "other")
    with pytest.raises(InvalidError, match=f"{url}: the bucket or container does not exist"):
        objects(storage_of(cloud, url))


@pytest.mark.parametrize(
    ("kind", "body"), [("text/html", b"<html>Sign in</html>"), ("application/json", b"{}"), ("text/xml", b"")]
)
def test_another_servers_page_is_no_empty_bucket(kind, body, cloud):
    cloud.status = (200, {"Content-Type": kind}, body)
    with pytest.raises(InvalidError, match="does not answer as"):
        objects(storage_of(cloud))


@pytest.mark.parametrize("kind", ["google", "azure", "data_lake"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", "2"))))
def test_any_keys_are_listed_in_order_from_anywhere(seed, kind, request):
    server, chance = request.getfixturevalue(kind), random.Random(seed)

    def name():
        return "".join(
            chance.choices(["a", "a", "-", ".", "0", "\uff01", "\U0001f600"], k=chance.randint(1, 2))
        )

    keys = sorted(
        {"/".join(f"a{name()[1:]}" for _ in range(chance.randint(0, 2))) + f"/{name()}x" for _ in range(25)}
    )
    keys = sorted({key.lstrip("/") for key in keys})
    server.put_all(dict.fromkeys(keys, b"x"))
    server.most, storage = chance.randint(2, 5), storage_of(server)
    for after in ("", *(key[: chance.randint(1, 9)] for key in chance.sample(keys, 4))):
        assert [each.key for each in objects(storage, after=after)] == [key for key in keys if key > after]
        pages = storage.pages("", shallow=True, after=after, first=2)
        level = [
            key for page in pages for key in sorted([*page.folders, *(each.key for each in page.objects)])
        ]
        tops = {"".join(key.partition("/")[:2]) for key in keys}
        assert level == sorted(top for top in tops if top > after)
