ALTER TABLE hydration_jobs RENAME needs_second_pass TO needs_another_pass;
ALTER TABLE hydration_jobs
    -- Made or owed, since the job's first listing or its last for the changed.
    ADD passes integer NOT NULL DEFAULT 1,
    -- The newest changes to folders that its listings have seen. storage/folder/changes.py has the form.
    ADD last_changes jsonb NOT NULL DEFAULT '{}';
