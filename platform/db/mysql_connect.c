/* A mysql:// URL, and logging in by it. */
#include "platform/db/mysql.h"

#include <stdlib.h>
#include <strings.h>

#include <mariadb/errmsg.h>

#include "platform/net/url.h"
#include "platform/net/x509.h"

enum mode { MODE_DISABLED, MODE_PREFERRED, MODE_REQUIRED, MODE_VERIFIED, MODES };
enum { SSL_MODE, SSL_CA, SSL_CERT, SSL_KEY, SOCKET, SETTINGS };

struct login {
    struct url_parts url;
    const char *settings[SETTINGS];
    enum mode mode;
    const char *problem;
};

static bool parse(struct arena *arena, const char *dsn, struct login *login)
{
    static const char *const names[] = {"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket"};
    static const char *const modes[] = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_IDENTITY"};
    *login = (struct login){0};
    /* An unescaped @ or / in the password moves part of it into the path, which errors quote. */
    if (!url_split(arena, dsn, &login->url) || strchr(login->url.path, '@') ||
        !(text_equal(login->url.scheme, "mysql") || text_equal(login->url.scheme, "mariadb")))
        return false;
    list_each (pair, &login->url.query) {
        size_t i = 0;
        while (i < SETTINGS && strcasecmp(names[i], pair->name) != 0)
            i++;
        if (i == SETTINGS) {
            login->problem = "a mysql:// URL takes only ssl-mode, ssl-ca, ssl-cert, ssl-key and "
                             "socket after its ?";
            return false;
        }
        login->settings[i] = pair->value;
    }
    const char *mode = login->settings[SSL_MODE];
    mode = mode ? mode : modes[login->settings[SSL_CA] ? MODE_VERIFIED : MODE_PREFERRED];
    while (login->mode < MODES && strcasecmp(modes[login->mode], mode) != 0)
        login->mode++;
    if (login->mode == MODES)
        login->problem = "ssl-mode must be DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY";
    return !login->problem;
}

bool mysqldb_address(struct arena *arena, const char *dsn, struct db_address *address)
{
    SCOPED(arena_free) struct arena secret = {0};
    struct login login;
    bool ok = parse(&secret, dsn, &login);
    *address = (struct db_address){.problem = login.problem};
    if (ok)
        *address = (struct db_address){.host = arena_text(arena, str_of(login.url.host)),
                                       .port = arena_text(arena, str_of(login.url.port)),
                                       .database = arena_text(arena, str_of(login.url.path)),
                                       .has_password = login.url.password[0] != '\0'};
    return ok;
}

/* A server must not be able to ask for a file, nor for the password in the clear. */
static bool attempt(struct mysql *my, const struct login *login, enum mode mode)
{
    const char *const *settings = login->settings;
    const unsigned seconds = (unsigned)(my->timeout / CLOCK_SECOND) + 1,
                   brief = seconds < 15 ? seconds : 15;
    const unsigned never = 0,
                   protocol = settings[SOCKET] ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const my_bool secure = (my_bool)(mode != MODE_DISABLED),
                  verifies = (my_bool)(mode == MODE_VERIFIED);
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        {MYSQL_OPT_LOCAL_INFILE, &never},
        {MARIADB_OPT_RESTRICTED_AUTH,
         "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519"},
        {MYSQL_OPT_PROTOCOL, &protocol},
        {MYSQL_OPT_CONNECT_TIMEOUT, &brief},
        {MYSQL_OPT_READ_TIMEOUT, &seconds},
        {MYSQL_OPT_WRITE_TIMEOUT, &seconds},
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_OPT_SSL_ENFORCE, &secure},
        {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies},
        {MYSQL_OPT_SSL_CA, !verifies          ? NULL
                           : settings[SSL_CA] ? settings[SSL_CA]
                                              : x509_host_file()},
        {MYSQL_OPT_SSL_CERT, secure ? settings[SSL_CERT] : NULL},
        {MYSQL_OPT_SSL_KEY, secure ? settings[SSL_KEY] : NULL},
    };
    mysql_close(my->conn);
    my->conn = mem_check(mysql_init(NULL));
    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i].value && mysql_options(my->conn, options[i].option, options[i].value) != 0)
            return false;
    const struct url_parts *url = &login->url;
    return mysql_real_connect(my->conn, settings[SOCKET] ? "localhost" : url->host, url->user,
                              url->password, url->path[0] ? url->path : NULL,
                              url->port[0] ? (unsigned)strtoul(url->port, NULL, 10) : MYSQL_PORT,
                              settings[SOCKET], 0);
}

/* Only while it verifies does the library stop at a server without TLS. Otherwise it would go on in
 * the clear, and send the password as if it did not. So that is always tried first. */
bool mysqldb_connect(struct mysql *my, const char *dsn, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct login login;
    if (!parse(&arena, dsn, &login)) {
        err_set(err, ERR_OPERATOR, "mysql.dsn", "%s",
                login.problem ? login.problem : "`dsn` is not a mysql:// URL");
        return err_hint(err, "Write mysql://USER:PASSWORD@HOST/DATABASE, with any @ or / in the "
                             "password percent-encoded.");
    }
    if (attempt(my, &login, login.mode ? MODE_VERIFIED : MODE_DISABLED))
        return true;
    bool lacks = strstr(mysql_error(my->conn), "does not support");
    if (mysql_errno(my->conn) == CR_SSL_CONNECTION_ERROR &&
        login.mode <= (lacks ? MODE_PREFERRED : MODE_REQUIRED) &&
        attempt(my, &login, lacks ? MODE_DISABLED : MODE_REQUIRED))
        return true;
    return mysqldb_fail(my, err);
}
