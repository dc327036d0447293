"""TDS packets over a socket, and the TLS whose handshake travels inside them."""

import socket
import ssl
import struct
from contextlib import suppress

BATCH, RPC, REPLY, ATTENTION, BULK, LOGIN, PRELOGIN = 1, 3, 4, 6, 7, 16, 18
HEADER = struct.Struct(">BBHHBB")


class Channel:
    def __init__(self, peer: socket.socket) -> None:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.peer = peer
        self.packet_size = 4096
        self.tls: ssl.SSLObject | None = None
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    def from_socket(self, most: int) -> bytes:
        if data := self.peer.recv(most):
            return data
        raise EOFError

    def read_some(self, most: int) -> bytes:
        while self.tls:
            try:
                if data := self.tls.read(most):
                    return data
                raise EOFError
            except ssl.SSLWantReadError:
                self.incoming.write(self.from_socket(65536))
        return self.from_socket(most)

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            data += self.read_some(size - len(data))
        return data

    def receive(self) -> tuple[int, bytes]:
        parts = []
        while True:
            kind, status, size, *_ = HEADER.unpack(self.read(HEADER.size))
            if kind > PRELOGIN or not HEADER.size <= size <= self.packet_size:
                raise EOFError
            parts.append(self.read(size - HEADER.size))
            if status & 1:
                return kind, b"".join(parts)

    def send(self, message: bytes, kind: int = REPLY) -> None:
        room = self.packet_size - HEADER.size
        for number, at in enumerate(range(0, len(message), room), 1):
            part, last = message[at:at + room], at + room >= len(message)
            packet = HEADER.pack(kind, last, HEADER.size + len(part), 51, number % 256, 0) + part
            if self.tls:
                self.tls.write(packet)
                packet = self.outgoing.read()
            self.peer.sendall(packet)

    def start_bare_tls(self, context: ssl.SSLContext) -> None:
        """TDS 8 shakes hands before its first packet."""
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        while not self.tls:
            self.incoming.write(self.from_socket(65536))
            with suppress(ssl.SSLWantReadError):
                tls.do_handshake()
                self.tls = tls
            self.peer.sendall(self.outgoing.read())

    def start_tls(self, context: ssl.SSLContext) -> None:
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        while not self.tls:
            self.incoming.write(self.receive()[1])
            try:
                tls.do_handshake()
            except ssl.SSLWantReadError:
                self.send(self.outgoing.read(), PRELOGIN)
            else:
                self.send(self.outgoing.read(), PRELOGIN)
                self.tls = tls
