"""The front door: the command line, and the same commands in Python."""
