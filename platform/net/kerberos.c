#include "platform/net/kerberos.h"
#include "platform/base/text.h"

#include <stdlib.h>
#include <unistd.h>

#include <gssapi/gssapi_krb5.h>

static const char *const variables[] = {"KRB5_CLIENT_KTNAME", "KRB5CCNAME"};

static void restore(void *given)
{
    const char *const *before = given;
    for (size_t i = 0; i < COUNT(variables); i++)
        (void)(before[i] ? setenv(variables[i], before[i], 1) : unsetenv(variables[i]));
}

static bool refuse(const char *keytab, OM_uint32 cause, struct err *err)
{
    OM_uint32 minor, more = 0;
    gss_buffer_desc text = {0};
    (void)gss_display_status(&minor, cause, GSS_C_MECH_CODE, GSS_C_NO_OID, &more, &text);
    err_set(err, ERR_RETRY, "kerberos.login", "no Kerberos ticket for the keytab %s: %.*s", keytab,
            (int)text.length, text.value ? (const char *)text.value : "");
    (void)gss_release_buffer(&minor, &text);
    return err_hint(err, "Check /etc/krb5.conf, that the KDC is up, this machine's clock, and that "
                         "the keytab has the account's present key.");
}

bool kerberos_log_in(struct arena *arena, const char *keytab, struct err *err)
{
    const char *values[] = {arena_printf(arena, "FILE:%s", keytab),
                            arena_printf(arena, "MEMORY:%s", keytab)};
    const char **before = arena_own(arena, arena_alloc(arena, sizeof values), restore);
    for (size_t i = 0; i < COUNT(variables); i++) {
        before[i] = text_copy(arena, getenv(variables[i]));
        mem_check(setenv(variables[i], values[i], 1) ? NULL : before);
    }
    if (access(keytab, R_OK) != 0)
        return err_system(err, "kerberos.keytab", "read the keytab", keytab);

    /* Asking how long it lasts makes the library get the ticket now. */
    OM_uint32 cause, minor, seconds;
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    const OM_uint32 status =
        gss_acquire_cred(&cause, GSS_C_NO_NAME, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
                         &credential, NULL, &seconds);
    (void)gss_release_cred(&minor, &credential);
    return status == GSS_S_COMPLETE || refuse(keytab, cause, err);
}
