"""The arm64 binary and its packages, beside those for x86-64."""

import itertools

import pytest

from tests.support.container import output
from tests.support.site import BINARY, ROOT, records

ARM, X86 = BINARY.with_name("siphon"), ROOT / "build" / "static" / "siphon"


def test_it_is_small_static_and_in_both_packages(tmp_path):
    elf = output("readelf", "-Whld", ARM)
    assert "AArch64" in elf and "INTERP" not in elf and ARM.stat().st_size <= 14_000_000
    (deb,), (rpm,) = (ROOT.glob(f"build/dist-arm64/*.{kind}") for kind in ("deb", "rpm"))
    assert output("dpkg-deb", "-f", deb, "Architecture") == "arm64\n"
    assert output("rpm", "-qp", "--qf", "%{ARCH}", rpm) == "aarch64"
    output("dpkg-deb", "-x", deb, tmp_path)
    assert (tmp_path / "usr" / "bin" / "siphon").read_bytes() == ARM.read_bytes()


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("programs", [(BINARY, X86), (X86, BINARY)], ids=["arm", "x86"])
def test_a_state_goes_from_one_to_the_other_with_every_command(site, programs, key):
    turns = itertools.cycle(programs)

    def run(*args, exit=0):
        site.command = [str(next(turns))]
        return site.json(*args, exit=exit)
    site.configure(key=key, output={"fields": "auto"})
    site.export(records(3000, dept="é"))
    run("sync")
    site.export(reversed(records(3000, dept="é")))
    assert run("sync")["runs"][0]["written"] == 0
    site.export(records(3000, team="é"))
    run("sync", exit=3)
    assert run("drift", "show")["held"][0]["renamed"][0]["to"] == "team"
    run("state", "backup", "saved")
    run("state", "restore", "saved")
    run("secret", "rotate")
    run("drift", "accept", "c/r")
    assert run("compare", "c/r")["resources"][0]["same"] == len(site.rows("dept")) == 3000
    run("state", "verify")
