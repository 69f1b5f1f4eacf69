"""Training and scoring the networks that read a rock's shape."""
