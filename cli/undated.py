"""What the commands say about lines that have no time of their own."""


def undated_notes(kept: int, outside: int) -> list[str]:
    notes = []
    if kept:
        notes.append(
            f"undated lines among the matches: {kept:,}. They state no time or no year, and took it from the line "
            "before them or from their object. Each has the facet hydration_undated"
        )
    if outside:
        notes.append(
            f"undated lines left out: {outside:,}. They pass the filters, but the time that they took is out of range"
        )
    return notes
