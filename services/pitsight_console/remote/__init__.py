"""The commands, run on a server. They need only the base install."""

from pitsight_console.remote.server import Server

__all__ = ["Server"]
