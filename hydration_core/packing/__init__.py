"""What is wrapped around a log: compression, tar and zip. Reading and following a rotated file share it."""
