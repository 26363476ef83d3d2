"""Whether a value is an IP address in one of some networks."""

import re
from collections import defaultdict
from contextlib import suppress
from socket import AF_INET, AF_INET6, inet_pton
from typing import NamedTuple

from hydration_core.filters.operations.base import Operation
from hydration_core.filters.pattern_syntax import AnyOf

_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
# Systems differ on octets with a leading zero, so this decides, and not inet_pton.
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_IS_IPV4 = re.compile(_IPV4).fullmatch
_MAY_BE_IPV6 = re.compile(rf"([0-9A-Fa-f:]{{1,39}}:(?:[0-9A-Fa-f]{{0,4}}|{_IPV4}))(?:%[^%/\s]+)?").fullmatch
# How a server that listens on both kinds of address logs an IPv4 client.
_MAPPED = "::ffff:"


class _Network(NamedTuple):
    # Four bytes or sixteen.
    address: bytes
    prefix_bits: int


class InNetwork(Operation):
    name, negation = "cidr", "ncidr"
    takes = ("value", "values")

    def __init__(self, *values: str) -> None:
        super().__init__(*values)
        self._networks = list(filter(None, map(_network, values)))
        # By the size of an address, and then by how many of its last bits are free.
        self._prefixes: dict[int, dict[int, set[int]]] = {4: defaultdict(set), 16: defaultdict(set)}
        for address, prefix_bits in self._networks:
            free_bits = 8 * len(address) - prefix_bits
            self._prefixes[len(address)][free_bits].add(int.from_bytes(address) >> free_bits)

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        return (
            None if _network(value) else "must be a network or an address, such as 10.0.0.0/8 or 2001:db8::1"
        )

    def matches(self, text: str) -> bool:
        if not (address := _address(text)):
            return False
        number = int.from_bytes(address)
        for free_bits, prefixes in self._prefixes[len(address)].items():
            if number >> free_bits in prefixes:
                return True
        is_mapped = len(address) == 16 and text.lower().startswith(_MAPPED) and "." in text
        return is_mapped and self.matches(text[len(_MAPPED) :])

    def required_literals(self) -> list[AnyOf]:
        # An IPv6 address has many spellings, and an IPv4 address has one.
        if self._prefixes[16]:
            return []
        return [frozenset(map(_fixed_octets, self._networks))]


def _address(text: str) -> bytes | None:
    if _IS_IPV4(text):
        return inet_pton(AF_INET, text)
    if match := _MAY_BE_IPV6(text):
        with suppress(OSError):
            return inet_pton(AF_INET6, match[1])
    return None


def _network(text: str) -> _Network | None:
    """An address by itself is a network of one. Bits that are set after the prefix are ignored."""
    start, slash, length = text.partition("/")
    if not (address := _address(start)) or (slash and not re.fullmatch("[0-9]{1,3}", length)):
        return None
    prefix_bits = int(length) if slash else 8 * len(address)
    return _Network(address, prefix_bits) if prefix_bits <= 8 * len(address) else None


def _fixed_octets(network: _Network) -> str:
    octets = network.address[: network.prefix_bits // 8]
    return ".".join(map(str, octets)) + ("." if 0 < len(octets) < 4 else "")
