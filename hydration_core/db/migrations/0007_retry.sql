ALTER TABLE hydration_jobs
    -- Whether a listing that mends also takes log files that have only grown. That of a retry does not.
    ADD rereads_grown_files boolean NOT NULL DEFAULT true,
    -- A worker lost its lease on a part with objects, and may have sent lines of them. The finder sends none.
    ADD has_lost_a_sender boolean NOT NULL DEFAULT false;
UPDATE hydration_jobs SET has_lost_a_sender = true WHERE expired_leases > 0;
