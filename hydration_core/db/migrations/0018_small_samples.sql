-- What was remembered of small objects lacks a sample of their records, so all are checked again.
DELETE FROM object_starts;
