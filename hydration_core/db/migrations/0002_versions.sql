-- A role checks the schema only when it starts, and those of schema 1 ignore what they do not know: such an API
-- would take a limited token for a full one. All that they do starts at one of these tables, so now it fails.
ALTER TABLE jobs RENAME TO hydration_jobs;
ALTER TABLE tokens RENAME TO api_tokens;

-- A job's is the newest reader that has worked on it, and an object's is the one that its cursor counts by.
ALTER TABLE hydration_jobs ADD reader_version integer NOT NULL DEFAULT 1;
ALTER TABLE hydration_jobs ALTER reader_version DROP DEFAULT;
ALTER TABLE objects ADD reader_version integer NOT NULL DEFAULT 1;
ALTER TABLE objects ALTER reader_version DROP DEFAULT;
-- 0 is for an object that gave no record, and so has no lines to remove. An earlier claim may have sent some
-- unsaved, but parts are also claimed again just to look at their cold objects.
UPDATE objects SET reader_version = 0 FROM parts, hydration_jobs AS job
WHERE (parts.job_id, parts.hour) = (objects.job_id, objects.hour) AND parts.objects @> objects.number
    AND job.id = parts.job_id AND objects.state IN ('failed', 'cold', 'restoring') AND cursor = 0 AND ahead = '[]'
    AND objects.read_bytes = 0
    AND (epoch = 1 OR (objects.state <> 'failed' AND expired_leases = 0 AND parts.retries = 0));
-- How often the object was started over. Each time, its lines get new ids.
ALTER TABLE objects ADD restarts integer NOT NULL DEFAULT 0;
-- NULL in the rows of schema 1, for which the job's created_at stands in.
ALTER TABLE objects ADD modified_ms bigint;

ALTER TABLE hydration_jobs ADD undated_lines_outside bigint NOT NULL DEFAULT 0;
ALTER TABLE parts ADD undated_lines_outside bigint NOT NULL DEFAULT 0;

-- A backend's own words can quote a line, so each gets a column apart from our text.
ALTER TABLE hydration_jobs ADD error_words text, ADD rejection_words text, ADD purge_error_words text;
ALTER TABLE parts ADD error_words text, ADD waiting_for_words text;

-- Schema 1 kept them at the end of the text: after an HTTP status, Postgres's code, or one of two phrases.
CREATE FUNCTION split_backend_words(stored text, OUT ours text, OUT words text) LANGUAGE sql AS $$
    SELECT coalesce(left(stored, -length(found) - 2), stored), found
    FROM substring(
        substring(stored FROM 'destination .*'),
        ' (?:answered [0-9]{3}|answered [0-9A-Z]{5}|is unavailable|refused the connection): (.*)'
    ) AS found
$$;
UPDATE hydration_jobs SET (error, error_words) = (SELECT * FROM split_backend_words(error)),
    (rejection, rejection_words) = (SELECT * FROM split_backend_words(rejection)),
    (purge_error, purge_error_words) = (SELECT * FROM split_backend_words(purge_error))
WHERE coalesce(error, rejection, purge_error) IS NOT NULL;
UPDATE parts SET (error, error_words) = (SELECT * FROM split_backend_words(error)),
    (waiting_for, waiting_for_words) = (SELECT * FROM split_backend_words(waiting_for))
WHERE coalesce(error, waiting_for) IS NOT NULL;
DROP FUNCTION split_backend_words;
