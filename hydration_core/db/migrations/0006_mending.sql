ALTER TABLE objects
    -- Its share of its part's rejected lines. NULL where only the part's sum was stored.
    ADD rejected_lines bigint DEFAULT 0,
    -- A retry wants it sent again from its start, under the same ids.
    ADD is_to_resend boolean NOT NULL DEFAULT false,
    -- It failed for what it holds, so reading this version again cannot help.
    ADD is_damaged boolean NOT NULL DEFAULT false,
    -- What a tally found in the destination beyond what its checkpoints count.
    ADD uncounted_lines bigint NOT NULL DEFAULT 0;
UPDATE objects SET rejected_lines = NULL FROM parts
WHERE parts.rejected_lines > 0 AND (parts.job_id, parts.hour) = (objects.job_id, objects.hour)
    AND parts.objects @> objects.number AND (cursor > 0 OR ahead <> '[]');

-- The destination may hold lines of its unfinished objects that no checkpoint counts.
ALTER TABLE parts ADD is_in_doubt boolean NOT NULL DEFAULT false;
UPDATE parts SET is_in_doubt = true FROM hydration_jobs AS job
WHERE job.id = job_id AND status <> 'DONE' AND hour >= 0 AND epoch > 0
    AND (expired_leases > 0 OR state <> 'finished');

ALTER TABLE hydration_jobs ADD uncounted_lines bigint NOT NULL DEFAULT 0,
    ADD tally_due_at timestamptz,
    -- When a tally was first tried, since the job last ran.
    ADD tallied_at timestamptz,
    -- How far each counter has been lowered, in all. With these added, the metrics never go down.
    ADD taken_back_total_lines bigint NOT NULL DEFAULT 0,
    ADD taken_back_filtered_lines bigint NOT NULL DEFAULT 0,
    ADD taken_back_delivered_lines bigint NOT NULL DEFAULT 0,
    ADD taken_back_rejected_lines bigint NOT NULL DEFAULT 0,
    ADD taken_back_read_bytes bigint NOT NULL DEFAULT 0;
CREATE INDEX jobs_to_tally ON hydration_jobs (tally_due_at) WHERE tally_due_at IS NOT NULL;
