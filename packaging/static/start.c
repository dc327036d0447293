/* What the static binary needs beside Siphon's own code: it must never load a module, since those
 * belong to the host's C library and not to the one in here. */
#include <nss.h>
#include <stdint.h>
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

/* FreeTDS refers to Kerberos, which cannot be linked statically. It calls these only for a login
 * without a user, which Siphon refuses. They give GSS_S_UNAVAILABLE. */
#define UNAVAILABLE(name)                                                                          \
    uint32_t name(void);                                                                           \
    uint32_t name(void)                                                                            \
    {                                                                                              \
        return 16U << 16;                                                                          \
    }

UNAVAILABLE(gss_delete_sec_context)
UNAVAILABLE(gss_import_name)
UNAVAILABLE(gss_init_sec_context)
UNAVAILABLE(gss_release_buffer)
UNAVAILABLE(gss_release_name)
