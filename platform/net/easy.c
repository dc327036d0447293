#include "platform/net/easy.h"

#include "platform/net/x509.h"

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    if (pem)
        EASY_SET(easy, option, (&(struct curl_blob){(void *)pem, strlen(pem), CURL_BLOB_NOCOPY}));
}

void easy_set_tls(CURL *easy, const struct http_tls *tls)
{
    EASY_SET(easy, CURLOPT_CAINFO, tls->ca || tls->unverified ? NULL : x509_host_file());
    EASY_SET(easy, CURLOPT_CAPATH, NULL);
    if (tls->unverified) {
        EASY_SET(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        EASY_SET(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    set_pem(easy, CURLOPT_CAINFO_BLOB, tls->ca);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, tls->cert);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, tls->key);
}
