"""A terminal's colour codes in a line."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")


def without_colours(line: str) -> str:
    """Spaces stand in for the codes, so that no word comes about which the line does not spell, and a star for
    one at the start, which is no indentation."""
    if "\x1b" not in line:
        return line
    return _COLOUR.sub(" ", line) if line[0] in " \t" else "*" + _COLOUR.sub(" ", line).lstrip(" ")
