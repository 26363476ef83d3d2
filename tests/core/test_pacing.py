"""However slow a pattern is, ticks keep coming."""

import random
import threading

import pytest

from hydration_core import pacing
from hydration_core.filters.matcher import Matcher
from hydration_core.formats.shapes import user_pattern
from hydration_core.pacing import Paced
from hydration_core.scan import reader
from hydration_core.ticks import on_tick
from tests.support.archives import lines
from tests.support.reading import line, read_bytes
from tests.support.waiting import wait_for

SLOW = ".*[0-7].{110}[x-z]"


class TimeUpError(Exception):
    pass


@pytest.mark.parametrize(
    "options",
    [
        {"where": [f"message=~{SLOW}"]},
        {"where": [f"message=~{SLOW}"], "shortcuts": False},
        {"settings": {"pattern": f"(?P<a>{SLOW})"}, "where": ["a=b"]},
    ],
    ids=["columns", "plain path", "the archive's pattern"],
)
@pytest.mark.parametrize(("count", "repeats"), [(400, 1), (2, 200)], ids=["short lines", "long lines"])
def test_little_text_is_matched_between_two_ticks(monkeypatch, options, count, repeats):
    between, in_background, start = [0], [], Paced.__init__

    def counted(match, length):
        def match_counted(texts):
            is_here = threading.current_thread() is threading.main_thread()
            (between if is_here else in_background).append(length(texts) + (between.pop() if is_here else 0))
            return match(texts)

        return match_counted

    each = Paced.each
    monkeypatch.setattr(Paced, "__init__", lambda self, match, size: start(self, counted(match, len), size))
    monkeypatch.setattr(
        Paced,
        "each",
        lambda self, texts, match: each(
            self,
            texts,
            match if match.__name__ == "match_counted" else counted(match, lambda some: sum(map(len, some))),
        ),
    )
    monkeypatch.setattr(user_pattern, "compile_pattern", user_pattern.compile_pattern.__wrapped__)
    monkeypatch.setattr(reader, "shared_matcher", Matcher)
    # RE2 is quick on one repeated character, and the bound does not look at the text.
    data = lines([line("a" * 1000 * repeats, host="h")] * count)
    with on_tick(lambda: between.append(0)):
        read_bytes(data, **options)
    assert sum(between + in_background) >= 400_000 and max(between) < 150_000


def test_re2_lets_the_callers_thread_tick_during_one_long_match():
    def stop_in_the_match():
        if pacing._long_match.locked():
            raise TimeUpError

    with pytest.raises(TimeUpError), on_tick(stop_in_the_match):
        read_bytes(random.Random(1).randbytes(150_000).hex().encode(), where=[f"message=~{SLOW}"])
    wait_for(lambda: not pacing._long_match.locked())


def test_matches_that_nobody_waits_for_do_not_pile_up():
    started, release, before = [], threading.Event(), set(threading.enumerate())
    paced = Paced(lambda text: started.append(text[0]) or release.wait(30), instructions=10**6)
    for number, letter in enumerate("abc"):

        def give_up(number=number):
            if started and len(set(threading.enumerate()) - before) > number:
                raise TimeUpError

        with pytest.raises(TimeUpError), on_tick(give_up):
            paced.one(letter * 20_000)
    release.set()
    wait_for(lambda: set(threading.enumerate()) <= before)
    assert started == ["a"]
