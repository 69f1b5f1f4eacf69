"""Worlds, sensors and ingest: everything that makes a recording."""
