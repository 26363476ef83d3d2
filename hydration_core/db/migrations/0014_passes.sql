ALTER TABLE hydration_jobs RENAME needs_second_pass TO needs_another_pass;
ALTER TABLE hydration_jobs
    -- Those that listings have made after their first. Counted anew after a resume, a retry or a refresh,
    -- and for the first closing listing that is not for the changed.
    ADD further_passes integer NOT NULL DEFAULT 0,
    -- The newest changes to folders that its listings have seen. storage/folder/changes.py has the form.
    ADD last_changes jsonb NOT NULL DEFAULT '{}';

-- Since its present version was listed.
ALTER TABLE objects ADD has_moved boolean NOT NULL DEFAULT false;
UPDATE objects SET has_moved = true WHERE first_key IS NOT NULL;
