"""The conversation with a client: login, requests, and the tokens that answer them."""

import socket
import socketserver
import ssl
import struct
import threading
from contextlib import suppress
from typing import Callable, Iterator

from tests.support.pki import Identity
from tests.support.tds import channel
from tests.support.tds.execute import Argument, Result, run_batch, run_bulk, run_procedure
from tests.support.tds.session import Session
from tests.support.tds.storage import Column, Instance
from tests.support.tds.types import INT, SqlError, unsupported
from tests.support.tds.wire import COLLATION, Reader, counted, little, write_type, write_value

ENCRYPT_OFF, ENCRYPT_ON, ENCRYPT_NOT_SUPPORTED = range(3)
RETURN_STATUS, COLUMNS, ERROR, LOGIN_ACK, ROW, ENVIRONMENT = 0x79, 0x81, 0xAA, 0xAD, 0xD1, 0xE3
DONE, DONE_PROCEDURE, DONE_IN_PROCEDURE = 0xFD, 0xFE, 0xFF
MORE, FAILED, COUNTED, CANCELLED = 1, 2, 16, 32
TLS_HANDSHAKE, READ_ONLY_INTENT, MOST_ENCRYPTED_PACKET = b"\x16", 0x20, 16383
VERSION = bytes([13, 0, 0x19, 0x13])
SSPI = 0xED


def token(kind: int, body: bytes) -> bytes:
    return bytes([kind]) + little(len(body), 2) + body


def done(kind: int, status: int, count: int | None = None) -> bytes:
    return struct.pack("<BHHQ", kind, status | COUNTED * (count is not None), 0, count or 0)


def refusal(error: SqlError, kind: int = DONE) -> bytes:
    return token(ERROR, little(error.number, 4) + bytes([1, 16]) + counted(error.message, 2)
                 + counted("stand-in") + counted("") + little(1, 4)) + done(kind, FAILED)


def routing(host: str, port: int) -> bytes:
    address = b"\0" + little(port, 2) + counted(host, 2)
    return token(ENVIRONMENT, b"\x14" + little(len(address), 2) + address + little(0, 2))


def result_set(result: Result, text_size: int) -> Iterator[bytes]:
    types = [INT if column.type.name == "null" else column.type for column in result.columns]
    yield bytes([COLUMNS]) + little(len(types), 2)
    for type, column in zip(types, result.columns):
        yield (little(80 * (type.name == "timestamp"), 4) + little(column.nullable, 2)
               + write_type(type) + counted(column.name))
    for row in result.rows:
        yield bytes([ROW])
        yield from (write_value(type, value, text_size) for type, value in zip(types, row))


