"""From recordings to datasets, and datasets in and out."""
