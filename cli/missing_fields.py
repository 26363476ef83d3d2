"""What the commands say when nothing matched, and a filter's field is not in the records."""

from typing import Any

from cli.client.output import count


def missing_field_notes(explanation: dict[str, Any]) -> list[str]:
    """Takes it as the API gives it."""
    sample = count(explanation["sampledRecords"], "record")
    return [
        f"the field {each['field']} is in none of a sample of {sample}"
        + (f". The nearest names that are: {', '.join(each['nearest'])}" if each["nearest"] else "")
        for each in explanation["missingFields"]
    ]
