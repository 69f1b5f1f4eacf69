"""The open-pit mine: its ground, machines, clutter and traffic."""
