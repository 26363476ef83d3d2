ALTER TABLE objects
    -- Of a compressed file that was read whole: its size and its fingerprint once it is decompressed.
    ADD unpacked_size bigint,
    ADD unpacked_fingerprint bigint,
    -- Before its read had ended well, a file that the job did not have took its key.
    ADD is_overwritten boolean NOT NULL DEFAULT false;
