-- What was remembered of objects' starts lacks this, and a sample of small objects. So they are checked again.
DELETE FROM object_starts;
ALTER TABLE object_starts ADD states_its_end boolean NOT NULL DEFAULT false;
