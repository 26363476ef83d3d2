"""Files that hold other files, or rows."""
