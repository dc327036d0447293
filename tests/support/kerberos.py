"""A throwaway KDC on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.postgres import free_port
from tests.support.service import await_port

REALM = "PLANT.TEST"


class Realm:
    def __init__(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix="siphon-realm-"))
        folder.chmod(0o755)  # for Postgres's user
        self.folder, self.port = folder, free_port()
        (folder / "krb5.conf").write_text(f"""
            [libdefaults]
                default_realm = {REALM}
                dns_lookup_kdc = false
                dns_canonicalize_hostname = false
                qualify_shortname = ""
                udp_preference_limit = 1
                clockskew = 2
            [realms]
                {REALM} = {{
                    kdc = 127.0.0.1:{self.port}
                    kdc_listen = 127.0.0.1:{self.port}
                    kdc_tcp_listen = 127.0.0.1:{self.port}
                    database_name = {folder}/principals
                    key_stash_file = {folder}/stash
                }}
            [domain_realm]
                localhost = {REALM}
            """.replace("\n            [", "\n["))
        self.environment = {"KRB5_CONFIG": str(folder / "krb5.conf"), "KRB5RCACHETYPE": "none"}
        self._all = {**os.environ, **self.environment,
                     "KRB5_KDC_PROFILE": str(folder / "krb5.conf")}
        self._run("kdb5_util", "create", "-s", "-P", "master")
        self.kdc = subprocess.Popen(["/usr/sbin/krb5kdc", "-n"], env=self._all,
                                    stderr=subprocess.DEVNULL)
        await_port(self.port)

    def _run(self, name: str, *args: str) -> None:
        subprocess.run([f"/usr/sbin/{name}", *args], env=self._all, check=True, capture_output=True)

    def keytab(self, principal: str, path: Path, *options: str) -> Path:
        """Gives the principal a new key."""
        self._run("kadmin.local", "-q", " ".join(["addprinc -randkey", *options, principal]))
        self._run("kadmin.local", "-q", f"ktadd -k {path} {principal}")
        return path

    def stop(self) -> None:
        self.kdc.terminate()
        self.kdc.wait()

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)
