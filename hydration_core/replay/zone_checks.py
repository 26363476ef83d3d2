"""Checks a few objects of each root, to put an archive's span and chart in true UTC."""

from hydration_core import durations
from hydration_core.finding.archive import Archive
from hydration_core.finding.description import RootEnds
from hydration_core.finding.late import Start
from hydration_core.finding.zones import Samples, Shown, is_named_at_close, offset_ms
from hydration_core.record import HOUR_MS
from hydration_core.scan.starts import check_all
from hydration_core.time_range import Period

_MOST_ROOTS = 50


def check_samples(archive: Archive, samples: dict[str, Samples]) -> dict[str, list[Shown]]:
    """By root. It makes no request if the settings say what the zone is."""
    return _checked(archive, samples) if archive.source.settings.timezone is None else {}


def check_earliest(archive: Archive, roots: dict[str, RootEnds]) -> dict[str, list[Shown]]:
    """Where the zone is set, files that are named at their close still start long before their keys.

    A few names show no span at all without their records.
    """
    if archive.source.settings.timezone is None:
        return _checked(archive, {name: root.earliest for name, root in roots.items()})
    named = {name: root.earliest for name, root in roots.items() if root.is_named_by_day}
    return {
        name: shown
        for name, shown in _checked(archive, named).items()
        if is_named_at_close(shown, HOUR_MS) or not roots[name].states_a_span
    }


def _checked(archive: Archive, samples: dict[str, Samples]) -> dict[str, list[Shown]]:
    if not durations.seconds(archive.source.settings.horizon):
        return {}
    roots = [root for root, of_root in samples.items() if of_root.by_period]
    if len(roots) > _MOST_ROOTS:
        # Not the first ones, since roots that are named after their region sort together.
        roots = [roots[n * len(roots) // _MOST_ROOTS] for n in range(_MOST_ROOTS)]
    asked = [(root, period, stored) for root in roots for period, stored in samples[root].by_period.items()]
    shown: dict[str, list[Shown]] = {}
    results = check_all(archive, (stored for *_, stored in asked), seeks_ends=False)
    for (root, period, _), start in zip(asked, results, strict=True):
        if isinstance(start, Start) and start.first_ms is not None:
            records = Period(start.first_ms, max(start.first_ms, start.last_ms or 0) + 1)
            shown.setdefault(root, []).append(Shown(period, records, samples[root].are_exact))
    return shown


def likely_offsets(samples: dict[str, Samples], shown: dict[str, list[Shown]]) -> dict[str, int]:
    """For the roots that were not checked. Most checked ones of their known layout show it, and none shows another."""
    seen: dict[str | None, list[int | None]] = {}
    for root, of_root in shown.items():
        seen.setdefault(samples[root].layout_name, []).append(offset_ms(of_root))
    agreed = {}
    for layout, offsets in seen.items():
        known = [each for each in offsets if each is not None]
        if layout and len(set(known)) == 1 and 2 * len(known) > len(offsets):
            agreed[layout] = known[0]
    unchecked = {root: each.layout_name for root, each in samples.items() if root not in shown}
    return {root: agreed[layout] for root, layout in unchecked.items() if layout in agreed}
