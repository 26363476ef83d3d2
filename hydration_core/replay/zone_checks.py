"""Checks a few objects of each root, to put an archive's span and chart in true UTC."""

from hydration_core import durations
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.zones import Samples, Shown
from hydration_core.scan.starts import check_all
from hydration_core.time_range import Period

MOST_ROOTS = 50


def check_samples(archive: Archive, samples: dict[str, Samples]) -> dict[str, list[Shown]]:
    """By root. It makes no request if the settings say what the zone is."""
    settings = archive.source.settings
    if settings.timezone is not None or not durations.seconds(settings.horizon):
        return {}
    roots = [root for root, of_root in samples.items() if of_root.by_period][:MOST_ROOTS]
    asked = [(root, period, stored) for root in roots for period, stored in samples[root].by_period.items()]
    shown: dict[str, list[Shown]] = {}
    results = check_all(archive, (stored for *_, stored in asked))
    for (root, period, _), start in zip(asked, results, strict=True):
        if isinstance(start, Start) and start.first_ms is not None:
            records = Period(start.first_ms, max(start.first_ms, start.last_ms or 0) + 1)
            shown.setdefault(root, []).append(Shown(period, records, samples[root].are_exact))
    return shown
