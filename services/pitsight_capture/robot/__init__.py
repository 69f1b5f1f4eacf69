"""Worlds in which a small robot drives, meets things, and records what it saw and how fast it went."""
