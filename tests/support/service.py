"""Long-running processes, and waiting for what they do."""

import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, TypeVar

T = TypeVar("T")


def eventually(look: Callable[[], T], patience: float = 60,
               explain: Callable[[], str] = str, pause: float = 0.05) -> T:
    """The first true answer. The patience is for a busy machine, and is no target."""
    deadline = time.monotonic() + patience
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} {explain()}"
        time.sleep(pause)
    return seen


def await_port(port: int) -> None:
    """Until something listens there, on loopback."""
    def listens() -> bool:
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))
    eventually(listens)


class Service:
    """Is ready once it has logged a line, and must stop cleanly when its block ends."""

    def __init__(self, start: Callable[[int], "subprocess.Popen[str]"], log: Path) -> None:
        self.path = log
        with open(log, "w") as file:
            self.process = start(file.fileno())
        eventually(lambda: self.log)
        assert " is " in self.log and "error" not in self.log.splitlines()[0], self.log

    @property
    def log(self) -> str:
        return self.path.read_text()

    def children(self) -> list[int]:
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def says(self, words: str, times: int = 1) -> None:
        eventually(lambda: self.log.count(words) >= times)

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, failure: Any, *_: Any) -> None:
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=60)
        print(self.log if failure else "", end="")
        assert self.process.returncode == 0 and "Sanitizer" not in self.log, self.log
        assert "runtime error" not in self.log, self.log
