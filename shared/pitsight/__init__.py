"""Pitsight's shared core, and all that a vehicle needs."""
