#include "platform/net/sftp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include <libssh2.h>
#include <libssh2_sftp.h>

#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

enum { CONNECT_SECONDS = 15, PARTING = 1000, MOST_ENTRIES = 1000000 };

struct sftp {
    struct arena arena; /* of one try to connect */
    LIBSSH2_SESSION *session;
    LIBSSH2_SFTP *channel;
    const struct sftp_login *login; /* while logging in */
    char host_key[64];
    bool broken;
};

struct sftp_file {
    struct sftp *sftp;
    LIBSSH2_SFTP_HANDLE *handle;
};

static const char *last_error(const struct sftp *sftp)
{
    char *text = NULL;
    (void)libssh2_session_last_error(sftp->session, &text, NULL, 0);
    return text;
}

/* What is left to close is not waited for. */
static bool fail(struct sftp *sftp, struct err *err)
{
    err_set(err, ERR_RETRY, "sftp.disconnected", "lost the connection to the SFTP server: %s",
            last_error(sftp));
    libssh2_session_set_timeout(sftp->session, 1);
    sftp->broken = true;
    return err_hint(err,
                    "Nothing was loaded. Check the server and the network, or raise `timeout`.");
}

static bool take_refusal(struct sftp *sftp, int *fault, struct err *err)
{
    if (sftp->broken || libssh2_session_last_errno(sftp->session) != LIBSSH2_ERROR_SFTP_PROTOCOL)
        return fail(sftp, err);
    const unsigned long status = libssh2_sftp_last_error(sftp->channel);
    *fault = status == LIBSSH2_FX_NO_SUCH_FILE || status == LIBSSH2_FX_NO_SUCH_PATH ? ENOENT
             : status == LIBSSH2_FX_PERMISSION_DENIED                               ? EACCES
                                                                                    : EIO;
    return true;
}

