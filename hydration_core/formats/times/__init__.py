"""Times as logs spell them, and which of a record's times is its own."""
