-- The rows lack the new column's value, and a check makes each again.
DELETE FROM object_starts;
ALTER TABLE object_starts ADD open_until_ms bigint;
