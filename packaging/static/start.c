/* What the static binary needs beside Siphon's own code: it must never load a module, since those
 * belong to the host's C library and not to the one in here. */
#include <nss.h>
#include <stdlib.h>

#include <openssl/crypto.h>

__attribute__((constructor)) static void keep_to_itself(void)
{
    static const char *const databases[] = {"passwd", "group", "initgroups", "services"};
    for (size_t i = 0; i < sizeof databases / sizeof *databases; i++)
        (void)__nss_configure_lookup(databases[i], "files");
    (void)__nss_configure_lookup("hosts", "files dns");

    /* The host's settings are for the host's OpenSSL, and may name its providers. */
    if (!getenv("OPENSSL_CONF"))
        (void)OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
}
