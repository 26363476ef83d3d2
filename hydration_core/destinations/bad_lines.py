"""Finds the lines for which a backend refuses a whole request, when it does not say which they are."""

from collections import deque

from hydration_core.destinations.base import Destination, Receipt
from hydration_core.destinations.errors import BadDataError, RefusedError
from hydration_core.record import Record

# One bad line in a full batch costs about 12 refusals.
MOST_REFUSALS = 256
# If this many lines from all over a batch are refused one by one, the fault is not in the lines.
SAMPLE_LINES = 8


class BadLineSearch:
    """For one batch, whose `pieces` it cuts smaller and smaller.

    A line is blamed only once the backend has taken something else, since a wrong header can be a 400 too.
    """

    def __init__(self, destination: Destination, pieces: deque[list[Record]]) -> None:
        # Refused alone, and neither among the pieces nor blamed yet.
        self.suspects: list[Record] = []
        self._destination = destination
        self._pieces = pieces
        self._refusals = 0
        self._error: BadDataError | None = None

    def narrow(self, error: BadDataError, some_were_taken: bool) -> None:
        """Call it when the first piece was refused. Raises RefusedError past the bound."""
        self._refusals += 1
        self._error = error
        piece = self._pieces[0]
        if len(piece) == 1:
            self.suspects += self._pieces.popleft()
        elif self._refusals > MOST_REFUSALS:
            raise _refusal(error, f"to more than {MOST_REFUSALS} parts of one batch")
        elif some_were_taken:
            halve_first(self._pieces)
        else:
            self._put_a_sample_first()

    def verdict(self, some_were_taken: bool) -> Receipt:
        """Rejects the suspects, if it is clear by now that they are at fault. Raises if they are not."""
        if not (self.suspects and self._error):
            return Receipt()
        if not some_were_taken:
            if self._pieces and len(self.suspects) < SAMPLE_LINES:
                return Receipt()
            if self._pieces or not self._takes_an_empty_request():
                raise _refusal(self._error, "to every line that was tried")
        culprits, self.suspects = self.suspects, []
        return Receipt(rejected=len(culprits), culprits=culprits, reason=self._error.reason)

    def unsettled(self, batch: list[Record]) -> list[Record]:
        """The suspects and the pieces, in the batch's order, which a sample upsets."""
        left = [record for piece in (self.suspects, *self._pieces) for record in piece]
        if not self._refusals:
            return left
        ids = {record.id for record in left}
        return [record for record in batch if record.id in ids]

    def _put_a_sample_first(self) -> None:
        piece = self._pieces.popleft()
        chosen = {step * (len(piece) - 1) // (SAMPLE_LINES - 1) for step in range(SAMPLE_LINES)}
        if rest := [record for index, record in enumerate(piece) if index not in chosen]:
            self._pieces.appendleft(rest)
        self._pieces.extendleft([piece[index]] for index in sorted(chosen, reverse=True))

    def _takes_an_empty_request(self) -> bool:
        """A batch of a few lines may hold no good one to try."""
        try:
            self._destination.send([])
        except BadDataError:
            return False
        return True


def halve_first(pieces: deque[list[Record]]) -> None:
    piece = pieces.popleft()
    pieces.extendleft([piece[len(piece) // 2 :], piece[: len(piece) // 2]])


def _refusal(error: BadDataError, to_what: str) -> RefusedError:
    return RefusedError(f"{error.reason.text} {to_what}", error.reason.backend_words, status=error.status)
