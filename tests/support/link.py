"""A vehicle's radio link: a TCP proxy on loopback that can be cut, stalled and slowed."""

import socket
import threading
import time
from contextlib import suppress


class Link:
    def __init__(self, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.bytes_per_s, self.carried, self.cut_after = None, 0, None
        self._sockets, self._is_cut, self._flowing = [], False, threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def stall(self):
        """Connections stay open, and nothing passes."""
        self._flowing.clear()

    def mend(self):
        self._is_cut, self.cut_after = False, None
        self._flowing.set()

    def close(self):
        self._sockets.append(self._listener)
        self.cut()
        self._flowing.set()
        for end in self._sockets:
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._is_cut:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 15):
                self._flowing.wait()
                time.sleep(len(data) / self.bytes_per_s if self.bytes_per_s else 0)
                target.sendall(data)
                self.carried += len(data)
                if self.cut_after and self.carried >= self.cut_after:
                    self.cut()
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
