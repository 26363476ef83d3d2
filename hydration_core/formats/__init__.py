"""Bytes to records. What a record means is said here, and only here."""

# Raise it whenever an object's bytes could give other records, or the same ones at other positions or of
# other sizes. A job stores it, since its cursors and the names of its exported files rest on those.
READER_VERSION = 2
