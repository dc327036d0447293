"""What `make packages` and `make install` produce."""

import json
import os
import re
import shutil

import pytest

from tests.support.container import output
from tests.support.site import BINARY, DIST, ROOT


def made(pattern):
    (path,) = DIST.glob(pattern)
    return path


def unpack(pattern, folder):
    output("tar", "-xf", made(pattern), "-C", folder, "--strip-components", "1")


def test_lintian_finds_no_error():
    output("lintian", "--fail-on", "error", made("*.deb"))


def test_rpmlint_finds_no_error():
    said = output("rpmlint", "-c", ROOT / "packaging/rpm/rpmlint.toml", made("*.rpm"))
    assert " 0 errors" in said


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_the_rpm_installs_into_an_empty_root(tmp_path):
    rpm = ["rpm", "--root", tmp_path]
    needs = output("rpm", "-qpR", made("*.rpm")).splitlines()
    assert all(need.startswith("rpmlib(") for need in needs), needs
    assert "/usr/lib/siphon/setup" in output(*rpm, "-i", made("*.rpm"))
    assert "is valid" in output(shutil.which("chroot"), tmp_path, "/usr/bin/siphon", "check")
    config = tmp_path / "etc" / "siphon" / "siphon.yaml"
    config.write_text("site: edited\n")
    output(*rpm, "-U", "--force", made("*.rpm"))
    assert config.read_text() == "site: edited\n"
    output(*rpm, "-e", "siphon-agent")
    assert not (tmp_path / "usr" / "bin" / "siphon").exists()


@pytest.mark.parametrize("unit", ["siphon", "siphon-home"])
def test_the_units_are_locked_down(tmp_path, unit):
    unpack("*-linux-x86_64.tar.gz", tmp_path)
    output("systemd-analyze", "security", "--offline=true", "--threshold=20",
           tmp_path / "lib" / "systemd" / "system" / f"{unit}.service")


def test_checksums_sbom_and_notices_cover_everything(tmp_path):
    checked = output("env", "-C", DIST, "sha256sum", "--check", "SHA256SUMS")
    assert checked.count(": OK") == len(list(DIST.iterdir())) - 1
    unpack("*-linux-x86_64.tar.gz", tmp_path)
    notices = (tmp_path / "share" / "doc" / "siphon-agent" / "NOTICES").read_text()
    components = json.loads(made("*.cdx.json").read_text())["components"]
    listed = output(tmp_path / "bin" / "siphon", "--version").splitlines()[2:]
    assert [[each["name"], each["version"]] for each in components] == list(map(str.split, listed))
    assert all(each["purl"] in notices for each in components)
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


def test_the_relink_kit_gives_the_same_binary(tmp_path):
    unpack("*-relink.tar.gz", tmp_path)
    output("env", "-C", tmp_path, "./link.sh", "siphon.o", "lib", "siphon")
    assert (tmp_path / "siphon").read_bytes() == BINARY.read_bytes()


def test_make_install(tmp_path):
    output("env", "-u", "MAKEFLAGS", "make", "-C", ROOT, "install", "BINARY=build/static/siphon",
           "PREFIX=/opt/s", f"DESTDIR={tmp_path}")
    assert os.listdir(tmp_path) == ["opt"]
    prefix = tmp_path / "opt" / "s"
    unit = (prefix / "lib/systemd/system/siphon.service").read_text()
    assert "ExecStart=/opt/s/bin/siphon" in unit
    assert output(prefix / "bin" / "siphon", "--version").startswith("siphon ")


def test_a_changed_input_is_refused(tmp_path):
    (tmp_path / "inputs").write_text(f"zlib 1 Zlib\n    {'0' * 64} pool/main/z/zlib.deb\n")
    (tmp_path / "zlib.deb").write_text("something else")
    said = output(ROOT / "packaging/static/fetch.sh", tmp_path / "inputs", tmp_path, exit=1)
    assert re.search(r"does\s+not\s+have\s+the\s+checksum", said)
