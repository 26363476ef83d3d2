"""A folder, used as if it were a bucket."""
