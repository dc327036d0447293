"""A mail server on loopback: aiosmtpd, with STARTTLS and a login."""

import email
import email.policy
import ssl
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.pki import Authority
from tests.support.postgres import free_port

PASSWORD = "p4ss word"


def log_in(server: Any, session: Any, envelope: Any, mechanism: str, data: Any) -> AuthResult:
    return AuthResult(success=data == (b"siphon", PASSWORD.encode()), handled=False)


class Mail:
    """Is up inside a `with` block, and keeps its port and its messages between them."""

    def __init__(self, folder: Path, secure: bool = True) -> None:
        self.port = free_port()
        self.messages: list[Any] = []
        self.settings: dict[str, Any] = {
            "type": "email", "smtp": f"smtp://127.0.0.1:{self.port}", "after": "0s",
            "from": "siphon@acme.example", "to": ["ops@acme.example"]}
        self.options: dict[str, Any] = {}
        if secure:
            authority = Authority(folder / "mail")
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*authority.issue("127.0.0.1"))
            (folder / "mail" / "password").write_text(PASSWORD)
            self.settings.update(user="siphon", tls={"ca": str(authority.cert)},
                                 password={"file": str(folder / "mail" / "password")})
            self.options = {"tls_context": context, "require_starttls": True,
                            "auth_required": True, "authenticator": log_in}

    @property
    def subjects(self) -> list[str]:
        return [message["Subject"] for message in self.messages]

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        return "250 OK"

    def __enter__(self) -> "Mail":
        self.controller: Any = Controller(self, "127.0.0.1", self.port, ready_timeout=60,
                                          server_hostname="localhost", **self.options)
        self.controller.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.controller.stop()
