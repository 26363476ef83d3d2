"""Bytes to records. What a record means is said here, and only here.

Patterns repeat possessively, to take linear time and no memory. A group that does ends in `|(?!)`, a branch that
always fails: without it, Python before 3.11.5 keeps the part of a last round that matched.
"""

# Raise it whenever an object's bytes could give other records, or the same ones at other positions or of
# other sizes. A job stores it, since its cursors and the names of its exported files rest on those.
READER_VERSION = 2
