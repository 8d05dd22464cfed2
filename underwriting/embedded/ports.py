"""Loopback ports."""

import secrets
import socket

HOST = "127.0.0.1"
# Below the range that the kernel gives to outgoing connections, one of which could otherwise
# take a stopped server's port before it starts again.
PORTS = range(15_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port(preferred: int | None = None) -> int:
    port = preferred or secrets.choice(PORTS)
    while not is_free(port):
        port = secrets.choice(PORTS)
    return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
