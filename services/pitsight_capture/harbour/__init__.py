"""The harbour: a route between shores, and the vessels, buoys and rocks along it."""
