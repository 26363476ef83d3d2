"""One listing of an archive for a range. It can stop after any step, and go on elsewhere."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hydration_core.background import Waiter
from hydration_core.errors import UnavailableError
from hydration_core.finding.found import Found
from hydration_core.finding.judging import Judge, Memory
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.route import Listed, Route, Stretch, may_hold
from hydration_core.finding.walk import Walk

WALKS_AT_ONCE = 8


class Progress(msgspec.Struct):
    """All that it takes to go on. A job stores it as JSON."""

    stretches: list[Stretch] = msgspec.field(default_factory=lambda: [Stretch()])
    memory: Memory = msgspec.field(default_factory=Memory)

    @property
    def only_checks_are_left(self) -> bool:
        return all(stretch.is_put_off for stretch in self.stretches)


class LateObjects(NamedTuple):
    """Those that a job has though their keys do not call for them. A listing may pass over a new version of one."""

    # The keys that lie past the horizon, sorted.
    far_off: Sequence[str]
    # By key, of those among some keys.
    etags_of: Callable[[list[str]], Mapping[str, str]]


def pages(route: Route, stretches: list[Stretch], waiter: Waiter) -> Iterator[Listed]:
    """Each step lists a page of every stretch, side by side. By then, `stretches` holds what is left."""
    walks = [Walk(route, stretch) for stretch in stretches if not stretch.is_put_off]
    put_off = [stretch for stretch in stretches if stretch.is_put_off]
    is_first = stretches == [Stretch()]
    while walks or put_off:
        if not walks:
            walks, put_off = [Walk(route, each) for each in put_off[:WALKS_AT_ONCE]], put_off[WALKS_AT_ONCE:]
        listed = [each for page in waiter.chain(map(Walk.next_page, walks)) for each in page]
        if is_first and not listed and route.prefix:
            raise UnavailableError(f"storage {route.storage.url} has no folder {route.prefix}")
        put_off += [walk.put_off.pop() for walk in walks if walk.put_off]
        is_first, walks = False, [walk for walk in walks if not walk.is_done]
        if len(walks) == 1 and route.storage.remote:
            walks += list(waiter.chain([walks[0].split(WALKS_AT_ONCE)]))
        stretches[:] = [walk.stretch for walk in walks] + put_off
        yield listed


def steps(
    route: Route, progress: Progress, waiter: Waiter, late: LateObjects | None
) -> Iterator[list[Found]]:
    """The objects to read or check. After each step, `progress` says how to go on from there."""
    for listed in pages(route, progress.stretches, waiter):
        left = sorted(progress.stretches, key=lambda each: each.after)
        may_follow = partial(may_hold, left)
        is_put_off = partial(may_hold, [each for each in left if each.is_put_off])
        judge = Judge(route, progress.memory, is_put_off)
        found = [each for stored, dated in listed for each in judge.take(stored, dated)]
        found += judge.close_roots(may_follow)
        if late is not None:
            keys = {each.stored.key for each in found}
            found += _to_mend([each for each in listed if each[0].key not in keys], late)
        yield [_under_own_key(each, route.key_dates) for each in found]


def _to_mend(passed_over: Listed, late: LateObjects) -> list[Found]:
    """The judge passes over an emptied object, and over an upload once a nearer one has come."""
    etags = late.etags_of([stored.key for stored, _ in passed_over]) if passed_over else {}
    return [
        Found(dated.with_period(stored) if dated else stored, None)
        for stored, dated in passed_over
        if not stored.size or etags.get(stored.key, stored.etag) != stored.etag
    ]


def _under_own_key(found: Found, key_dates: KeyDates) -> Found:
    """A file that a link calls for is read under its own key, which lasts longer and may date its records."""
    if not (found.why and (key := found.stored.target_key)):
        return found
    stored = replace(found.stored, key=key, target_key=None, link_key=found.stored.key)
    dated = key_dates.read(key)
    return replace(found, stored=dated.with_period(stored) if dated else stored)
