-- NULL is no limit, so the tokens that exist keep their rights.
ALTER TABLE api_tokens ADD archives text[], ADD destinations text[], ADD expires_at timestamptz,
    -- Unlike a name, it is never used again.
    ADD number bigint GENERATED ALWAYS AS IDENTITY;

ALTER TABLE hydration_jobs ADD purged_by text,
    -- The number of the limited token that the key belongs to. All other tokens share 0.
    ADD idempotency_owner bigint NOT NULL DEFAULT 0,
    DROP CONSTRAINT jobs_idempotency_key_key,
    ADD UNIQUE (idempotency_key, idempotency_owner);
CREATE INDEX jobs_by_archive ON hydration_jobs (archive_name);

CREATE TABLE audit_log (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT date_trunc('milliseconds', now()),
    token text NOT NULL,
    call text NOT NULL,
    archive text,
    job_id uuid,
    start_ms bigint,
    end_ms bigint,
    -- JSON, as text: a filter may hold a NUL, which jsonb refuses.
    filters text,
    destination text,
    -- The answer's HTTP status. NULL until there is one.
    status integer
);
CREATE INDEX audit_log_by_time ON audit_log (at, number);
