#!/bin/sh
# link.sh OBJECT FOLDER OUTPUT
# Links Siphon's own code, in OBJECT, with the libraries in FOLDER.
set -eu

case $(${CC:-gcc} -dumpmachine) in x86_64*) packed=,-z,pack-relative-relocs ;; *) packed='' ;; esac
${CC:-gcc} -static-pie -B "$2" -L "$2" -o "$3" "$1" -s \
    -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack$packed \
    -lcjson -lcurl -lexpat -lhttp_parser -llmdb -lmariadbclient -lmbedtls -lmbedx509 -lmbedcrypto \
    -lminizip -lpq -lpgcommon_shlib -lpgport_shlib -lsqlite3 -lssh2 -lsybdb \
    -lgssapi_krb5 -lkrb5 -lk5crypto -lcom_err -lkrb5support -lresolv -lssl -lcrypto -liconv \
    -lxxhash -lyajl_s -lyaml -lzstd -lz -lm
