/* Reaching the server, checking its certificate, and logging in. */
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/db/sqlserver_private.h"
#include "platform/net/x509.h"
#include "platform/os/file.h"

enum { LOGIN_SECONDS = 15, CA_PATH_MOST = 240, SERVER_NAME_MOST = 128 };
enum { PACKET_SIZE = 31 * 512 }; /* an encrypted connection allows 16,383 */

struct attempt {
    const struct sqlserver_dsn *dsn;
    const char *name;    /* for the login to carry: Azure's gateways route by it */
    const char *where;   /* for messages */
    const char *ca_file; /* NULL when the certificate is not checked */
    int seconds;
    bool any_name; /* only to learn why the check fails; it gives no credentials */
};

static bool choose_ca_file(struct attempt *attempt, struct err *err)
{
    const struct sqlserver_dsn *dsn = attempt->dsn;
    if (!dsn->encrypt || dsn->trust)
        return true;
    const char *path = attempt->ca_file = dsn->ca_file[0] ? dsn->ca_file : x509_host_file();
    bool spellable = strlen(path) <= CA_PATH_MOST && !strpbrk(path, ";#\t\r\n") &&
                     !strstr(path, "  ") && !text_equal(path, "system");
    if (spellable && access(path, R_OK) == 0)
        return true;
    err_set(err, ERR_OPERATOR, "sqlserver.certificate", "cannot read the trusted authorities in %s",
            path);
    return err_hint(err, "Set CAFile in `dsn` to a readable PEM file, with no ; or # in its path.");
}

/* It is TDS 8, and an older FreeTDS would take the settings for broken. */
static bool check_strict(const struct sqlserver_dsn *dsn, struct err *err)
{
    if (!dsn->strict || strverscmp(dbversion(), "freetds v1.5") >= 0)
        return true;
    err_set(err, ERR_OPERATOR, "sqlserver.dsn",
            "Encrypt=strict in `dsn` needs FreeTDS 1.5, and this Siphon has %s", dbversion());
    return err_hint(err, "Install Siphon's package, which has it. Or write Encrypt=true, which "
                         "checks the certificate and encrypts all but the first greeting.");
}

static bool find_host(const char *host, struct err *err)
{
    struct addrinfo *found;
    int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status == 0) {
        freeaddrinfo(found);
        return true;
    }
    err_set(err, ERR_RETRY, "sqlserver.host", "cannot find the host %s: %s", host,
            gai_strerror(status));
    return err_hint(err, "Check the server's name in `dsn`, and this machine's name servers.");
}

/* db-lib takes its TLS settings only from a file. Once it finds the server in this one, it reads
 * no other. `Encrypt=false` still protects the login where the server can. */
static struct str settings_of(struct arena *arena, const struct attempt *attempt)
{
    const struct sqlserver_dsn *dsn = attempt->dsn;
    bool named = dsn->instance[0] && !dsn->port[0];
    const char *port = dsn->port[0] ? dsn->port : "1433";
    const char *encryption = dsn->strict ? "strict" : dsn->encrypt ? "require" : "request";
    return str_of(arena_printf(
        arena,
        "[%s]\nhost = %s\n%s = %s\ntds version = 7.4\n"
        "encryption = %s\nca file = %s\ncheck certificate hostname = %s\n",
        attempt->name, dsn->host, named ? "instance" : "port", named ? dsn->instance : port,
        encryption, attempt->ca_file ? attempt->ca_file : "", attempt->any_name ? "no" : "yes"));
}

/* A path that holds `content` while the arena lives: in memory, unless /proc is missing. */
static char *publish(struct arena *arena, struct str content)
{
    int fd = file_own(arena, memfd_create("freetds.conf", MFD_CLOEXEC));
    char *path = arena_printf(arena, "/proc/self/fd/%d", fd);
    if (access(path, R_OK) != 0) {
        const char *folder = getenv("TMPDIR");
        path = arena_printf(arena, "%s/siphon-XXXXXX", folder ? folder : P_tmpdir);
        if ((fd = file_own(arena, mkstemp(path))) >= 0)
            file_doom(arena, path);
    }
    return fd >= 0 && file_write_all(fd, content) ? path : NULL;
}

/* Returns false if it could not even try. Otherwise the process is set, or else the trouble. */
static bool try_login(struct sqlserver *server, const struct attempt *attempt, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct sqlserver_dsn *dsn = attempt->dsn;
    char *settings = publish(&arena, settings_of(&arena, attempt));
    if (!settings)
        return err_system(err, "sqlserver.connect", "write FreeTDS's settings to", P_tmpdir);
    server->trouble = (struct trouble){0};
    sqlserver_listen(&server->trouble);
    dbsetifile(settings);
    LOGINREC *login = mem_check(dblogin());
    bool ok = DBSETLUSER(login, attempt->any_name ? "siphon-certificate-check" : dsn->user) &&
              DBSETLPWD(login, attempt->any_name ? "" : dsn->password) &&
              DBSETLDBNAME(login, dsn->database) && DBSETLAPP(login, "siphon") &&
              DBSETLCHARSET(login, "UTF-8") && DBSETLNATLANG(login, "us_english") &&
              DBSETLPACKET(login, PACKET_SIZE) && BCP_SETL(login, 1) &&
              DBSETLREADONLY(login, dsn->read_only) && dbsetlogintime(attempt->seconds);
    if (ok)
        server->process = dbopen(login, attempt->name);
    dbloginfree(login);
    sqlserver_listen(NULL);
    if (ok)
        return true;
    err_set(err, ERR_OPERATOR, "sqlserver.dsn", "a name or the password in `dsn` is too long");
    return err_hint(err, "Keep each to 128 bytes.");
}

