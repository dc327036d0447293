"""What is in the static binary. Usage: describe.py INPUTS (notices FOLDER | sbom)"""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

VERSION = os.environ["VERSION"]
PREFACE = f"""\
Siphon {VERSION}: third-party notices

These notices cover the libraries that are linked into the siphon binary. They grant no
licence to Siphon's own code.

Some of the libraries are under the GNU Lesser General Public License. To run Siphon with
your own version of one, use siphon-agent-{VERSION}-relink.tar.gz, which is published
beside this package. The source of each library is the Debian source package or the
conda-forge recipe of the package that is named with it.
"""


class Library(NamedTuple):
    name: str
    version: str
    licence: str
    files: dict[str, str]  # place: SHA-256

    @property
    def purl(self) -> str:
        place = next(iter(self.files))
        if place.startswith("pool/"):
            return f"pkg:deb/debian/{Path(place).parent.name}@{quote(self.version)}?arch=source"
        name, version, build = Path(place).stem.rsplit("-", 2)
        return f"pkg:conda/{name}@{version}?build={build}&channel=conda-forge"


def libraries() -> list[Library]:
    found: list[Library] = []
    for line in Path(sys.argv[1]).read_text().splitlines():
        words = line.split()
        if line[:1].isalpha():
            found.append(Library(words[0], words[1], words[2], {}))
        elif line[:1] == " ":
            found[-1].files[words[1]] = words[0]
    return found


def notices(licences: Path) -> str:
    """Debian's copyright files only point to the longer licences, so those follow."""
    parts = {f"{each.name} {each.version} ({each.licence})\n{each.purl}": licences / each.name
             for each in libraries()}
    parts |= {name: Path("/usr/share/common-licenses", name) for name in ("Apache-2.0", "LGPL-2.1")}
    return PREFACE + "".join(f"\n{'=' * 79}\n{title}\n\n{path.read_text()}"
                             for title, path in parts.items())


def component(library: Library) -> dict[str, Any]:
    return {"type": "library", "name": library.name, "version": library.version,
            "purl": library.purl, "licenses": [{"license": {"id": library.licence}}],
            "externalReferences": [{"type": "distribution", "url": place,
                                    "hashes": [{"alg": "SHA-256", "content": digest}]}
                                   for place, digest in library.files.items()]}


def sbom() -> str:
    siphon = {"type": "application", "name": "siphon-agent", "version": VERSION}
    return json.dumps({"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
                       "metadata": {"component": siphon},
                       "components": list(map(component, libraries()))}, indent=2)


if __name__ == "__main__":
    print(sbom() if sys.argv[2] == "sbom" else notices(Path(sys.argv[3])))
