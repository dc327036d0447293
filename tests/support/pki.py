"""Throwaway certificate authorities, and what they sign."""

import datetime
import ipaddress
from pathlib import Path
from typing import Any, NamedTuple, cast

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

PEM = serialization.Encoding.PEM


class Identity(NamedTuple):
    cert: Path
    key: Path


def host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


class Authority:
    def __init__(self, folder: Path, name: str = "ca",
                 existing: tuple[bytes, ec.EllipticCurvePrivateKey] | None = None,
                 only: str = "") -> None:
        """With `only`, it has the critical constraint to sign just that domain's names."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.name = name
        self.key = existing[1] if existing else ec.generate_private_key(ec.SECP256R1())
        self.subject = (x509.load_pem_x509_certificate(existing[0]).subject if existing else
                        subject(name))
        self.cert = folder / f"{name}.pem"
        self.cert.write_bytes(existing[0] if existing else self._sign(
            name, self.key.public_key(), 30, x509.BasicConstraints(True, None),
            *([x509.NameConstraints([x509.DNSName(only)], None)] if only else [])))

    def sign(self, request: Path, name: str, days: int) -> bytes:
        """The certificate for a request, and then this authority's."""
        key: Any = x509.load_pem_x509_csr(request.read_bytes()).public_key()
        leaf = self._sign(name, key, days, x509.BasicConstraints(False, None))
        return leaf + self.cert.read_bytes()

    def _sign(self, name: str, key: ec.EllipticCurvePublicKey, days: int,
              *extensions: x509.ExtensionType) -> bytes:
        now = datetime.datetime.utcnow()
        builder = x509.CertificateBuilder(
            self.subject, subject(name), key, x509.random_serial_number(),
            now - datetime.timedelta(days=10), now + datetime.timedelta(days=days))
        for extension in extensions:
            critical = not isinstance(extension, x509.SubjectAlternativeName)
            builder = builder.add_extension(extension, critical)
        return builder.sign(self.key, hashes.SHA256()).public_bytes(PEM)

    def issue(self, *hosts: str, days: int = 30) -> Identity:
        """A certificate whose common name is the first host. Negative days give an expired one."""
        key = ec.generate_private_key(ec.SECP256R1())
        stem = f"{self.name}-{hosts[0]}-{days}"
        identity = Identity(self.folder / f"{stem}.pem", self.folder / f"{stem}.key")
        names = x509.SubjectAlternativeName([host_name(host) for host in hosts])
        identity.cert.write_bytes(self._sign(hosts[0], key.public_key(), days, names))
        writable = cast(ec.EllipticCurvePrivateKeyWithSerialization, key)
        identity.key.write_bytes(writable.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        return identity
