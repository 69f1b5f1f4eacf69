"""The job that makes a rock's mesh."""
