CREATE TABLE jobs (
    id uuid PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    -- JSON, as text: a filter may hold a NUL, which jsonb refuses.
    spec text NOT NULL,
    plan text,
    start_ms bigint NOT NULL,
    end_ms bigint NOT NULL,
    max_scan_bytes bigint,
    max_lines bigint,
    restore_cold boolean NOT NULL,
    idempotency_key text UNIQUE,
    request_hash text,

    status text NOT NULL DEFAULT 'INIT'
        CHECK (status IN ('INIT', 'HYDRATING', 'PAUSED', 'DONE', 'FAILED', 'CANCELED')),
    error text,
    rejection text,
    not_before timestamptz NOT NULL DEFAULT '-infinity',
    submitted_by text NOT NULL,
    paused_by text,
    canceled_by text,

    total_hours integer NOT NULL,
    listed_hours integer NOT NULL DEFAULT 0,
    completed_hours integer NOT NULL DEFAULT 0,
    empty_hours integer NOT NULL DEFAULT 0,
    total_objects bigint NOT NULL DEFAULT 0,
    total_bytes bigint NOT NULL DEFAULT 0,
    expired_leases bigint NOT NULL DEFAULT 0,
    -- The sums of the same columns of its parts.
    total_lines bigint NOT NULL DEFAULT 0,
    filtered_lines bigint NOT NULL DEFAULT 0,
    delivered_lines bigint NOT NULL DEFAULT 0,
    rejected_lines bigint NOT NULL DEFAULT 0,
    undated_lines bigint NOT NULL DEFAULT 0,
    read_bytes bigint NOT NULL DEFAULT 0,
    failed_objects bigint NOT NULL DEFAULT 0,
    cold_objects bigint NOT NULL DEFAULT 0,
    retries bigint NOT NULL DEFAULT 0,

    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    retried_at timestamptz,
    ended_at timestamptz,
    expires_at timestamptz,
    purge_due_at timestamptz,
    purge_started_at timestamptz,
    purged_at timestamptz,
    purge_error text,
    notify_due_at timestamptz,
    notify_attempts integer NOT NULL DEFAULT 0
);
CREATE INDEX jobs_open ON jobs (number) WHERE status IN ('INIT', 'HYDRATING', 'PAUSED');
CREATE INDEX jobs_to_purge ON jobs (purge_due_at) WHERE purge_due_at IS NOT NULL;
CREATE INDEX jobs_to_notify ON jobs (notify_due_at) WHERE notify_due_at IS NOT NULL;

-- Part 0 of each hour is written at submit. It lists the hour, and adds the further parts.
-- Neither this table nor the next has a foreign key: checking one per row would double the time of a long submit.
CREATE TABLE parts (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    part integer NOT NULL DEFAULT 0,
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'running', 'finished')),
    -- The numbers of its objects. NULL until the hour is listed.
    objects int4range,
    empty boolean NOT NULL DEFAULT false,
    -- Set on the part that made its job fail.
    error text,

    epoch integer NOT NULL DEFAULT 0,
    lease_until timestamptz,
    offered_at timestamptz,
    not_before timestamptz NOT NULL DEFAULT now(),

    -- Progress resets these.
    deaths integer NOT NULL DEFAULT 0,
    setbacks integer NOT NULL DEFAULT 0,
    stuck_since timestamptz,
    cold boolean NOT NULL DEFAULT false,
    waiting_for text,

    total_lines bigint NOT NULL DEFAULT 0,
    filtered_lines bigint NOT NULL DEFAULT 0,
    delivered_lines bigint NOT NULL DEFAULT 0,
    rejected_lines bigint NOT NULL DEFAULT 0,
    undated_lines bigint NOT NULL DEFAULT 0,
    read_bytes bigint NOT NULL DEFAULT 0,
    failed_objects bigint NOT NULL DEFAULT 0,
    cold_objects bigint NOT NULL DEFAULT 0,
    retries bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, hour, part)
);
CREATE INDEX parts_open ON parts (job_id, hour, part) WHERE state <> 'finished';
CREATE INDEX parts_running ON parts (job_id) WHERE state = 'running';
CREATE INDEX parts_offered ON parts (job_id) WHERE offered_at IS NOT NULL;
CREATE INDEX parts_held_up ON parts (job_id, cold) WHERE waiting_for IS NOT NULL;

CREATE TABLE objects (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    number integer NOT NULL,
    key text NOT NULL,
    etag text NOT NULL,
    size bigint NOT NULL,
    period_start_ms bigint,
    period_end_ms bigint,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'read', 'failed', 'cold', 'restoring')),
    error text,
    -- Every record before the cursor is settled, and so is each [from, to) in `ahead`.
    cursor bigint NOT NULL DEFAULT 0,
    ahead jsonb NOT NULL DEFAULT '[]',
    read_bytes bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, hour, number)
);
CREATE INDEX objects_unread ON objects (job_id, hour, number) WHERE state IN ('failed', 'cold');

CREATE TABLE tokens (
    hash text PRIMARY KEY,
    name text NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE UNIQUE INDEX tokens_live ON tokens (name) WHERE revoked_at IS NULL;
