"""The clouds that are only read: Google Cloud Storage and Azure Blob Storage."""