/* FreeTDS does not say why it broke off. If it goes on without the name check, that was why. */
static bool fail_certificate(struct sqlserver *server, struct attempt attempt, struct err *err)
{
    attempt.any_name = true;
    if (attempt.ca_file && !try_login(server, &attempt, err))
        return false;
    if (server->trouble.server || server->process) {
        err_set(err, ERR_OPERATOR, "sqlserver.certificate",
                "the certificate of %s is made out to another name", attempt.where);
        return err_hint(err, "Give the server in `dsn` the name that its certificate has.");
    }
    if (!attempt.ca_file) {
        err_set(err, ERR_OPERATOR, "sqlserver.certificate", "%s offers no usable TLS",
                attempt.where);
        return err_hint(err, "Turn on TLS 1.2 at the server, or put Encrypt=false in `dsn`.");
    }
    err_set(err, ERR_OPERATOR, "sqlserver.certificate",
            "%s has no valid certificate from an authority in %s", attempt.where, attempt.ca_file);
    return err_hint(err, "Set CAFile in `dsn` to the authority that signed it. With "
                         "TrustServerCertificate=true any certificate passes, an impostor's too.");
}

static bool fail_login(struct sqlserver *server, const struct attempt *attempt, struct err *err)
{
    enum { UNTRUSTED_DOMAIN = 18452, PASSWORD_MUST_CHANGE = 18488 };
    const struct trouble *trouble = &server->trouble;
    if (trouble->server >= UNTRUSTED_DOMAIN && trouble->server <= PASSWORD_MUST_CHANGE) {
        /* The server's own words would quote the user's name. */
        err_set(err, ERR_OPERATOR, "sqlserver.password", "%s refused the login (error %d)",
                attempt->where, trouble->server);
        if (attempt->dsn->kerberos)
            return err_hint(err, "Have an administrator make a login for the keytab's account.");
        return err_hint(err, "Check the user and the password in `dsn`, and that the login is "
                             "neither disabled nor expired.");
    }
    if (trouble->server)
        return sqlserver_fail_message(trouble, err);
    if (strchr(trouble->server_name, ',') && !text_equal(trouble->server_name, attempt->name)) {
        err_set(err, ERR_RETRY, "sqlserver.connect", "%s redirects once more", attempt->where);
        return err_hint(err, "Check the server's routing, or name the last server in `dsn`.");
    }
    if (trouble->client == SYBEFCON && attempt->dsn->encrypt)
        return fail_certificate(server, *attempt, err);
    err_set(err, ERR_RETRY, "sqlserver.connect", "cannot connect to %s: %s", attempt->where,
            trouble->client == SYBETIME   ? "no answer in time"
            : trouble->client == SYBESEOF ? "it closed the connection"
                                          : trouble->client_text);
    return err_hint(err, "Check that the server is up and takes TCP, and that `dsn` is right.");
}

/* FreeTDS follows a redirect itself, but expects the first server's name in the second's
 * certificate, takes host\instance for a host, and in 1.3 keeps the first TLS session. Only the
 * name in its complaint, which then ends in a port, tells where it was sent. */
static bool take_redirect(struct sqlserver *server, struct attempt *attempt,
                          struct sqlserver_dsn *routed)
{
    struct arena *arena = server->arena;
    const char *name = server->trouble.server_name, *end = name, *comma = strchr(name, ',');
    while (char_is_word(*end, ".-_:$\\,"))
        end++;
    if (server->process || server->trouble.server || !comma || *end)
        return false;
    routed->host = arena_text(arena, (struct str){name, strcspn(name, "\\,")});
    routed->port = arena_text(arena, str_of(comma + 1));
    attempt->dsn = routed;
    attempt->name = arena_printf(arena, "%.*s", SERVER_NAME_MOST, name);
    attempt->where = arena_printf(arena, "%s (redirected to %s)", attempt->where, name);
    return true;
}

bool sqlserver_log_in(struct sqlserver *server, const struct sqlserver_dsn *dsn, struct err *err)
{
    /* These would send the login elsewhere, or write every record to a log. */
    static const char *const overrides[] = {"TDSDUMP", "TDSDUMPCONFIG", "TDSHOST", "TDSPORT",
                                            "TDSVER"};
    for (size_t i = 0; i < COUNT(overrides); i++)
        (void)unsetenv(overrides[i]);

    /* FreeTDS counts in seconds, and turns them into an int of milliseconds. */
    int64_t bounded = server->timeout < 20 * CLOCK_DAY ? server->timeout : 20 * CLOCK_DAY;
    int seconds = (int)((bounded + CLOCK_SECOND - 1) / CLOCK_SECOND);
    struct attempt attempt = {
        .dsn = dsn,
        .name = arena_printf(server->arena, "%.*s", SERVER_NAME_MOST, dsn->host),
        .where = arena_printf(server->arena, "SQL Server at %s%s%s", dsn->host,
                              dsn->port[0] ? "," : "", dsn->port),
        .seconds = seconds < LOGIN_SECONDS ? seconds : LOGIN_SECONDS,
    };
    struct sqlserver_dsn routed = *dsn;
    if (!check_strict(dsn, err) || !find_host(dsn->host, err) || !choose_ca_file(&attempt, err) ||
        !try_login(server, &attempt, err))
        return false;
    if (take_redirect(server, &attempt, &routed) && !try_login(server, &attempt, err))
        return false;
    if (!server->process)
        return fail_login(server, &attempt, err);
    dbsetuserdata(server->process, (BYTE *)&server->trouble);
    return dbsetopt(server->process, DBSETTIME, arena_printf(server->arena, "%d", seconds), 0) ||
           sqlserver_fail(server, err);
}
