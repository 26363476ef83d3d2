-- A listing under way keeps its state in another shape, so it starts again. It passes over what it has recorded.
UPDATE hydration_jobs SET listing = '{}' WHERE listing IS NOT NULL;
