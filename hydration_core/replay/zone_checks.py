"""Checks a few objects of each root, to put an archive's span and chart in true UTC."""

from hydration_core import durations
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.zones import Samples, Shown, offset_ms
from hydration_core.scan.starts import check_all
from hydration_core.time_range import Period

_MOST_ROOTS = 50


def check_samples(archive: Archive, samples: dict[str, Samples]) -> dict[str, list[Shown]]:
    """By root. It makes no request if the settings say what the zone is."""
    settings = archive.source.settings
    if settings.timezone is not None or not durations.seconds(settings.horizon):
        return {}
    roots = [root for root, of_root in samples.items() if of_root.by_period]
    roots, further = roots[:_MOST_ROOTS], roots[_MOST_ROOTS:]
    asked = [(root, period, stored) for root in roots for period, stored in samples[root].by_period.items()]
    shown: dict[str, list[Shown]] = {}
    results = check_all(archive, (stored for *_, stored in asked))
    for (root, period, _), start in zip(asked, results, strict=True):
        if isinstance(start, Start) and start.first_ms is not None:
            records = Period(start.first_ms, max(start.first_ms, start.last_ms or 0) + 1)
            shown.setdefault(root, []).append(Shown(period, records, samples[root].are_exact))
    return shown | _for_further_roots(further, samples, shown)


def _for_further_roots(
    further: list[str], samples: dict[str, Samples], shown: dict[str, list[Shown]]
) -> dict[str, list[Shown]]:
    """They are taken to be in the zone on which the checked roots of their layout agree."""

    def kind_of(root: str) -> tuple[str | None, bool]:
        return samples[root].layout_name, samples[root].are_exact

    by_offset: dict[tuple[str | None, bool], dict[int, list[Shown]]] = {}
    for root, of_root in shown.items():
        if (offset := offset_ms(of_root)) is not None:
            by_offset.setdefault(kind_of(root), {})[offset] = of_root
    agreed = {kind: each.popitem()[1] for kind, each in by_offset.items() if len(each) == 1}
    return {root: agreed[kind_of(root)] for root in further if kind_of(root) in agreed}
