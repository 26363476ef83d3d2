ALTER TABLE hydration_jobs
    -- How many rows the job has in `counts`, and the bytes of their values.
    ADD count_rows bigint NOT NULL DEFAULT 0,
    ADD count_bytes bigint NOT NULL DEFAULT 0,
    -- From then on, nothing is added to them.
    ADD counts_purged_at timestamptz;
CREATE INDEX jobs_with_counts_to_expire ON hydration_jobs (expires_at)
WHERE count_rows > 0 AND expires_at IS NOT NULL;

-- What `countBy` has counted.
CREATE TABLE counts (
    job_id uuid NOT NULL,
    -- A hash of the values, which can be too long for an index.
    values_id bigint NOT NULL,
    start_ms bigint NOT NULL,
    -- A JSON array, as text: a value may hold a NUL, which jsonb refuses.
    field_values text NOT NULL,
    lines bigint NOT NULL,
    PRIMARY KEY (job_id, values_id, start_ms)
) WITH (fillfactor = 70);

-- What each object has added to `counts`, compressed. An object with no match has no row.
CREATE TABLE count_shares (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    number integer NOT NULL,
    share bytea NOT NULL,
    PRIMARY KEY (job_id, hour, number)
);
