"""`hydration doctor`: the checks, the order in which they run, and the liveness probe."""
