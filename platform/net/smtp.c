#include "platform/net/smtp.h"

#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"
#include "platform/net/easy.h"

#define PATIENCE (20 * CLOCK_SECOND)

/* In bytes, such that their base64 keeps a line within 76 characters. */
enum { WORD_BYTES = 39, LINE_BYTES = 57 };

/* As encoded words (RFC 2047), in which no text can end the header or pass for such a word. */
static void add_subject(struct buf *out, struct str subject)
{
    buf_add(out, STR("Subject:"));
    for (size_t len; (len = text_valid_len((struct str){
                          subject.at, subject.len < WORD_BYTES ? subject.len : WORD_BYTES}));) {
        buf_add(out, STR(" =?UTF-8?B?"));
        crypto_base64(str_take(&subject, len), out);
        buf_add(out, STR("?=\r\n"));
    }
}

static void compose(struct arena *arena, const struct mail *mail, struct buf *out)
{
    SCOPED(buf_free) struct buf text = {0};
    buf_printf(out, "Date: %s\r\nFrom: %s\r\nTo: %s\r\nMessage-ID: <%s%s>\r\n",
               clock_format(arena, clock_now(), "%a, %d %b %Y %T +0000"), mail->from,
               texts_join(arena, &mail->to, ",\r\n "), crypto_random_hex(arena, 16),
               strchr(mail->from, '@'));
    add_subject(out, str_of(mail->subject));
    buf_add(out, STR("Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: "
                     "text/plain; charset=UTF-8\r\nContent-Transfer-Encoding: base64\r\n\r\n"));
    for (const char *c = mail->text; *c; c++)
        buf_add(&text, *c == '\n' ? STR("\r\n") : (struct str){c, 1});
    for (struct str rest = buf_str(&text); rest.len; buf_add(out, STR("\r\n")))
        crypto_base64(str_take(&rest, LINE_BYTES), out);
}

static size_t give(char *into, size_t one, size_t room, void *rest)
{
    struct str part = str_take(rest, one * room);
    memcpy(into, part.at, part.len);
    return part.len;
}

static bool fail(CURLcode result, long status, const char *why, struct err *err)
{
    if (result == CURLE_USE_SSL_FAILED || result == CURLE_PEER_FAILED_VERIFICATION ||
        result == CURLE_SSL_CONNECT_ERROR) {
        err_set(err, ERR_OPERATOR, "smtp.tls", "%s", why);
        return err_hint(err,
                        "The server must offer STARTTLS, with a certificate for its name that this "
                        "machine or `tls.ca` trusts. `starttls: false` sends in the clear.");
    }
    if (result == CURLE_LOGIN_DENIED || status == 530) {
        err_set(err, ERR_OPERATOR, "smtp.denied", "the mail server wants another login");
        return err_hint(err, "Check `user` and `password`.");
    }
    if (status >= 400) {
        err_set(err, status < 500 ? ERR_RETRY : ERR_OPERATOR, "smtp.refused",
                "the mail server answered with %ld: %s", status, why);
        return err_hint(err, "Check `from` and `to`, and the mail server's log.");
    }
    err_set(err, ERR_RETRY, "smtp.connect", "%s", why);
    return err_hint(err, "Check that the mail server is up, and that `smtp` is right.");
}

bool smtp_send(const struct mail *mail, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf message = {0};
    CURL *easy = arena_own(&arena, mem_check(curl_easy_init()), curl_easy_cleanup);
    char *why = arena_alloc(&arena, CURL_ERROR_SIZE);
    struct curl_slist *to = NULL;
    list_each (address, &mail->to)
        to = mem_check(curl_slist_append(to, *address));
    compose(&arena, mail, &message);
    struct str rest = buf_str(&message);
    EASY_SET(easy, CURLOPT_URL, mail->server);
    EASY_SET(easy, CURLOPT_PROXY, "");
    EASY_SET(easy, CURLOPT_TIMEOUT_MS, (long)PATIENCE);
    EASY_SET(easy, CURLOPT_USE_SSL, (long)(mail->starttls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    easy_set_tls(easy, &mail->tls);
    EASY_SET(easy, CURLOPT_USERNAME, mail->user);
    EASY_SET(easy, CURLOPT_PASSWORD, mail->password);
    EASY_SET(easy, CURLOPT_MAIL_FROM, mail->from);
    EASY_SET(easy, CURLOPT_MAIL_RCPT, to);
    EASY_SET(easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, (long)!mail->to_all);
    EASY_SET(easy, CURLOPT_UPLOAD, 1L);
    EASY_SET(easy, CURLOPT_READFUNCTION, give);
    EASY_SET(easy, CURLOPT_READDATA, &rest);
    EASY_SET(easy, CURLOPT_ERRORBUFFER, why);
    CURLcode result = curl_easy_perform(easy);
    long status = 0;
    (void)curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(to);
    return result == CURLE_OK ||
           fail(result, status, why[0] ? why : curl_easy_strerror(result), err);
}
