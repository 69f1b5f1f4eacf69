"""Training and scoring camera models."""
