"""A dry run: it counts the matches, and sends nothing."""

from hydration_core.jobs.model import Bookmark
from hydration_core.replay.consumers.base import Consumer, Context
from hydration_core.scan.reader import Block
from hydration_core.storage.base import StoredObject


class Counting(Consumer):
    def __init__(self, context: Context) -> None:
        self._tracker = context.tracker

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        self._tracker.count(bookmark.number, block.matched, block.undated)
