"""Learning GO and NO GO from many pictures of the one and few of the other."""
