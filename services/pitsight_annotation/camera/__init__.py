"""Boxes in pictures: from masks, and to and from other tools."""
