"""Recordings from outside: bags, a live rosbridge, and folders of scans."""
