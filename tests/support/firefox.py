"""Headless Firefox, driven over its own Marionette protocol, since Debian has no geckodriver."""

import json
import socket
import subprocess
from pathlib import Path
from typing import Any

from tests.support.service import eventually


class Firefox:
    def __init__(self, profile: Path) -> None:
        # Loopback bypasses the proxy, and all else ends at its closed port.
        preferences = {"marionette.port": 0, "network.proxy.type": 1, "network.trr.mode": 5,
                       "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 1,
                       "network.proxy.socks5_remote_dns": True, "network.dns.disabled": True,
                       "network.proxy.failover_direct": False, "fission.autostart": False,
                       "network.proxy.allow_bypass": False, "dom.ipc.processCount": 1}
        profile.mkdir()
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(key)}, {json.dumps(value)});\n"
            for key, value in preferences.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={"HOME": str(profile), "PATH": "/usr/bin:/bin"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        announced = profile / "MarionetteActivePort"
        port = eventually(lambda: announced.read_text() if announced.exists() else "")
        self.wire = socket.create_connection(("127.0.0.1", int(port)), 120).makefile("rwb")
        self.receive()
        self.command("NewSession", timeouts={"implicit": 30000})

    def receive(self) -> Any:
        length = b"".join(iter(lambda: self.wire.read(1) or b":", b":"))
        return json.loads(self.wire.read(int(length)))

    def command(self, name: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.wire.write(b"%d:%s" % (len(message), message))
        self.wire.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def open(self, url: str) -> None:
        self.command("Navigate", url=url)

    def click(self, selector: str) -> None:
        """Once the page has caught up with the last change."""
        (element,) = self.command("FindElement", using="css selector",
                                  value=f"main:not([aria-busy]) {selector}").values()
        self.command("ElementClick", id=element)

    def shows(self, *words: str) -> None:
        def text() -> str:
            return str(self.command("ExecuteScript", script="return document.body.innerText"))
        eventually(lambda: all(each in text() for each in words), 30, text)

    def __enter__(self) -> "Firefox":
        return self

    def __exit__(self, *_: Any) -> None:
        self.wire.close()
        self.process.terminate()
        self.process.wait(60)
