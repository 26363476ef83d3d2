"""The filter rules in the plainest code, to hold the engine to."""

import msgspec
import re2


def passes(record, filters):
    return all(_holds(record, spec) != spec.operation.startswith("n") for spec in filters)


def _holds(record, spec):
    if spec.type == "message":
        texts = [record.message]
        if record.facets.get("hydration_joined") is True:
            texts += record.message.split("\n")
    else:
        pairs = [*_leaves(record.labels, []), *_leaves(record.facets, [])]
        texts = [text for name, value in pairs if name == spec.field for text in _texts(value)]
    if spec.operation.endswith("regex"):
        return any(re2.fullmatch(spec.value.encode(), text.encode()) for text in texts)
    if spec.operation.endswith("contains"):
        return any(spec.value in text for text in texts)
    return spec.value in texts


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
