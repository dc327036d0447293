#!/bin/sh
# fetch.sh LIST FOLDER
# Downloads the files of LIST that FOLDER lacks, checks them all, and prints "library path" for each.
set -eu
list=$1 folder=$2

# From the mirrors that this machine's apt uses, or from those in DEBIAN_MIRRORS.
from_debian() {
    case $1 in pool/updates/*) keep='' ;; *) keep=-v ;; esac
    # shellcheck disable=SC2016 # apt fills it in
    for mirror in ${DEBIAN_MIRRORS:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        grep debian | grep $keep security | sort -u)}; do
        /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "${mirror%/}/$1" \
            "$2.part" && mv "$2.part" "$2" && return
    done
    return 1
}

from_conda() {
    spec=$(basename "$1" .conda | sed -E 's/-([^-]+)-([^-]+)$/=\1=\2/')
    CONDA_PKGS_DIRS=$2.cache micromamba create -q -y --download-only --no-deps -p "$2.cache/env" \
        --platform "linux-${MACHINE#x86_}" --override-channels -c conda-forge "$spec" &&
        mv "$(find "$2.cache" -name "$(basename "$1")")" "$2" && rm -r "$2.cache"
}

fail() {
    echo "$*" | fold -s -w 100 >&2
    exit 1
}

mkdir -p "$folder"
awk '/^[A-Za-z]/ { name = $1 } /^ / { print name, $1, $2 }' "$list" | while read -r name sum place; do
    file=$folder/$(basename "$place")
    [ -f "$file" ] || case $place in
    pool/*) from_debian "$place" "$file" >&2 ||
        fail "Cannot download $place. If Debian has replaced it, pin its successor in $list," \
            "or set DEBIAN_MIRRORS to a snapshot of the archive." ;;
    *) from_conda "$place" "$file" >&2 ||
        fail "Cannot download $place. Install micromamba, or put that file in $folder." ;;
    esac
    echo "$sum  $file" | sha256sum --check --status ||
        fail "$file does not have the checksum in $list. Delete it, and try again."
    echo "$name $file"
done
