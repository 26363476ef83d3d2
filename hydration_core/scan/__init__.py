"""Takes one object through formats and filters, from a cursor."""
