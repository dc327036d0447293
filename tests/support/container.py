"""A Debian that boots a real systemd, with no network but its own loopback."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

from tests.support.service import eventually


def output(*command: str | Path, exit: int = 0, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, text=True, timeout=900, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    assert done.returncode == exit, f"{command} gave {done.returncode}\n{done.stdout}"
    return done.stdout


def bootstrap(root: Path) -> None:
    """From the mirror that this machine uses."""
    sources = output("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirror = next(uri for uri in sources.split() if re.search("/debian/?$", uri))
    output("debootstrap", "--variant=minbase", "--include=systemd-sysv", "bookworm", root, mirror)


class Container:
    def __init__(self, root: Path, binds: dict[Path, str]) -> None:
        self.process = subprocess.Popen(
            ["systemd-nspawn", "-b", "-D", root, "--register=no", "--keep-unit",
             "--private-network", "--console=pipe",
             *(f"--bind={outside}:{inside}" for outside, inside in binds.items())],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.leader = eventually(self._find_init)

    def wait_for_boot(self) -> None:
        eventually(lambda: self.run("systemctl is-system-running || :").strip()
                   in ("running", "degraded"))

    def _find_init(self) -> str:
        pid = self.process.pid
        assert self.process.poll() is None, "systemd-nspawn has ended"
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return next((child for child in children if os.path.realpath(f"/proc/{child}/exe")
                     .endswith("/systemd/systemd")), "")

    def run(self, script: str, exit: int = 0, stdin: str = "") -> str:
        """As root, with the strictest umask that sudo might pass on."""
        return output("nsenter", "-a", "-t", self.leader, "env", "-i", "PATH=/usr/sbin:/usr/bin",
                      "HOME=/root",
                      "sh", "-ec", f"trap '[ $? = {exit} ] || journalctl -n 30' EXIT; "
                      f"cd /; umask 077; {script}", exit=exit, stdin=stdin)

    def write(self, path: str, text: str) -> None:
        self.run(f"umask 022; cat >{shlex.quote(path)}", stdin=text)

    def unit(self, name: str, key: str) -> str:
        return self.run(f"systemctl show --value -p {key} {name}").strip()

    def stop(self) -> None:
        os.kill(int(self.leader), signal.SIGRTMIN + 4)  # powers it off
        self.process.wait(120)
