"""A loopback TCP proxy whose connections can be cut, and that can refuse new ones for a while."""

import socket
import threading
from contextlib import contextmanager, suppress

from underwriting.embedded.ports import HOST, free_port


class Proxy:
    def __init__(self, target_port):
        self.port = free_port()
        self.refused = 0
        self._target_port = int(target_port)
        self._refusing = False
        self._open = set()
        self._lock = threading.Lock()

    def __enter__(self):
        self._listener = socket.create_server((HOST, self.port), backlog=256)
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()

    def cut(self):
        """Drops every connection, and says how many there were."""
        with self._lock:
            pairs, self._open = self._open, set()
        for pair in pairs:
            _hang_up(*pair)
        return len(pairs)

    def go_down(self):
        self._refusing = True
        return self.cut()

    def come_up(self):
        self._refusing = False

    @contextmanager
    def down(self):
        self.go_down()
        try:
            yield
        finally:
            self.come_up()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        address = (HOST, self._target_port)
        with suppress(OSError), client, socket.create_connection(address) as server:
            with self._lock:
                if self._refusing:
                    self.refused += 1
                    return
                self._open.add((client, server))
            replies = threading.Thread(target=_relay, args=(server, client), daemon=True)
            replies.start()
            _relay(client, server)
            replies.join()
            with self._lock:
                self._open.discard((client, server))


def _relay(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    _hang_up(source, sink)


def _hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
