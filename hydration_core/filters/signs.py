"""How an operation is written between a field and a value, as in `level!=error`."""

import re

SIGN_OF = {"eq": "=", "neq": "!=", "regex": "=~", "nregex": "!~", "contains": "*=", "ncontains": "!*="}
OPERATION_OF = {sign: operation for operation, sign in SIGN_OF.items()}
# Longest first, so that `=~` is not taken for `=` and a value that starts with `~`.
ANY_SIGN = re.compile("|".join(map(re.escape, sorted(OPERATION_OF, key=len, reverse=True))))


def spell(field: str, operation: str, value: str) -> str:
    """An operation that has no sign is written by its name."""
    return f"{field}{SIGN_OF.get(operation, f' {operation} ')}{value}"
