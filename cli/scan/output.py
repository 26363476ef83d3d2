"""What a scan writes: lines on standard output, and progress and failures on standard error."""

import os
import select
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from hydration_core.errors import HydrationError
from hydration_core.text import printable

_CLEAR_LINE = "\r\x1b[K"
_DRAW_SECONDS = 0.2


class Output:
    def __init__(self) -> None:
        # Processes that share the output take turns, so that lines stay whole.
        self.lock: AbstractContextManager[Any] = nullcontext()
        self._descriptor = sys.stdout.fileno()
        self._to_terminal = sys.stdout.isatty()
        self.shows_progress = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def write(self, lines: bytes) -> None:
        if self._to_terminal:
            # JSON leaves C1 controls and the marks that reorder text as they are. Escaped, it is still JSON.
            lines = "\n".join(map(printable, lines.decode().split("\n"))).encode()
        with self.lock:
            if self._to_terminal:
                self.status("")
            rest = memoryview(lines)
            while rest:
                try:
                    rest = rest[os.write(self._descriptor, rest) :]
                except BlockingIOError:
                    select.select([], [self._descriptor], [])
                except BrokenPipeError:
                    raise
                except OSError as error:
                    raise HydrationError(f"cannot write the lines: {error.strerror}") from None

    def status(self, text: str) -> None:
        """Replaces the terminal's last line."""
        if self.shows_progress:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(_CLEAR_LINE + text[: width - 1], end="", file=sys.stderr, flush=True)


class Progress:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._objects = self._total = self._read = self._matched = 0
        self._listed_at = self._drawn_at = time.monotonic()

    def found(self, size: int) -> None:
        self._objects += 1
        self._total += size
        if not self._read:
            self._listed_at = time.monotonic()

    def advance(self, size: int, matched: int) -> None:
        self._read += size
        self._matched += matched
        self.draw()

    def draw(self) -> None:
        if self._output.shows_progress and (now := time.monotonic()) > self._drawn_at + _DRAW_SECONDS:
            self._drawn_at = now
            self._output.status(self._text(now))

    def _text(self, now: float) -> str:
        if not self._read:
            return f"Found {self._objects:,} objects, {self._total / 1e6:,.1f} MB"
        rate = self._read / (now - self._listed_at)
        minutes, seconds = divmod(round((self._total - self._read) / rate), 60)
        return (
            f"{self._read / self._total:4.0%} of {self._total / 1e6:,.1f} MB   {rate / 1e6:,.1f} MB/s"
            f"   {minutes}:{seconds:02} left   {self._matched:,} lines match"
        )

    def say(self, message: str) -> None:
        self.close()
        print(f"hydration: {printable(message)}", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._output.status("")
