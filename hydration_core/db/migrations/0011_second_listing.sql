ALTER TABLE hydration_jobs DROP CONSTRAINT hydration_jobs_closing_check,
    -- 'missed' is between the other two. Of the changed objects, it takes those that have moved or are to be listed again.
    ADD CHECK (closing IN ('new', 'missed', 'changed')),
    -- The listing that is under way is of that kind.
    ADD mends_only_missed boolean NOT NULL DEFAULT false;

-- Its listing knew too little to tell whether it has only grown.
ALTER TABLE objects ADD is_to_list_again boolean NOT NULL DEFAULT false;
