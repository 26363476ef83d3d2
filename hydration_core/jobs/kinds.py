"""The kinds of job. The commands import this, so it imports nothing."""

DEFAULT_KIND = "replay"
INDEX_KIND = "index"
KINDS = (DEFAULT_KIND, INDEX_KIND)