class Conversation(socketserver.BaseRequestHandler):
    server: "Server"

    def handle(self) -> None:
        self.channel = channel.Channel(self.request)
        with suppress(EOFError, OSError):
            try:
                self.session = self.log_in(self.negotiate())
            except SqlError as error:
                self.channel.send(refusal(error))
                return
            try:
                while not self.server.route:
                    self.channel.send(b"".join(self.answer(*self.channel.receive())))
            finally:
                with self.server.instance.turn:
                    self.session.end_transaction(keep=False)

    def negotiate(self) -> bytes:
        """Returns the login, which is all that TLS covers unless the client asks for more."""
        context, strict = self.server.context, self.server.strict
        if strict != (self.request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE):
            raise EOFError
        if context and strict:
            self.channel.start_bare_tls(context)
        kind, options = self.channel.receive()
        if kind != channel.PRELOGIN:
            raise EOFError
        at = 0
        while options[at] != 1:
            at += 5
        wish = options[int.from_bytes(options[at + 1:at + 3], "big")]
        mode = wish if context and not strict and wish <= ENCRYPT_ON else ENCRYPT_NOT_SUPPORTED
        self.channel.send(struct.pack(">BHHBHHB", 0, 11, 6, 1, 17, 1, 0xFF)
                          + VERSION + bytes([0, 0, mode]))
        if context and mode != ENCRYPT_NOT_SUPPORTED:
            self.channel.start_tls(context)
        login = self.channel.receive()[1]
        if mode == ENCRYPT_OFF:
            self.channel.tls = None
        return login

    def log_in(self, login: bytes) -> Session:
        def field(at: int) -> bytes:
            start, characters = struct.unpack_from("<HH", login, at)
            return login[start:start + 2 * characters]
        user, self.program, host, name = (field(at).decode("utf-16-le") for at in (40, 48, 52, 68))
        password = bytes(((b ^ 0xA5) << 4 | (b ^ 0xA5) >> 4) & 0xFF for b in field(44))
        instance = self.server.instance
        self.server.logins.append((user, password.decode("utf-16-le"), bool(self.channel.tls)))
        if self.server.name and host != self.server.name:
            raise SqlError(40532, f'Cannot open server "{host}" requested by the login.')
        if self.server.secondary and not login[26] & READ_ONLY_INTENT:
            raise SqlError(978, "The database is accessible only with read-only intent.")
        start, length = struct.unpack_from("<HH", login, 78)
        proof = b""
        if length and self.server.accept_ticket:
            user, answer = self.server.accept_ticket(login[start:start + length])
            proof = token(SSPI, answer)
        elif instance.passwords.get(user) != password.decode("utf-16-le"):
            raise SqlError(18456, f"Login failed for user '{user}'.")
        database = instance.databases.get(name.lower() or "master")
        if not database or user not in database.users:
            raise SqlError(4060, f'Cannot open database "{name}" requested by the login.')
        size = min(max(struct.unpack_from("<I", login, 8)[0], 512), 32767)
        if self.channel.tls and size > MOST_ENCRYPTED_PACKET:
            raise unsupported(f"encrypted packets of {size} bytes")
        self.channel.send(
            proof + token(ENVIRONMENT, b"\1" + counted(database.name) + counted("master"))
            + token(ENVIRONMENT, b"\7\5" + COLLATION + b"\0")
            + token(LOGIN_ACK, b"\1\x74\0\0\4" + counted("Microsoft SQL Server") + VERSION)
            + token(ENVIRONMENT, b"\4" + counted(str(size)) + counted("4096"))
            + (routing(*self.server.route) if self.server.route else b"") + done(DONE, 0))
        self.channel.packet_size = size
        return Session(instance, database, database.users[user], ansi=bool(login[25] & 2))

    def results(self, kind: int, reader: Reader) -> Iterator[Result]:
        watch = self.server.instance.watch
        if kind == channel.BULK:
            reader.take(1)
            columns, rows = [], []
            for _ in range(reader.number(2)):
                reader.take(6)
                type = reader.type()
                columns.append(Column(reader.text(reader.number(1)), type))
            while reader.at < len(reader.data) and reader.number(1) == ROW:
                rows.append(tuple([reader.value(column.type) for column in columns]))
            return run_bulk(self.session, columns, rows)
        reader.take(reader.number(4) - 4)
        if kind == channel.BATCH:
            watch(self.program, sql := reader.data[reader.at:].decode("utf-16-le"))
            return run_batch(self.session, sql)
        if kind != channel.RPC:
            raise unsupported(f"requests of type {kind}")
        size = reader.number(2)
        procedure = reader.text(size) if size < 0xFFFF else {10: "sp_executesql"}[reader.number(2)]
        reader.take(2)
        arguments = []
        while reader.at < len(reader.data):
            name, _, type = reader.text(reader.number(1)), reader.take(1), reader.type()
            arguments.append(Argument(name, type, reader.value(type)))
        watch(self.program, arguments[0].value)
        return run_procedure(self.session, procedure, arguments)

    def answer(self, kind: int, request: bytes) -> list[bytes]:
        if kind == channel.ATTENTION:
            return [done(DONE, CANCELLED)]
        call = kind == channel.RPC
        tokens: list[bytes] = []
        count = None
        try:
            for result in self.results(kind, Reader(request)):
                if result.columns:
                    tokens += result_set(result, self.session.settings["textsize"])
                count = result.affected
                tokens.append(done(DONE_IN_PROCEDURE if call else DONE, MORE, count))
        except SqlError as error:
            return [*tokens, refusal(error, DONE_PROCEDURE if call else DONE)]
        if call:
            return [*tokens, bytes([RETURN_STATUS, 0, 0, 0, 0]), done(DONE_PROCEDURE, 0)]
        return [*tokens[:-1], done(DONE, 0, count)]


class Server(socketserver.ThreadingTCPServer):
    """Listens on a free loopback port. Without an identity it offers no TLS."""

    daemon_threads = True

    def __init__(self, instance: Instance, identity: Identity | None) -> None:
        super().__init__(("127.0.0.1", 0), Conversation)
        self.port = self.server_address[1]
        self.instance = instance
        self.logins: list[tuple[str, str, bool]] = []  # user, password, and whether TLS goes on
        self.name = ""  # that logins must carry, as at Azure's gateways
        self.route: tuple[str, int] | None = None  # where it sends those that it accepts
        self.strict = False  # it speaks only TDS 8
        self.secondary = False  # a replica that admits only those who intend to read
        self.accept_ticket: Callable[[bytes], tuple[str, bytes]] | None = None  # user, and answer
        self.context = None
        if identity:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.context.maximum_version = ssl.TLSVersion.TLSv1_2  # all that TDS 7 can carry
            self.context.load_cert_chain(*identity)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
