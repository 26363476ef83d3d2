"""The `hydration` command, with a fault planted at a place that no signal from outside could hit exactly.

DIE_READING=text   a process dies when it gets to an object whose key holds the text
RAISE_READING=text the same, with a MemoryError
DIE_AFTER_WRITE=p  a process dies just after the destination has taken a batch, once for each file in folder p
SLOW_CHILDREN=1    a worker's child asks to die with its parent only once that is gone
LOSE_CHILDREN=1    a worker's children are killed after its first heartbeat, and before it takes a message
"""

import contextlib
import os
import signal
import time
from pathlib import Path

import psutil
from celery import platforms, signals

from cli.main import main
from cli.stack.child import alive, signal_each
from hydration_core.destinations.sender import Sender
from hydration_core.scan.reader import Reader
from tests.support.waiting import wait_for

read, deliver, set_pdeathsig = Reader.read, Sender.deliver, platforms.set_pdeathsig
PARENT = os.getpid()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def poisoned(key, blocks):
    if os.environ.get("DIE_READING", "\0") in key:
        die()
    if os.environ.get("RAISE_READING", "\0") in key:
        raise MemoryError
    yield from blocks


def read_with_poison(self, objects):
    with contextlib.closing(read(self, objects)) as opened:
        for stored, blocks in opened:
            yield stored, poisoned(stored.key, blocks)


def deliver_and_die(self, records, stop):
    outcome = deliver(self, records, stop)
    if folder := os.environ.get("DIE_AFTER_WRITE"):
        for life in Path(folder).iterdir():
            with contextlib.suppress(FileNotFoundError):
                life.unlink()
                die()
    return outcome


def set_pdeathsig_late(name):
    while os.environ.get("SLOW_CHILDREN") and os.getppid() == PARENT:
        time.sleep(0.01)
    set_pdeathsig(name)


def lose_children(**_):
    if os.environ.get("LOSE_CHILDREN"):
        signal_each(children := psutil.Process().children(), signal.SIGKILL)
        wait_for(lambda: not any(map(alive, children)), "the children to go")


PROGRAM = ("-m", "tests.faults.saboteur")

if __name__ == "__main__":
    Reader.read, Sender.deliver = read_with_poison, deliver_and_die
    platforms.set_pdeathsig = set_pdeathsig_late
    signals.worker_ready.connect(lose_children)
    main()
