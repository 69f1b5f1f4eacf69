"""Transforms and boxes. Metres and radians; x forward, y left, z up."""
