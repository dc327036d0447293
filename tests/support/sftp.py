"""OpenSSH's server on a free loopback port, with one user of its own."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.postgres import PASSWORD, free_port
from tests.support.service import await_port


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_key(path: Path, kind: str, passphrase: str = "") -> Path:
    output("ssh-keygen", "-q", "-t", kind, *["-b", "2048"] * (kind == "rsa"), "-N", passphrase,
           "-a", "1", "-f", path)
    return path


class Sftp:
    """nss_wrapper gives it a password file, so that the machine's stays as it is."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        hosts = [make_key(folder / f"host_{kind}", kind) for kind in ("ed25519", "ecdsa")]
        self.host_keys = [output("ssh-keygen", "-lf", host).split()[1] for host in hosts]
        hashed = output("openssl", "passwd", "-6", PASSWORD)
        (folder / "passwd").write_text(f"plant:{hashed}:{os.getuid()}:{os.getgid()}::{folder}:"
                                       "/bin/sh\nsshd:*:65534:65534::/run/sshd:/bin/false\n")
        (folder / "group").write_text(f"plant:x:{os.getgid()}:\n")
        (folder / "config").write_text("".join(f"HostKey {host}\n" for host in hosts) + f"""
            ListenAddress 127.0.0.1:{self.port}
            AuthorizedKeysFile {folder}/authorized
            PidFile none
            StrictModes no
            PermitRootLogin yes
            Subsystem sftp internal-sftp""")
        with suppress(PermissionError):
            Path("/run/sshd").mkdir(exist_ok=True)
        self.process = subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-f", folder / "config", "-E", folder / "log"],
            env={"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_PASSWD": f"{folder}/passwd",
                 "NSS_WRAPPER_GROUP": f"{folder}/group"})
        await_port(self.port)

    def authorize(self, key: Path) -> Path:
        with open(self.folder / "authorized", "a") as file:
            file.write(Path(f"{key}.pub").read_text())
        return key

    def remove(self) -> None:
        self.process.terminate()
        self.process.wait()
