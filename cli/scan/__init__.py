"""`hydration scan`: sharing out the objects, the processes that read them, and their output."""
