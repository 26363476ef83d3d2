"""The whole story as native records: an object for each hour and node."""

from collections import defaultdict
from collections.abc import Iterator

from cli.sample import incident
from hydration_core.record import Record, ndjson


def objects() -> Iterator[tuple[str, bytes]]:
    for hour in incident.HOURS:
        by_node: dict[str, list[Record]] = defaultdict(list)
        for record in incident.records(hour):
            by_node[record.labels["host"]].append(record)
        for node, records in by_node.items():
            yield f"{hour:%Y%m%d/%H}/{node}.json.gz", ndjson(records)
