"""The kinds of job. The commands import this, so it imports nothing."""

DEFAULT_KIND = "replay"
KINDS = (DEFAULT_KIND, "index")
