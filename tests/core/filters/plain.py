"""The filter rules in the plainest code, to hold the engine to."""

import ipaddress
import re
import string
from fractions import Fraction

import msgspec
import re2


def passes(record, filters):
    return all(_passes(record, spec) for spec in filters)


def _passes(record, spec):
    if spec.type in ("or", "and"):
        return (any if spec.type == "or" else all)(_passes(record, each) for each in spec.filters)
    values = []
    if spec.type != "labels":
        values.append(record.message)
        if record.facets.get("hydration_joined") is True:
            values += record.message.split("\n")
    for name, value in [*_leaves(record.labels, []), *_leaves(record.facets, [])]:
        if spec.type == "anywhere" or (spec.type == "labels" and name == spec.field):
            values.append(value)
    operation = spec.operation.removeprefix("n")
    # A float compares as the one decimal that it prints as.
    texts = [text for value in values for text in _texts(value)[: 1 if operation[0] in "gl" else 2]]
    wanted = spec.values or [spec.value]
    found = any(_TESTS[operation](text, each) for text in texts for each in wanted)
    return found != spec.operation.startswith("n")


def _has_word(text, word):
    def is_digit(at):
        return 0 <= at < len(text) and text[at] in string.digits

    def is_of_a_word(at):
        if not 0 <= at < len(text):
            return False
        joins = text[at] == "." and is_digit(at - 1) and is_digit(at + 1)
        return joins or text[at] in string.ascii_letters + string.digits

    return word in text and any(
        text.startswith(word, at)
        and not any(is_of_a_word(edge - 1) and is_of_a_word(edge) for edge in (at, at + len(word)))
        for at in range(len(text))
    )


def _is_in_network(text, network):
    try:
        addresses = [ipaddress.ip_address(text)]
    except ValueError:
        return False
    if text.lower().startswith("::ffff:") and "." in text:
        addresses.append(addresses[0].ipv4_mapped)
    return any(each in ipaddress.ip_network(network, strict=False) for each in addresses)


def _comparing(*signs):
    def test(text, bound):
        if not re.fullmatch(r"[-+.0-9eE]+", text):
            return False
        try:
            difference = Fraction(text) - Fraction(bound)
        except ValueError:
            return False
        return (difference > 0) - (difference < 0) in signs

    return test


_TESTS = {
    "eq": str.__eq__,
    "in": str.__eq__,
    "contains": str.__contains__,
    "regex": lambda text, pattern: re2.fullmatch(pattern.encode(), text.encode()),
    "word": _has_word,
    "cidr": _is_in_network,
    "gt": _comparing(1),
    "gte": _comparing(0, 1),
    "lt": _comparing(-1),
    "lte": _comparing(-1, 0),
}


def _leaves(value, path):
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(child, [*path, key])
    elif isinstance(value, list):
        for element in value:
            yield from _leaves(element, path)
    elif value is not None:
        yield ".".join(path), value


def _texts(value):
    if isinstance(value, str):
        return [value]
    shortest = [str(int(value))] if isinstance(value, float) and value % 1 == 0 and abs(value) < 1e21 else []
    return [msgspec.json.encode(value).decode(), *shortest]
