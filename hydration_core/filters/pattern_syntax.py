"""Reads a valid Go regular expression as tokens, and finds the literals that every match must hold."""

import re
from collections.abc import Iterator

# Every match holds at least one of these strings.
AnyOf = frozenset[str]

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | \\(?P<escaped>[^0-9A-Za-z])
    | (?P<flags>\(\?[A-Za-z-]*\))
    | (?P<open>\((?:\?(?:P?<[^>]*>|[A-Za-z-]*:))?)
    | (?P<close>\))
    | (?P<bar>\|)
    | (?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)
    | (?P<other>[.^$] | \\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)
        | \[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]]|(?!))*+\])
    | (?P<char>.)""",
    re.VERBOSE | re.DOTALL,
)


def tokens(pattern: str) -> Iterator[tuple[str, str]]:
    for match in _TOKEN.finditer(pattern):
        kind = str(match.lastgroup)
        if kind in ("quoted", "escaped"):
            yield from (("char", char) for char in match[kind])
        else:
            yield kind, match[0]


def required_literals(pattern: str) -> list[AnyOf]:
    """For a valid pattern. It may leave out a literal that is required, but never gives one that is not."""
    # In `[+-[:alpha:]]` the inner bracket ends a range, which _TOKEN would misread.
    if "-[:" in pattern:
        return []
    # Open groups, each a list of branches. A branch's items are characters, or what a part requires.
    groups: list[list[list[str | list[AnyOf]]]] = [[[]]]
    for kind, text in tokens(pattern):
        branch = groups[-1][-1]
        if kind in ("flags", "open") and re.match(r"\(\?[A-Za-z]*i", text):
            return []
        if kind == "char":
            branch.append(text)
        elif kind == "other":
            branch.append([])
        elif kind == "bar":
            groups[-1].append([])
        elif kind == "open":
            groups.append([[]])
        elif kind == "close":
            required = _of_group(groups.pop())
            groups[-1][-1].append(required)
        elif kind == "repeat" and branch:
            repeated = _of_branch([branch.pop()])
            branch.append(repeated if re.match(r"\+|\{[1-9]", text) else [])
    return _of_group(groups[0])


def _of_group(branches: list[list[str | list[AnyOf]]]) -> list[AnyOf]:
    each = [_of_branch(branch) for branch in branches]
    if len(each) == 1:
        return each[0]
    if not all(each):
        return []
    longest = [max(required, key=lambda any_of: min(map(len, any_of))) for required in each]
    return [frozenset().union(*longest)]


def _of_branch(items: list[str | list[AnyOf]]) -> list[AnyOf]:
    required: list[AnyOf] = []
    run = ""
    for item in [*items, []]:
        if isinstance(item, str):
            run += item
        else:
            required += [frozenset([run]), *item] if run else item
            run = ""
    return required
