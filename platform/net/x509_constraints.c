/* By OpenSSL, since mbedTLS refuses such a certificate without naming the extension. */
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include "platform/net/x509.h"

bool x509_has_critical_constraints(const char *text)
{
    BIO *pem = mem_check(BIO_new_mem_buf(text ? text : "", -1));
    bool found = false;
    for (X509 *cert; !found && (cert = PEM_read_bio_X509(pem, NULL, NULL, NULL)); X509_free(cert)) {
        const int at = X509_get_ext_by_NID(cert, NID_name_constraints, -1);
        found = at >= 0 && X509_EXTENSION_get_critical(X509_get_ext(cert, at));
    }
    BIO_free(pem);
    ERR_clear_error();
    return found;
}
