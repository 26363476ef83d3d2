-- One part of each job, with the hour -1, lists the archive, checks the neighbours and waits for late uploads.
ALTER TABLE hydration_jobs DROP plan,
    -- What DONE covers.
    ADD complete_until_ms bigint,
    -- How to go on with the listing that is under way, as JSON, and when the last one ended.
    ADD listing text,
    ADD listed_at timestamptz,
    -- What is left of that listing holds only objects to check, so it waits for the reads.
    ADD listing_waits boolean NOT NULL DEFAULT false,
    -- The present or next listing also takes the objects that have changed.
    ADD is_mending boolean NOT NULL DEFAULT false,
    -- One more listing is owed at the end, for the objects that are 'new', or for those and the 'changed'.
    ADD closing text CHECK (closing IN ('new', 'changed')),
    -- Each listing and each finished part adds one. The checked objects were last weighed at the second number.
    ADD evidence bigint NOT NULL DEFAULT 0,
    ADD evidence_weighed bigint NOT NULL DEFAULT 0,
    ADD checked_objects bigint NOT NULL DEFAULT 0,
    ADD unchecked_objects bigint NOT NULL DEFAULT 0,
    ADD late_objects bigint NOT NULL DEFAULT 0,
    ADD repeated_lines bigint NOT NULL DEFAULT 0;
ALTER TABLE parts ADD repeated_lines bigint NOT NULL DEFAULT 0,
    -- The last checkpoint of its present lease that stored a consumer's state.
    ADD state_sequence bigint NOT NULL DEFAULT 0,
    -- The part of hour -1 has nothing to do until others finish, or until `not_before`.
    ADD parked boolean NOT NULL DEFAULT false;

ALTER TABLE objects ADD why text NOT NULL DEFAULT 'KEY',
    -- A hash of the job's id and the object's root.
    ADD root bigint,
    ADD inode text,
    -- Set once its file has moved: the key under which it was listed.
    ADD first_key text,
    -- Another object's file has moved to its key.
    ADD is_displaced boolean NOT NULL DEFAULT false,
    ADD fingerprint bigint,
    -- What its whole read showed of its dated records.
    ADD first_ms bigint,
    ADD last_ms bigint,
    -- Its share of its part's counters. NULL in the rows of schema 1, which stored only the sums.
    ADD filtered_lines bigint,
    ADD undated_lines bigint NOT NULL DEFAULT 0,
    ADD undated_lines_outside bigint NOT NULL DEFAULT 0,
    -- Set once the object has changed: the version that its cursor and its counters are still those of.
    ADD replaced_etag text;
ALTER TABLE objects ALTER filtered_lines SET DEFAULT 0, ALTER why DROP DEFAULT;
UPDATE objects SET why = 'NO_DATE' WHERE period_start_ms IS NULL;

-- None of these indexes starts with job_id. A job's rows are newer than the planner's statistics, so it would
-- take any index that does for as good as the right one.
CREATE FUNCTION key_id(job uuid, key text) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$ SELECT md5(job || key)::uuid $$;
CREATE INDEX objects_by_key ON objects (key_id(job_id, key));
CREATE INDEX objects_by_inode ON objects (key_id(job_id, inode)) WHERE inode IS NOT NULL;
CREATE INDEX objects_by_start ON objects (root, first_ms) WHERE first_ms IS NOT NULL;

-- The hours that have objects.
CREATE TABLE hours (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    objects integer NOT NULL,
    -- How many of those are in parts, and the stored bytes of the others.
    objects_in_parts integer NOT NULL DEFAULT 0,
    loose_bytes bigint NOT NULL DEFAULT 0,
    -- The last hour for which they may hold lines, or -1.
    covers_until integer NOT NULL,
    PRIMARY KEY (job_id, hour)
);

-- The objects outside the margin that a job checks.
CREATE TABLE candidates (
    id uuid PRIMARY KEY,
    job_id uuid NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    etag text NOT NULL,
    root bigint NOT NULL,
    -- All that the listing knew of it, as JSON.
    found text NOT NULL,
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'checked', 'unchecked')),
    first_ms bigint,
    error text,
    is_read boolean NOT NULL DEFAULT false
);
CREATE INDEX candidates_in_order ON candidates (job_id, number);
CREATE INDEX candidates_by_start ON candidates (root, first_ms) WHERE first_ms IS NOT NULL;

-- What checks and whole reads have shown, for all jobs. The id is a hash of all that the start depends on.
CREATE TABLE object_starts (id uuid PRIMARY KEY, first_ms bigint, has_undated boolean NOT NULL, last_ms bigint);

-- Lines of an object that was started over, to be removed once more: a frozen worker may still send some.
CREATE TABLE sweeps (job_id uuid, origin text, due_at timestamptz NOT NULL, PRIMARY KEY (job_id, origin));

-- The jobs of schema 1 keep the hours that they have listed. An unfinished one lists its range again, and adds
-- the keys that it does not have.
DELETE FROM objects USING parts
WHERE parts.objects IS NULL AND (parts.job_id, parts.hour) = (objects.job_id, objects.hour);
DELETE FROM parts WHERE objects IS NULL;
INSERT INTO hours (job_id, hour, objects, objects_in_parts, covers_until)
SELECT job_id, hour, coalesce(max(upper(objects)), 0), coalesce(max(upper(objects)), 0),
    CASE WHEN bool_or(empty) THEN -1 ELSE hour END
FROM parts GROUP BY job_id, hour;
ALTER TABLE parts DROP empty;
INSERT INTO parts (job_id, hour, state)
SELECT id, -1, CASE WHEN status = 'DONE' THEN 'finished' ELSE 'waiting' END FROM hydration_jobs;
UPDATE hydration_jobs SET
    complete_until_ms = least(end_ms, floor(extract(epoch FROM created_at) * 1000)),
    listed_at = CASE WHEN status = 'DONE' THEN created_at END,
    -- Links were followed wherever they led when these jobs were submitted.
    spec = CASE WHEN spec ~* '^\{"source":\{"storage_url":"s3://' THEN spec
        ELSE regexp_replace(
            regexp_replace(spec, '"settings":\{', '"settings":{"follow_links":true,'),
            '"follow_links":true,\}', '"follow_links":true}'
        ) END;
ALTER TABLE hydration_jobs ALTER complete_until_ms SET NOT NULL;
