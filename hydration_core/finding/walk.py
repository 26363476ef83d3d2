"""Lists a stretch of an archive's keys, flat and in order, with leaps."""

from bisect import bisect_right
from collections.abc import Iterator

from hydration_core.finding.leaps import Leap, Leaps, LongRoot
from hydration_core.finding.route import Listed, Route, Stretch
from hydration_core.storage.base import Page, first_page


class Walk:
    """Its calls block, and may be made on any thread, one at a time."""

    def __init__(self, route: Route, stretch: Stretch) -> None:
        self.stretch = stretch
        self.is_done = False
        # For the caller to take.
        self.put_off: list[Stretch] = []
        # What stands before the date, in the first and the latest root that filled most of a page.
        self._long_roots: list[str] = []
        self._split_folder: str | None = None
        self._route = route
        self._pages: Iterator[Page] | None = None
        self._listed: Listed = []
        self._leaps = Leaps(route)

    def next_page(self) -> Iterator[Listed]:
        """Yields once, for a Waiter to run."""
        route = self._route
        root = LongRoot.of(self._listed)
        leap = root and self._leap(root)
        if self._pages is None:
            self._pages = route.storage.pages(route.prefix, shallow=False, after=self.stretch.after)
        page = first_page(self._pages)
        self._listed = [(stored, route.key_dates.read(stored.key)) for stored in page.objects]
        if root and leap and self._leaps.is_to_be_made_up(root, leap, self._listed, page.more):
            self.put_off.append(Stretch(root.key, self.stretch.after, is_put_off=True))
        until = self.stretch.until
        wanted = [each for each in self._listed if until is None or each[0].key <= until]
        self.is_done = not page.more or len(wanted) < len(self._listed)
        if wanted:
            self.stretch.after = wanted[-1][0].key
        yield wanted

    def split(self, ways: int) -> Iterator["Walk"]:
        """Once it has met two long roots, hands the later of the folders beside them to new walks."""
        if len(set(self._long_roots)) < 2 or self.stretch.is_put_off:
            return
        (folder, latest), after = self._long_roots, self.stretch.after
        while not (latest.startswith(folder) and folder[-1:] in "/"):
            folder = folder[:-1]
        if folder == self._split_folder:
            return
        self._split_folder = folder
        page = first_page(self._route.storage.pages(folder, shallow=True, after=after))
        until = self.stretch.until
        later = [each for each in page.folders if each > after and (until is None or each < until)]
        # Each new walk costs a page more, which a few roots would not repay.
        bounds = later[:: max(4, -(-len(later) // ways))][1:]
        if bounds:
            self.stretch.until = bounds[0]
        for ends in zip(bounds, [*bounds[1:], until], strict=False):
            yield Walk(self._route, Stretch(*ends))

    def _leap(self, root: LongRoot) -> Leap | None:
        """Gives the leap, if it makes one."""
        self._long_roots = [*self._long_roots[:1], root.start]
        leap = self._leaps.leap_from(root, self.stretch.is_put_off)
        after = min(leap.after, self.stretch.until or leap.after)
        stops = self._route.stops
        if not leap.puts_off and (next_stop := bisect_right(stops, root.key)) < len(stops):
            after = min(after, stops[next_stop][:-1])
        if after <= root.key or (leap.puts_off and self.stretch.is_put_off):
            return None
        self.stretch.after, self._pages = after, None
        return leap
