"""Every statement of the postgres destination. `{table}` is the job's table, and `%(table)s` its name.

Each is sent whole and commits by itself, so only a COPY can be left open by a sender that freezes.
"""

SCHEMA = "hydrated"

# Makes the schema, under a lock that lasts until the statement that it starts has ended.
_WITH_SCHEMA = """
    PERFORM pg_advisory_xact_lock(hashtext('hydrated'));
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'hydrated') THEN
        CREATE SCHEMA hydrated;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'hydrated' AND tablename = 'sizes') THEN
        CREATE TABLE hydrated.sizes (name text PRIMARY KEY, bytes bigint NOT NULL DEFAULT 0);
        CREATE TABLE hydrated.purged (name text PRIMARY KEY);
    END IF;
"""

# Whether the job has a table.
EXISTS = "SELECT to_regclass(%(table)s) IS NOT NULL"

# Makes the job's table, unless it was purged. The key is both the stable id and the paging order.
CREATE = f"""
DO $$ BEGIN
    {_WITH_SCHEMA}
    IF NOT EXISTS (SELECT FROM hydrated.purged WHERE name = %(table)s) THEN
        CREATE TABLE IF NOT EXISTS {{table}} (
            time_ns bigint NOT NULL,
            origin uuid NOT NULL,
            position bigint NOT NULL,
            size integer NOT NULL,
            message text NOT NULL,
            labels json NOT NULL,
            facets json NOT NULL,
            PRIMARY KEY (time_ns, origin, position)
        );
        INSERT INTO hydrated.sizes (name) VALUES (%(table)s) ON CONFLICT DO NOTHING;
    END IF;
END $$
"""

# Drops the job's table, and remembers that, so that a late worker cannot make it again.
DROP = f"""
DO $$ BEGIN
    {_WITH_SCHEMA}
    DROP TABLE IF EXISTS {{table}};
    DELETE FROM hydrated.sizes WHERE name = %(table)s;
    INSERT INTO hydrated.purged VALUES (%(table)s) ON CONFLICT DO NOTHING;
END $$
"""

# Loads a batch that is new, as nearly all are.
COPY = "COPY {table} FROM STDIN (FORMAT binary)"

# Loads a batch of which some lines are there already.
INSERT_MISSING = """
INSERT INTO {table}
SELECT * FROM unnest(
    %(times)s::bigint[], %(origins)s::uuid[], %(positions)s::bigint[], %(sizes)s::integer[],
    %(messages)s::text[], %(labels)s::json[], %(facets)s::json[]
)
ON CONFLICT DO NOTHING
"""

# How many lines of a batch are there already.
COUNT_PRESENT = """
SELECT count(*)
FROM unnest(%(times)s::bigint[], %(origins)s::uuid[], %(positions)s::bigint[])
    AS batch (time_ns, origin, position)
JOIN {table} USING (time_ns, origin, position)
"""

# The size of all jobs' tables, as last noted: asking the disk about thousands of tables takes too long.
TOTAL_BYTES = "SELECT coalesce(sum(bytes), 0) FROM hydrated.sizes"

# Notes the size of the job's table, index included.
NOTE_SIZE = """
UPDATE hydrated.sizes SET bytes = coalesce(pg_total_relation_size(to_regclass(name)), 0)
WHERE name = %(table)s
"""

# Ends our own sessions that hold the job's table while they wait for their client.
# statement_timeout cannot: Postgres does not cancel a COPY that is waiting for data.
EVICT_FROZEN = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = %(application)s AND usename = current_user AND datname = current_database()
    AND wait_event_type = 'Client' AND xact_start < now() - %(stuck_for)s::interval
    AND pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass(%(table)s) AND granted)
"""

# A page in key order or its reverse, which ends with the line that reaches the limit on bytes.
PAGE = """
SELECT time_ns, origin, position, size, message, labels::text, facets::text
FROM (
    SELECT *, sum(size) OVER (ORDER BY %(order)s ROWS UNBOUNDED PRECEDING) - size AS before
    FROM {table}
    WHERE (time_ns, origin, position) %(beyond)s (%(time_ns)s, %(origin)s::uuid, %(position)s)
    ORDER BY %(order)s
    LIMIT %(count)s
) AS page
WHERE before < %(bytes)s
ORDER BY %(order)s
"""

# As PAGE, of the lines that pass `test`. It looks through about `searched_bytes` at most: the line that reaches
# those ends the page, whether or not it passes, so that the next page can start from it.
# The table may have no statistics yet, and the planner would then sort all of it for each page.
NARROWED_PAGE = """
SET LOCAL enable_sort = off; SET LOCAL jit = off;
SELECT time_ns, origin, position, size, message, labels::text, facets::text
FROM (
    SELECT *, sum(size) OVER (ORDER BY %(order)s ROWS UNBOUNDED PRECEDING) - size AS before
    FROM (
        SELECT *, sum(size) OVER (ORDER BY %(order)s ROWS UNBOUNDED PRECEDING) AS searched
        FROM {table}
        WHERE (time_ns, origin, position) %(beyond)s (%(time_ns)s, %(origin)s::uuid, %(position)s)
    ) AS line
    WHERE searched >= %(searched_bytes)s OR %(test)s
    ORDER BY %(order)s
    LIMIT %(count)s
) AS page
WHERE before < %(bytes)s AND searched - size < %(searched_bytes)s
ORDER BY %(order)s
"""

# How many pages the job's table has on disk: 0 if there is no table.
PAGES = (
    "SELECT coalesce(pg_relation_size(to_regclass(%(table)s)), 0) / current_setting('block_size')::integer"
)

_IN_PAGES = "line.ctid >= %(from_row)s::tid AND line.ctid < %(to_row)s::tid"

# How many lines of each origin in some pages lie in some spans.
COUNT_IN_SPANS = f"""
SELECT replace(line.origin::text, '-', ''), count(*) FROM {{table}} AS line
JOIN unnest(%(origin)s::uuid[], %(first)s::bigint[], %(end)s::bigint[]) AS span (origin, low, high)
    ON line.origin = span.origin AND position >= low AND position < high
WHERE {_IN_PAGES}
GROUP BY line.origin
"""

# Deletes some objects' lines from some pages.
DELETE_ORIGINS = f"""
WITH deleted AS (
    DELETE FROM {{table}} AS line WHERE {_IN_PAGES} AND origin = ANY(%(origins)s::uuid[]) RETURNING 1
)
SELECT count(*) FROM deleted
"""

# A transaction id above those of all that have committed, in the 32 bits that pg_stat_activity shows.
NEW_TRANSACTION_ID = "SELECT mod(txid_current(), 4294967296)"

# Whether a session may still see rows that were deleted before a transaction id.
ANY_OLDER_TRANSACTION = """
SELECT count(*) > 0 FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
    AND greatest(age(backend_xmin), age(backend_xid)) > age(%(id)s::text::xid)
"""

# Frees deleted rows' space for new ones. VACUUM FULL would move rows under another part's page-by-page steps.
VACUUM = "VACUUM (INDEX_CLEANUP ON) {table}"
