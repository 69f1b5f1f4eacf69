"""Ore blocks: from a picture to measures and new views."""
