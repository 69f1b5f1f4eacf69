"""GO or NO GO: whether a robot can drive on, from one picture."""
