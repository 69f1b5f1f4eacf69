"""GO and NO GO labels, from what happened to a robot."""
