"""A storage in memory, for archives of very many keys. It counts its listings."""

from bisect import bisect_left, bisect_right

from hydration_core.storage.base import PAGE_SIZE, Page, StoredObject
from tests.support.reading import archive_at


class MemoryStorage:
    url = "memory"

    def __init__(self, objects, page_size, remote):
        self.objects, self.page_size, self.remote = objects, page_size, remote
        self.listings, self.modified_ms, self._keys = 0, {}, sorted(objects)
        self.is_cold = False

    def pages(self, prefix, *, shallow, after="", first=PAGE_SIZE):
        keys = self._keys
        at = max(bisect_left(keys, prefix), bisect_right(keys, after))
        while True:
            page = Page()
            while at < len(keys) and (key := keys[at]).startswith(prefix):
                if len(page.objects) + len(page.folders) == self.page_size:
                    page.more = True
                    break
                if shallow and (slash := key.find("/", len(prefix)) + 1):
                    page.folders.append(key[:slash])
                    at = bisect_left(keys, key[:slash] + "\U0010ffff")
                else:
                    size, modified_ms = len(self.objects[key]), self.modified_ms.get(key)
                    page.objects.append(
                        StoredObject(key, "e", size, modified_ms=modified_ms, cold=self.is_cold)
                    )
                    at += 1
            self.listings += 1
            yield page
            if not page.more:
                return

    def chunks(self, stored):
        yield self.objects[stored.key]

    def read(self, stored, start, end):
        return self.objects[stored.key][start:end]


def archive_of(objects, page_size=PAGE_SIZE, remote=False, **settings):
    """Takes keys below the archive's folder, with or without their contents."""
    contents = objects if isinstance(objects, dict) else dict.fromkeys(objects, b"x")
    archive = archive_at("unused", **settings)
    archive.storage = MemoryStorage({f"a/{key}": data for key, data in contents.items()}, page_size, remote)
    return archive
