#!/bin/sh
# packages.sh STATIC DIST
# Fills DIST from the static binary in STATIC. The variables in capitals come from make.
set -eu
name=siphon-agent-$VERSION
static=$1 dist=$PWD/$2 work=$PWD/$1/packages libraries=$1/root
umask 022
rm -rf "$dist" "$work"
mkdir -p "$dist" "$work"

$PYTHON packaging/describe.py "$static/inputs" notices "$libraries/licences" >"$work/NOTICES"
$PYTHON packaging/describe.py "$static/inputs" sbom >"$dist/$name.cdx.json"

# lay_out PREFIX DESTDIR
lay_out() {
    packaging/install.sh "$static/siphon" "$1" "$2"
    install -D -m 644 -t "$2$1/share/doc/siphon-agent" "$work/NOTICES" "$dist/$name.cdx.json"
    gzip -9n "$2$1"/share/man/*/*
}

# archive FOLDER NAME
archive() {
    tar -C "$1" --transform "s|^\\.|$2|" --sort=name --owner=0 --group=0 --numeric-owner \
        --mtime="@$SOURCE_DATE_EPOCH" -czf "$dist/$2.tar.gz" .
}

fill() {
    sed -e "s|@VERSION@|$VERSION|; s|@MAINTAINER@|$MAINTAINER|; s|@ARCH@|$ARCH|" \
        -e "s|@DATE@|$(LC_ALL=C date -u -d "@$SOURCE_DATE_EPOCH" "${2:--R}")|" "$1"
}

# It has no conffile, since dpkg would stop an unattended upgrade to ask about one. setup copies it.
make_deb() {
    root=$work/deb
    lay_out /usr "$root"
    mkdir "$root/lib" "$root/DEBIAN"
    mv "$root/usr/lib/systemd" "$root/lib" # the one place that every Debian and Ubuntu searches
    install -D -m 644 packaging/deb/lintian-overrides "$root/usr/share/lintian/overrides/siphon-agent"
    install -m 644 packaging/deb/copyright "$root/usr/share/doc/siphon-agent"
    fill packaging/deb/changelog | gzip -9n >"$root/usr/share/doc/siphon-agent/changelog.gz"
    (cd "$root" && find lib usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
    install -m 755 packaging/deb/postinst packaging/deb/prerm packaging/deb/postrm "$root/DEBIAN"
    fill packaging/deb/control | sed "s|@SIZE@|$(du -sk --apparent-size "$root" | cut -f1)|" \
        >"$root/DEBIAN/control"
    dpkg-deb --root-owner-group -Zxz --build "$root" "$dist" >/dev/null
}

make_rpm() {
    lay_out /usr "$work/rpm"
    install -D -m 644 -t "$work/rpm/etc/siphon" "$work/rpm/usr/share/siphon/siphon.yaml" \
        "$work/rpm/usr/share/siphon/home.yaml"
    fill packaging/rpm/siphon-agent.spec '+%a %b %d %Y' >"$work/siphon-agent.spec"
    rpmbuild --quiet -bb --target "$MACHINE" --define "_topdir $work/rpmbuild" \
        --define "_rpmdir $dist" --define "laid_out $work/rpm" "$work/siphon-agent.spec"
}

# Siphon's own code, the libraries and the link command, as the LGPL asks.
make_relink_kit() {
    mkdir -p "$work/relink/lib"
    cp "$static/siphon.o" packaging/static/link.sh "$static/inputs" "$work/NOTICES" \
        "$work/relink"
    cp "$libraries/usr/lib/$MACHINE-linux-gnu"/*.[ao] "$work/relink/lib"
    archive "$work/relink" "$name-relink"
}

make_deb
make_rpm
lay_out /usr/local "$work/tar"
archive "$work/tar/usr/local" "$name-linux-$MACHINE"
make_relink_kit
rm -r "$work"
cd "$dist"
sha256sum siphon-agent* >SHA256SUMS
ls -1sh
