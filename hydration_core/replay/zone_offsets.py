"""Checks a few objects of each root, to put an archive's span and chart in true UTC."""

from collections import defaultdict

from hydration_core import durations
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.zones import Samples, offset_ms
from hydration_core.scan.starts import check_all

MOST_ROOTS = 50


def zone_offsets(archive: Archive, samples: dict[str, Samples]) -> dict[str, int]:
    """By root, how many milliseconds its keys are ahead of UTC. It makes no request if the settings say."""
    settings = archive.source.settings
    if settings.timezone is not None or not durations.seconds(settings.horizon):
        return {}
    roots = [root for root, of_root in samples.items() if of_root.by_period][:MOST_ROOTS]
    asked = [(root, period, stored) for root in roots for period, stored in samples[root].by_period.items()]
    starts = defaultdict(list)
    results = check_all(archive, (stored for *_, stored in asked))
    for (root, period, _), start in zip(asked, results, strict=True):
        if isinstance(start, Start) and start.first_ms is not None:
            starts[root].append((period, start.first_ms))
    return {root: offset_ms(of_root) for root, of_root in starts.items()}
