"""A user's own terrain, machines, sensor and scans.

Their files are read where the command runs, and become plain arrays, which are all that a server sees.
"""
