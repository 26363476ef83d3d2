"""Files of rows with a schema, each given as JSON lines."""
