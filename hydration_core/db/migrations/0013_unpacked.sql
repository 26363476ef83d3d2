-- Of a compressed file that was read whole: its size and its fingerprint once it is decompressed.
ALTER TABLE objects ADD unpacked_size bigint, ADD unpacked_fingerprint bigint;
