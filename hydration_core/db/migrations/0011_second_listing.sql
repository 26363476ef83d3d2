-- jobs/relisting.py says what the values of `closing` and `mends` mean.
ALTER TABLE hydration_jobs DROP CONSTRAINT hydration_jobs_closing_check,
    ADD CHECK (closing IN ('new', 'failed', 'changed')),
    ADD mends text CHECK (mends IN ('failed', 'moved', 'changed')),
    -- The listing that is under way starts over once it ends.
    ADD needs_second_pass boolean NOT NULL DEFAULT false,
    -- Since the submit, or the last retry or refresh.
    ADD listings_for_failed integer NOT NULL DEFAULT 0;
UPDATE hydration_jobs SET mends = 'changed' WHERE is_mending;
ALTER TABLE hydration_jobs DROP is_mending;

-- Its listing knew too little to tell whether it has only grown.
ALTER TABLE objects ADD is_to_list_again boolean NOT NULL DEFAULT false;
