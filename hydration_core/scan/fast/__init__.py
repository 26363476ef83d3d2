"""Every shortcut. Each rests on what shapes and operations declare, and none changes a result.

With HYDRATION_SHORTCUTS=off, nothing here runs.
"""
