"""Rocks with their poses and true measures."""
