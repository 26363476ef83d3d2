-- What was remembered of objects' starts lacks this, so they are checked again.
DELETE FROM object_starts;
ALTER TABLE object_starts ADD earliest_ms bigint;
ALTER TABLE objects ADD earliest_ms bigint;
