"""Thrift's compact protocol, in which a Parquet footer is written. A struct is a dict by field number."""

from collections.abc import Iterator
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT, _UUID = range(1, 14)
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8, _UUID: 16}


class ThriftReader:
    """Raises LookupError, ValueError or RecursionError on what is not Thrift."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._pos = 0

    def list_in_field(self, wanted: int) -> Iterator[Any]:
        """The items of one list in the outermost struct, one at a time."""
        for number, kind in self._fields():
            if number == wanted and kind == _LIST:
                yield from self._items()
                return
            self._field_value(kind)

    def _fields(self) -> Iterator[tuple[int, int]]:
        number = 0
        while header := self._take(1)[0]:
            step, kind = divmod(header, 16)
            number = number + step if step else self._signed()
            yield number, kind

    def _field_value(self, kind: int) -> Any:
        # A field's header holds its truth value, while in a list each takes a byte.
        return kind == _TRUE if kind in (_TRUE, _FALSE) else self._value(kind)

    def _value(self, kind: int) -> Any:
        if kind in (_I16, _I32, _I64):
            return self._signed()
        if kind == _STRUCT:
            return {number: self._field_value(of_field) for number, of_field in self._fields()}
        if kind == _BINARY:
            return self._take(self._unsigned())
        if kind in (_LIST, _SET):
            return list(self._items())
        if kind == _MAP:
            count = self._unsigned()
            kinds = divmod(self._take(1)[0], 16) if count else ()
            return [[self._value(each) for each in kinds] for _ in range(count)]
        return self._take(_FIXED_SIZES[kind])

    def _items(self) -> Iterator[Any]:
        count, kind = divmod(self._take(1)[0], 16)
        for _ in range(self._unsigned() if count == 15 else count):
            yield self._value(kind)

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._data[self._pos]
            self._pos += 1
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("a number has no end")

    def _take(self, size: int) -> bytes:
        self._pos += size
        if self._pos > len(self._data):
            raise ValueError("a value has no end")
        return self._data[self._pos - size : self._pos]
