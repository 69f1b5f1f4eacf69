"""What runs on a vehicle. It needs only the base install."""