static int dial(struct arena *arena, const struct sftp_login *login, struct err *err)
{
    const struct timeval patience = {CONNECT_SECONDS};
    struct addrinfo *found = NULL;
    int fd = -1, status = getaddrinfo(login->host, login->port,
                                      &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    for (const struct addrinfo *each = status ? NULL : found; each && fd < 0;
         each = each->ai_next) {
        fd = file_own(arena, socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
            connect(fd, each->ai_addr, each->ai_addrlen))
            fd = -1;
    }
    if (fd < 0) {
        err_set(err, ERR_RETRY, "sftp.connect", "cannot connect to %s:%s: %s", login->host,
                login->port,
                status ? gai_strerror(status) : strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
        err_set_hint(err, "Check that the server is up, and that `url` is right.");
    }
    if (!status)
        freeaddrinfo(found);
    return fd;
}

static void hang_up(void *handle)
{
    struct sftp *sftp = handle;
    if (sftp->session) {
        libssh2_session_set_timeout(sftp->session, sftp->broken ? 1 : PARTING);
        if (sftp->channel)
            (void)libssh2_sftp_shutdown(sftp->channel);
        (void)libssh2_session_disconnect(sftp->session, "");
        (void)libssh2_session_free(sftp->session);
    }
    arena_free(&sftp->arena);
    *sftp = (struct sftp){.login = sftp->login};
}

/* Some versions of libssh2 garble a list that has a name which they do not know. */
static int prefer_host_keys(struct sftp *sftp, const char *kinds)
{
    const char **supported = NULL;
    const int count =
        libssh2_session_supported_algs(sftp->session, LIBSSH2_METHOD_HOSTKEY, &supported);
    const text_list known = {supported, count > 0 ? (size_t)count : 0};
    text_list wanted = {0};
    for (char *rest = arena_text(&sftp->arena, str_of(kinds)), *kind; (kind = strsep(&rest, ","));)
        if (texts_have(&known, kind))
            texts_add(&sftp->arena, &wanted, kind);
    libssh2_free(sftp->session, supported);
    return libssh2_session_method_pref(sftp->session, LIBSSH2_METHOD_HOSTKEY,
                                       texts_join(&sftp->arena, &wanted, ","));
}

static bool shake_hands(struct sftp *sftp, const char *kinds, struct err *err)
{
    SCOPED(buf_free) struct buf digest = {0};
    hang_up(sftp);
    const int fd = dial(&sftp->arena, sftp->login, err);
    if (fd < 0)
        return false;
    sftp->session = mem_check(libssh2_session_init_ex(NULL, NULL, NULL, sftp));
    libssh2_session_set_timeout(
        sftp->session, sftp->login->timeout < CLOCK_MINUTE ? sftp->login->timeout : CLOCK_MINUTE);
    if (prefer_host_keys(sftp, kinds) || libssh2_session_handshake(sftp->session, fd)) {
        err_set(err, ERR_RETRY, "sftp.connect", "cannot agree on SSH with %s: %s",
                sftp->login->host, last_error(sftp));
        return err_hint(err, "Check that `url` names an SFTP server.");
    }
    crypto_base64((struct str){libssh2_hostkey_hash(sftp->session, LIBSSH2_HOSTKEY_HASH_SHA256),
                               CRYPTO_DIGEST_SIZE},
                  &digest);
    (void)snprintf(sftp->host_key, sizeof sftp->host_key, "SHA256:%.43s", buf_text(&digest));
    return true;
}

/* A server has a key of each kind, and shows one. The first is the one that `ssh` would show. */
static bool verify_host(struct sftp *sftp, struct err *err)
{
#define ECDSA "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521"
#define RSA "rsa-sha2-512,rsa-sha2-256,ssh-rsa"
    static const char *const kinds[] = {"ssh-ed25519," ECDSA "," RSA, ECDSA, RSA};
    const text_list *known = &sftp->login->host_keys;
    char first[sizeof sftp->host_key];
    for (size_t i = 0; i < (known->len ? COUNT(kinds) : 1); i++) {
        const bool shaken = shake_hands(sftp, kinds[i], i ? &(struct err){0} : err);
        if (shaken ? texts_have(known, sftp->host_key) : !i)
            return shaken;
        if (!i)
            memcpy(first, sftp->host_key, sizeof first);
    }
    err_set(err, ERR_OPERATOR, "sftp.host_key", "the server's host key is %s, and `hostKey` %s",
            first, known->len ? "is another" : "is not set");
    return err_hint(
        err,
        "Ask the server's administrator for its fingerprint. If it is this one, set `hostKey: %s`.",
        first);
}

/* Some servers ask for the password as a question. */
static LIBSSH2_USERAUTH_KBDINT_RESPONSE_FUNC(answer)
{
    (void)name, (void)name_len, (void)instruction, (void)instruction_len, (void)prompts;
    const char *password = ((const struct sftp *)*abstract)->login->password;
    if (num_prompts == 1)
        responses[0] = (LIBSSH2_USERAUTH_KBDINT_RESPONSE){mem_check(strdup(password)),
                                                          (unsigned)strlen(password)};
}

static bool log_in(struct sftp *sftp, struct err *err)
{
    const struct sftp_login *login = sftp->login;
    const char *ways =
        libssh2_userauth_list(sftp->session, login->user, (unsigned)strlen(login->user));
    if (!ways)
        return libssh2_userauth_authenticated(sftp->session) || fail(sftp, err);
    const int status =
        login->key ? libssh2_userauth_publickey_frommemory(sftp->session, login->user,
                                                           strlen(login->user), NULL, 0, login->key,
                                                           strlen(login->key), login->password)
        : strstr(ways, "password")
            ? libssh2_userauth_password(sftp->session, login->user, login->password)
            : libssh2_userauth_keyboard_interactive(sftp->session, login->user, answer);
    if (!status)
        return true;
    err_set(err, ERR_OPERATOR, "sftp.login", "cannot log in as %s: %s", login->user,
            last_error(sftp));
    return err_hint(err, "Correct `user`, and %s. The server takes: %s.",
                    login->key ? "`identity`, a private key whose passphrase is `password`"
                               : "`password`",
                    ways);
}

struct sftp *sftp_open(struct arena *arena, const struct sftp_login *login, struct err *err)
{
    struct sftp *sftp = arena_own(arena, arena_alloc(arena, sizeof *sftp), hang_up);
    sftp->login = login;
    const bool ok = verify_host(sftp, err) && log_in(sftp, err) &&
                    ((sftp->channel = libssh2_sftp_init(sftp->session)) || fail(sftp, err));
    sftp->login = NULL;
    return ok ? sftp : NULL;
}

const char *sftp_host_key(const struct sftp *sftp)
{
    return sftp->host_key;
}

/* A server that does not tell the kind has only files. */
static struct stat stat_of(const LIBSSH2_SFTP_ATTRIBUTES *given)
{
    const struct timespec time = {given->flags & LIBSSH2_SFTP_ATTR_ACMODTIME ? (time_t)given->mtime
                                                                             : INT32_MAX};
    const mode_t kind =
        given->flags & LIBSSH2_SFTP_ATTR_PERMISSIONS ? given->permissions & S_IFMT : 0;
    return (struct stat){.st_mode = kind ? kind : S_IFREG,
                         .st_size =
                             given->flags & LIBSSH2_SFTP_ATTR_SIZE ? (off_t)given->filesize : 0,
                         .st_mtim = time,
                         .st_ctim = time};
}

bool sftp_stat(struct sftp *sftp, const char *path, struct stat *about, int *fault, struct err *err)
{
    LIBSSH2_SFTP_ATTRIBUTES given = {0};
    *fault = 0;
    if (sftp->broken || libssh2_sftp_stat_ex(sftp->channel, path, (unsigned)strlen(path),
                                             LIBSSH2_SFTP_STAT, &given))
        return take_refusal(sftp, fault, err);
    *about = stat_of(&given);
    return true;
}

static void close_file(void *file)
{
    (void)libssh2_sftp_close_handle(((struct sftp_file *)file)->handle);
}

static struct sftp_file *open_handle(struct sftp *sftp, struct arena *arena, const char *path,
                                     int kind, int *fault, struct err *err)
{
    const struct sftp_file file = {
        sftp, sftp->broken ? NULL
                           : libssh2_sftp_open_ex(sftp->channel, path, (unsigned)strlen(path),
                                                  LIBSSH2_FXF_READ, 0, kind)};
    *fault = 0;
    if (file.handle)
        return arena_own(arena, arena_copy(arena, &file, sizeof file), close_file);
    (void)take_refusal(sftp, fault, err);
    return NULL;
}

bool sftp_list(struct sftp *sftp, struct arena *arena, const char *path, sftp_listing *listing,
               int *fault, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    const struct sftp_file *folder =
        open_handle(sftp, &briefly, path, LIBSSH2_SFTP_OPENDIR, fault, err);
    for (int len = 1; folder && len && !*fault;) {
        char name[1024];
        LIBSSH2_SFTP_ATTRIBUTES given = {0};
        len = libssh2_sftp_readdir(folder->handle, name, sizeof name, &given);
        if (len < 0 && !take_refusal(sftp, fault, err))
            return false;
        if (len > 0)
            *list_add(arena, listing) =
                (struct sftp_entry){arena_text(arena, str_of(name)), stat_of(&given)};
        *fault = listing->len > MOST_ENTRIES ? EOVERFLOW : *fault;
    }
    return err_none(err);
}

struct sftp_file *sftp_file_open(struct sftp *sftp, struct arena *arena, const char *path,
                                 int *fault, struct err *err)
{
    return open_handle(sftp, arena, path, LIBSSH2_SFTP_OPENFILE, fault, err);
}

static bool fail_reading(struct sftp_file *file, struct err *err)
{
    int fault = 0;
    if (!take_refusal(file->sftp, &fault, err))
        return false;
    errno = fault;
    return err_system(err, "source.unreadable", "read", "the file");
}

bool sftp_file_stat(struct sftp_file *file, struct stat *about, struct err *err)
{
    LIBSSH2_SFTP_ATTRIBUTES given = {0};
    if (libssh2_sftp_fstat(file->handle, &given))
        return fail_reading(file, err);
    *about = stat_of(&given);
    return true;
}

bool sftp_file_read(void *file, char *into, size_t room, size_t *got, struct err *err)
{
    const ssize_t len = libssh2_sftp_read(((struct sftp_file *)file)->handle, into, room);
    *got = len > 0 ? (size_t)len : 0;
    return len >= 0 || fail_reading(file, err);
}

bool sftp_file_seek(void *file, uint64_t offset, struct err *err)
{
    libssh2_sftp_seek64(((struct sftp_file *)file)->handle, offset);
    return err_none(err);
}
