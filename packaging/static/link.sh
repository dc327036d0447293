#!/bin/sh
# link.sh OBJECT FOLDER OUTPUT
# Links Siphon's own code, in OBJECT, with the libraries in FOLDER.
set -eu

${CC:-gcc} -static-pie -B "$2" -L "$2" -o "$3" "$1" -s \
    -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack,-z,pack-relative-relocs \
    -lcjson -lcurl -lexpat -lhttp_parser -llmdb -lmariadbclient -lmbedtls -lmbedx509 -lmbedcrypto \
    -lminizip -lpq -lpgcommon_shlib -lpgport_shlib -lsqlite3 -lssh2 -lsybdb -lssl -lcrypto -liconv \
    -lxxhash -lyajl_s -lyaml -lzstd -lz -lm-2.36
