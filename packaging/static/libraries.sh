#!/bin/sh
# libraries.sh FILES ROOT
# Makes ROOT a system root with the headers, archives and licence of each library, from the files
# that fetch.sh listed in FILES. CC and CFLAGS must already point at ROOT. MACHINE is the
# processor, and CROSS what the names of its tools start with.
set -eu
files=$1 root=$2
work=$root/work lib=$root/usr/lib/$MACHINE-linux-gnu include=$root/usr/include
jobs=$(nproc)
export LDFLAGS=-static AR="${CROSS}ar" PKG_CONFIG_LIBDIR=/dev/null
host="--build=$(uname -m)-linux-gnu --host=$MACHINE-linux-gnu"
unset MAKEFLAGS MAKELEVEL

unpack() {
    name=$1 file=$2
    mkdir -p "$work/$name"
    case $file in
    */mariadb_*) # Debian has the client's source only within the server's.
        tar -xf "$file" -C "$work/$name" --strip-components 2 --wildcards '*/libmariadb'
        cp "$work/$name/COPYING.LIB" "$root/licences/$name"
        ;;
    */freetds_*.orig.*)
        tar -xf "$file" -C "$work/$name" --strip-components 1
        cp "$work/$name/COPYING_LIB.txt" "$root/licences/$name"
        ;;
    *.orig.tar.*)
        tar -xf "$file" -C "$work/$name" --strip-components 1
        ;;
    *.debian.tar.*)
        tar -xf "$file" -C "$work/$name"
        grep -v '^#' "$work/$name/debian/patches/series" | while read -r patch; do
            patch -s -p1 -d "$work/$name" -i "debian/patches/$patch"
        done
        cp "$work/$name/debian/copyright" "$root/licences/$name"
        ;;
    *.deb)
        dpkg-deb -x "$file" "$root"
        cp -n "$root/usr/share/doc/$(dpkg-deb -f "$file" Package)/copyright" "$root/licences/$name"
        ;;
    *.conda)
        for part in pkg info; do
            unzip -p "$file" "$part-*" | tar -x --zstd -C "$work/$name"
        done
        cp "$work/$name"/lib/*.a "$lib"
        cp "$work/$name"/include/*.h "$include"
        cat "$work/$name"/info/licenses/* >"$root/licences/$name"
        ;;
    esac
}

prepare_cmake() {
    cmake -DCMAKE_FIND_ROOT_PATH="$root" -DCMAKE_LIBRARY_ARCHITECTURE="$MACHINE-linux-gnu" \
        -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
        -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_C_STANDARD_LIBRARIES='-lzstd -lz' -DOPENSSL_USE_STATIC_LIBS=ON \
        ${CROSS:+-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$MACHINE} "$@" -B made
}

with_cmake() {
    prepare_cmake -DCMAKE_INSTALL_PREFIX="$root/usr" -DCMAKE_INSTALL_LIBDIR="$lib" "$@"
    cmake --build made -j "$jobs" --target install
}

build_cJSON() {
    with_cmake -DENABLE_CJSON_TEST=OFF -DENABLE_CUSTOM_COMPILER_FLAGS=OFF
}

# With those two flags its AES-NI code is faster. It still asks the processor before it uses it.
build_mbedTLS() {
    for unused in SELF_TEST DEBUG_C ARIA_C CAMELLIA_C SSL_PROTO_DTLS SSL_DTLS_ANTI_REPLAY \
        SSL_DTLS_HELLO_VERIFY SSL_DTLS_CLIENT_PORT_REUSE SSL_DTLS_CONNECTION_ID; do
        sed -i "/^#define MBEDTLS_$unused\$/d" include/mbedtls/mbedtls_config.h
    done
    [ "$MACHINE" = x86_64 ] && CFLAGS="$CFLAGS -maes -mpclmul"
    with_cmake -DENABLE_PROGRAMS=OFF -DENABLE_TESTING=OFF
}

# Siphon names the trusted authorities itself.
build_curl() {
    for unused in DICT FILE FTP GOPHER IMAP IPFS LDAP LDAPS MQTT POP3 RTSP SMB TELNET TFTP; do
        set -- "$@" "-DCURL_DISABLE_$unused=ON"
    done
    with_cmake "$@" -DCMAKE_BUILD_TYPE=MinSizeRel -DCURL_USE_OPENSSL=ON -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON \
        -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none \
        -DCURL_USE_PKGCONFIG=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF \
        -DUSE_NGHTTP2=OFF -DCURL_BROTLI=OFF -DCURL_ZSTD=OFF -DCURL_ZLIB=OFF \
        -DCURL_DISABLE_COOKIES=ON -DCURL_DISABLE_NETRC=ON -DCURL_DISABLE_DOH=ON \
        -DCURL_DISABLE_ALTSVC=ON -DCURL_DISABLE_HSTS=ON -DCURL_DISABLE_WEBSOCKETS=ON \
        -DBUILD_CURL_EXE=OFF -DBUILD_EXAMPLES=OFF -DBUILD_TESTING=OFF -DBUILD_LIBCURL_DOCS=OFF \
        -DBUILD_MISC_DOCS=OFF
}

# A static binary cannot load the ways of logging in as modules.
build_libmariadb() {
    for plugin in CACHING_SHA2_PASSWORD SHA256_PASSWORD CLIENT_ED25519; do
        set -- "$@" "-DCLIENT_PLUGIN_$plugin=STATIC"
    done
    prepare_cmake "$@" -DCMAKE_BUILD_TYPE=MinSizeRel -DWITH_SSL=OPENSSL \
        -DWITH_EXTERNAL_ZLIB=ON -DWITH_CURL=OFF -DWITH_UNIT_TESTS=OFF \
        -DWITH_DYNCOL=OFF -DCLIENT_PLUGIN_AUTH_GSSAPI_CLIENT=OFF -DCLIENT_PLUGIN_ZSTD=OFF
    cmake --build made -j "$jobs" --target mariadbclient
    cp made/libmariadb/libmariadbclient.a "$lib"
    cp -r include "$include/mariadb"
    cp made/include/*.h "$include/mariadb"
}

build_libssh2() {
    with_cmake -DCMAKE_BUILD_TYPE=MinSizeRel -DCRYPTO_BACKEND=OpenSSL \
        -DBUILD_EXAMPLES=OFF -DBUILD_TESTING=OFF -DLIBSSH2_BUILD_DOCS=OFF -DENABLE_DEBUG_LOGGING=OFF
}

# Only the client's libraries, and without dlopen: a plugin would belong to the host's C library.
kerberos='-lgssapi_krb5 -lkrb5 -lk5crypto -lcom_err -lkrb5support -lresolv'
build_krb5() {
    cd src
    # shellcheck disable=SC2086 # two options
    ./configure $host --enable-static --disable-shared --disable-pkinit --disable-nls --disable-aesni \
        --without-system-verto --without-keyutils --without-lmdb --with-tls-impl=no --prefix=/usr \
        --sysconfdir=/etc CFLAGS="$CFLAGS -Os -fcommon" ac_cv_search_dlopen=no ac_cv_func_regcomp=yes \
        krb5_cv_attr_constructor_destructor=yes,yes ac_cv_printf_positional=yes
    for part in util/support util/et util/profile include lib/crypto lib/krb5 lib/gssapi; do
        make -C "$part" -j "$jobs" "$(case $part in lib/*) echo all ;; *) echo all-unix ;; esac)"
    done
    cp -L lib/*.a "$lib"
    cp -rL include/gssapi include/gssapi.h include/krb5 include/krb5.h include/com_err.h "$include"
}

# Where conda-forge has none to link with.
build_FreeTDS() {
    [ -f configure ] || return 0
    # shellcheck disable=SC2086 # two options
    ./configure $host --disable-shared --disable-odbc --disable-apps --disable-server --disable-pool \
        --disable-debug --with-openssl --enable-krb5=gssapi_krb5 --sysconfdir=/dev/null \
        OPENSSL_CFLAGS=" " OPENSSL_LIBS="-lssl -lcrypto -lzstd -lz" LIBS="$kerberos -liconv"
    for part in include src/utils src/replacements src/tds src/dblib; do # not with the host's headers
        make -C "$part" -j "$jobs" CPPFLAGS='-D_REENTRANT -D_THREAD_SAFE -DNDEBUG=1' SUBDIRS=
    done
    cp src/dblib/.libs/libsybdb.a "$lib"
    cp include/sybdb.h include/sybfront.h include/syberror.h include/tds_sysdep_public.h "$include"
}

# Made as a client library, the `_shlib` archives report a failed allocation rather than exit.
build_libpq() {
    # shellcheck disable=SC2086 # two options
    ./configure $host --with-openssl --with-gssapi --without-readline --without-zlib --without-icu \
        LIBS="$kerberos -lzstd -lz" \
        --sysconfdir=/etc/postgresql-common --prefix=/usr
    make -C src/backend generated-headers
    make -C src/interfaces/libpq -j "$jobs" libpq.a
    make -C src/common -j "$jobs" libpgcommon_shlib.a
    make -C src/port -j "$jobs" libpgport_shlib.a
    cp src/interfaces/libpq/libpq.a src/common/libpgcommon_shlib.a src/port/libpgport_shlib.a "$lib"
    cp src/interfaces/libpq/libpq-fe.h src/include/postgres_ext.h src/include/pg_config_ext.h \
        "$include"
}

# Only its fastest level is used, and the others are half of its size.
build_zstd() {
    make -C lib -j "$jobs" libzstd.a ZSTD_LIB_EXCLUDE_COMPRESSORS_DFAST_AND_UP=1 \
        ZSTD_LEGACY_SUPPORT=0 ZSTD_LIB_DICTBUILDER=0
    cp lib/libzstd.a "$lib"
    cp lib/zstd.h lib/zstd_errors.h "$include"
}

rm -rf "$root"
mkdir -p "$lib" "$include" "$root/licences"
while read -r name file; do
    unpack "$name" "$file"
done <"$files"
find "$root/usr" -name '*.so*' -delete

# Where there is such a file, libm.a is only a script that names it by the host's path.
find "$lib" -name 'libm-2.*.a' -exec mv {} "$lib/libm.a" \;

# FreeTDS would read settings from the folder it was built for. This one, as long, cannot exist.
[ ! -f "$lib/libsybdb.a" ] || perl -pi -e 's{/home/conda/[\w/.-]*placehold\w*}{"/dev/null" . "/" x (length($&) - 9)}ge' \
    "$lib/libsybdb.a"

trap '[ $? -eq 0 ] || tail -n 40 "$work/log"' EXIT
for name in zstd cJSON mbedTLS curl krb5 libmariadb libpq libssh2 FreeTDS; do
    echo "LIB  $name"
    (cd "$work/$name" && "build_$name") >"$work/log" 2>&1
done
rm -r "$work"

# glibc warns at each link that name lookups load modules; start.c sees to it that they do not.
"${CROSS}objcopy" -R '.gnu.warning.*' "$lib/libc.a"

# Only a debugger unwinds the stack, and the tables for that would be a tenth of the binary.
find "$lib" -name '*.a' ! -name libmcheck.a -exec "${CROSS}objcopy" -R .eh_frame {} \;
