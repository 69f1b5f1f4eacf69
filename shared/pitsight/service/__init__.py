"""What every service process runs on. It needs the `service` extra."""
