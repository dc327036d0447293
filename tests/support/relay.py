"""TCP relays on loopback: one that cuts or stalls a connection part of the way, and a proxy."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """Once `limit` bytes of a connection have passed, it is cut, or with `stalls` left silent."""

    daemon_threads = True

    def __init__(self, target: int, limit: int | None = None, stalls: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), Passage)
        self.port = self.server_address[1]
        self.target = target
        self.limit = limit
        self.stalls = stalls
        self.passed: list[tuple[bool, bytes]] = []  # and whether it went from the client
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def choose(self, client: socket.socket) -> int:
        return self.target

    def forward(self, data: bytes, to: socket.socket, from_client: bool) -> None:
        to.sendall(data)

    def server_close(self) -> None:
        self.closing.set()
        self.shutdown()
        super().server_close()


class Proxy(Relay):
    """Answers CONNECT, always to loopback."""

    def __init__(self) -> None:
        super().__init__(0)
        self.url = f"http://127.0.0.1:{self.port}"
        self.targets: list[str] = []

    def choose(self, client: socket.socket) -> int:
        self.targets.append(target := client.recv(4096).decode().split()[1])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return int(target.rpartition(":")[2])


class Passage(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        relay, passed = self.server, 0
        port = relay.choose(self.request)
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
            other = {self.request: far, far: self.request}
            while relay.limit is None or passed < relay.limit:
                for ready in select.select(list(other), [], [])[0]:
                    if not (data := ready.recv(16384)):
                        return
                    relay.passed.append((ready is self.request, data))
                    relay.forward(data, other[ready], ready is self.request)
                    passed += len(data)
            if relay.stalls:
                relay.closing.wait()
