import contextlib
import os
import signal
import subprocess
import sys
import threading

import psycopg2
import pytest
from msgspec.structs import replace

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.postgres import reading
from hydration_core.destinations.postgres.reading import read_lines
from hydration_core.destinations.sender import Sender
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.errors import UnavailableError
from tests.core.destinations.lines import T0, Job, counts, line, numbered
from tests.support.waiting import wait_for

# Stops itself when it has sent all of a COPY's rows, but not yet its end.
FREEZING_SENDER = """
import io, os, signal, sys, types
from hydration_core.destinations.postgres import destination as postgres
from hydration_core.destinations.settings import PostgresSettings
from tests.core.destinations.lines import Job, numbered

class Freezing(io.BytesIO):
    def read(self, size):
        postgres.io = io
        # In pieces, since libpq can hold back the end of the last one, and Postgres reads only whole ones.
        return super().read(1 << 16) or os.kill(os.getpid(), signal.SIGSTOP) or b""

postgres.io = types.SimpleNamespace(BytesIO=Freezing)
job = Job(PostgresSettings(url=sys.argv[1]), job_id=sys.argv[2])
print(job.replay(numbered(3000)).error)
"""


@pytest.fixture
def settings(database_url):
    return PostgresSettings(url=database_url)


def query(settings, statement):
    with contextlib.closing(psycopg2.connect(settings.url)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def key(record):
    return record.time_ns, record.origin, record.position


@pytest.fixture
def frozen(settings):
    """A job, and a sender that is stopped while it holds that job's rows uncommitted."""
    job = Job(settings)
    command = [sys.executable, "-c", FREEZING_SENDER, settings.url, job.id]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sender:
        try:
            assert os.WIFSTOPPED(os.waitpid(sender.pid, os.WUNTRACED)[1])
            held = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'COPY%' AND backend_xid IS NOT NULL"
            wait_for(lambda: query(settings, f"{held} AND wait_event = 'ClientRead'"), "the open COPY")
            yield job, sender
        finally:
            sender.kill()


def test_a_frozen_sender_does_not_block_the_worker_that_takes_over(frozen, postgres_rig):
    job, sender = frozen
    outcome = job.replay(numbered(3000))
    assert (counts(outcome), outcome.retries > 0) == ((3000, 0, 0), True)
    sender.send_signal(signal.SIGCONT)
    assert sender.communicate(timeout=60)[0] == "None\n"
    assert len(postgres_rig.read(job.id)) == 3000


def test_a_frozen_sender_neither_blocks_a_purge_nor_undoes_it(frozen, postgres_rig):
    job, sender = frozen
    job.destination.purge()
    sender.send_signal(signal.SIGCONT)
    assert "purged" in sender.communicate(timeout=60)[0]
    assert postgres_rig.read(job.id) == []


def test_a_worker_that_starts_after_a_purge_cannot_make_the_table_again(settings):
    job = Job(settings)
    job.destination.purge()
    assert isinstance(job.replay(numbered(1)).error, RefusedError)
    assert query(settings, "SELECT 1 FROM pg_tables WHERE tablename LIKE 'job%'") == []


def test_pages_follow_time_order_without_gap_or_repeat_among_equal_times(settings):
    job = Job(settings)
    records = [r for name in "abc" for r in job.tag([line(ns=T0 + n % 3) for n in range(20)], key=name)]
    job.deliver(records)
    found, after = [], None
    while page := read_lines(settings, job.id, after, 7):
        assert len(page) <= 7
        found, after = found + page, key(page[-1])
    assert found == sorted(records, key=key)


def test_a_page_is_bounded_in_bytes_but_never_empty_before_the_end(settings, monkeypatch):
    monkeypatch.setattr(reading, "PAGE_BYTES", 2500)
    job = Job(settings)
    job.replay([line("x" * size, ns=T0 + n) for n, size in enumerate([1000, 1000, 1000, 9000, 10])])
    first = read_lines(settings, job.id, None, 100)
    assert len(first) == 3
    assert [len(r.message) for r in read_lines(settings, job.id, key(first[-1]), 100)] == [9000]


def test_a_job_without_a_table_has_no_lines(settings):
    assert read_lines(settings, Job(settings).id, None, 10) == []


def test_sql_can_look_inside_fields_that_held_nul(settings):
    job = Job(settings)
    job.replay([line(facets={"a": "\0", "status": 503})])
    table = "hydrated.job_" + job.id.replace("-", "")
    assert query(settings, f"SELECT facets->>'a', facets->>'status' FROM {table}") == [("\ufffd", "503")]


def test_the_cap_covers_all_jobs_spares_a_resent_batch_and_is_freed_by_a_purge(settings):
    capped = replace(settings, max_bytes=700_000)
    first, second = Job(capped), Job(capped)
    batch = first.tag(numbered(2500))
    assert counts(first.deliver(batch)) == (2500, 0, 0)
    outcome = second.replay(numbered(2500))
    assert (type(outcome.error), counts(outcome)) == (RefusedError, (0, 0, 2500))
    assert "max_bytes = 700000" in str(outcome.error)
    assert counts(first.deliver(batch)) == (2500, 0, 0)
    first.destination.purge()
    assert counts(second.deliver(outcome.unsent)) == (2500, 0, 0)


def test_removed_lines_make_room_for_those_that_replace_them(settings):
    job = Job(replace(settings, max_bytes=1_500_000))

    def deliver(key):
        records = job.tag(numbered(4000), key=key)
        assert [job.deliver(records[at : at + 500]).error for at in range(0, 4000, 500)] == [None] * 8
        return records[0].origin

    first = deliver("first")
    # It lies in the table's last page, so the file cannot simply be cut short.
    job.deliver(job.tag([line("kept")], key="kept"))
    with contextlib.closing(psycopg2.connect(settings.url)) as older:
        older.cursor().execute("SELECT txid_current()")
        for step, _ in enumerate(job.destination.remove({first})):
            if step == 2:
                older.rollback()
    second = deliver("second")
    ((full,),) = query(settings, "SELECT bytes FROM hydrated.sizes")
    list(job.destination.remove({second, job.tag([line()], key="kept")[0].origin}))
    assert query(settings, "SELECT bytes FROM hydrated.sizes")[0][0] < full / 2


def test_the_words_of_postgres_are_kept_apart_since_they_can_quote_a_line(settings):
    job = Job(settings)
    job.destination.prepare()
    query(settings, f"ALTER TABLE hydrated.job_{job.id.replace('-', '')} ADD CHECK (message::integer > 0)")
    text, words = job.replay([line("card 4111")]).error.reason
    assert (text, "card 4111" in words) == ("destination backend answered 22P02", True)


def test_a_role_needs_no_right_beyond_a_schema_that_it_owns(settings):
    role = "writer_" + Job(settings).id[:8]
    query(settings, f"CREATE ROLE {role} LOGIN PASSWORD 'pw'")
    limited = replace(settings, url=f"postgresql://{role}:pw@{settings.url.partition('@')[2]}")
    error = Job(limited).replay(numbered(1)).error
    assert isinstance(error, RefusedError)
    assert "permission denied" in str(error)
    query(settings, f"CREATE SCHEMA hydrated AUTHORIZATION {role}")
    assert counts(Job(limited).replay(numbered(1))) == (1, 0, 0)


def test_an_outage_is_temporary_and_a_restart_goes_unnoticed(settings, postgres):
    job = Job(settings)
    sender, records = Sender(job.destination, None, patience=0), job.tag(numbered(2))
    sender.deliver(records[:1], threading.Event())
    postgres.stop()
    postgres.start()
    assert len(read_lines(settings, job.id, None, 10)) == 1
    postgres.stop()
    assert isinstance(sender.deliver(records[1:], threading.Event()).error, BusyError)
    with pytest.raises(UnavailableError, match="Postgres is unreachable"):
        read_lines(settings, job.id, None, 10)
    postgres.start()
    assert counts(sender.deliver(records[1:], threading.Event())) == (1, 0, 0)
