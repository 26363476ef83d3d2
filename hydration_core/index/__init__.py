"""The index: each object's times and words, by which a job leaves unread what cannot match."""
