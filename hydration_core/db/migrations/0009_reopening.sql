-- The job was retried while a worker held the part. These steps of the retry are taken when the part is given back.
ALTER TABLE parts ADD reopening text[];
