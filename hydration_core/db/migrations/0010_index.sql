-- The objects that the index rules out are kept beside those that a check does.
ALTER TABLE candidates DROP CONSTRAINT candidates_state_check,
    ADD CHECK (state IN ('waiting', 'checked', 'unchecked', 'skipped')),
    -- It starts before the range, and the index shows that it lasts into it.
    ADD holds_lines boolean NOT NULL DEFAULT false;

ALTER TABLE hydration_jobs ADD skipped_objects bigint NOT NULL DEFAULT 0;
CREATE INDEX index_jobs ON hydration_jobs (archive_name, number) WHERE kind = 'index';
