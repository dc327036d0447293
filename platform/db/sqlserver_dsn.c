#include "platform/db/sqlserver_dsn.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "platform/crypto/crypto.h"

enum key {
    SERVER,
    PORT,
    INSTANCE,
    DATABASE,
    USER,
    PASSWORD,
    ENCRYPT,
    TRUST,
    CA_FILE,
    CERTIFIED,
    INTENT,
    INTEGRATED,
    IGNORED
};

struct parser {
    struct arena *arena;
    struct sqlserver_dsn *dsn;
    char *values[IGNORED + 1];
    unsigned settings; /* how many pairs have been read */
};

/* In lower case and without spaces. The last are what strings made for other programs carry. */
static const char *const synonyms[] = {
    [SERVER] = " server datasource address addr networkaddress servername ",
    [PORT] = " port portnumber ",
    [INSTANCE] = " instance instancename ",
    [DATABASE] = " database initialcatalog databasename ",
    [USER] = " userid uid user username ",
    [PASSWORD] = " password pwd ",
    [ENCRYPT] = " encrypt ",
    [TRUST] = " trustservercertificate ",
    [CA_FILE] = " cafile certificate ",
    [CERTIFIED] = " hostnameincertificate ",
    [INTENT] = " applicationintent ",
    [INTEGRATED] = " integratedsecurity trusted_connection ",
    [IGNORED] =
        (" driver provider app appname applicationname pooling persistsecurityinfo timeout"
         " connecttimeout connectiontimeout logintimeout commandtimeout querytimeout"
         " multipleactiveresultsets mars_connection multisubnetfailover failoverpartner"
         " failover_partner transparentnetworkipresolution ipaddresspreference packetsize"
         " connectretrycount connectretryinterval minpoolsize maxpoolsize poolblockingperiod"
         " connectionlifetime loadbalancetimeout enlist workstationid wsid "),
};

#define NO " false no 0 "

/* What Siphon cannot do, and the values that do not ask for it. */
static const struct limit {
    const char *names, *harmless, *hint;
} limits[] = {
    {" authentication ", " sqlpassword notspecified ",
     "Remove it, and give the User Id and Password of a SQL login."},
    {" columnencryptionsetting columnencryption ", " disabled ",
     "Remove it, and leave out the columns under Always Encrypted, which Siphon cannot decrypt."},
    {" servercertificate truststore truststorepassword ", "",
     "Remove it, and set CAFile to a PEM file of the authority that signed the certificate."},
    {" attachdbfilename userinstance ", NO,
     "Remove it, attach the file to a server, and name it in Database."},
    {" language currentlanguage ", " us_english english ",
     "Remove it. Sessions are in us_english, so write the dates in a `query` as '20260325'."},
};

/* Whether `word` is in a list that has a space on both sides of each. */
static bool among(const char *word, const char *list)
{
    char wanted[32] = " ";
    size_t len = 1;
    for (; *word && len < sizeof wanted - 2; word++)
        if (!char_is_space(*word))
            wanted[len++] = (char)tolower((uint8_t)*word);
    wanted[len] = ' ';
    return !*word && strstr(list, wanted);
}

static bool refuse(struct parser *parser, const char *name, const char *fault, const char *hint)
{
    parser->dsn->problem = arena_printf(parser->arena, "%s in `dsn` %s", name, fault);
    parser->dsn->hint = hint;
    return false;
}

static bool is_name(const char *text, const char *marks)
{
    size_t len = 0;
    while (char_is_word(text[len], marks))
        len++;
    return !text[len] && len <= 200;
}

/* After the password it may be the rest of one that holds a semicolon, and before the server the
 * text may be some other secret. There it is told by its place. */
static bool refuse_unknown(struct parser *parser, const char *name)
{
    if (!parser->values[SERVER] || parser->values[PASSWORD] || !is_name(name, " _"))
        name = arena_printf(parser->arena, "setting number %u", parser->settings);
    return refuse(parser, name, "is not one that Siphon knows",
                  "Correct or remove it. Put a password that holds ; in braces, or in a URL "
                  "percent-encode it.");
}

static bool set(struct parser *parser, const char *name, char *value)
{
    for (const struct limit *limit = limits; limit < limits + COUNT(limits); limit++)
        if (among(name, limit->names))
            return among(value, limit->harmless) ||
                   refuse(parser, name, "asks for what Siphon cannot do", limit->hint);
    enum key key = SERVER;
    while (key <= IGNORED && !among(name, synonyms[key]))
        key++;
    if (key > IGNORED)
        return refuse_unknown(parser, name);
    if (key != IGNORED && parser->values[key])
        return refuse(parser, name, "is given twice", "Remove one of them.");
    parser->values[key] = value;
    return true;
}

static char *skip_spaces(char *text)
{
    return text + strspn(text, " \t\r\n");
}

static char *trim(char *text)
{
    text = skip_spaces(text);
    text[str_trim(str_of(text)).len] = '\0';
    return text;
}

/* Ends `text` at `mark` and returns what followed, or NULL if there is no such mark. */
static char *split(char *text, char mark)
{
    char *rest = strchr(text, mark);
    if (rest)
        *rest++ = '\0';
    return rest;
}

/* In place. The closing quote is doubled to stand for itself. Returns what follows it, or NULL. */
static char *unquote(char *value)
{
    char closing = (char)(*value == '{' ? '}' : *value);
    for (char *in = value + 1; *in; in++) {
        if (*in == closing && *++in != closing) {
            *value = '\0';
            return in;
        }
        *value++ = *in;
    }
    return NULL;
}

static bool read_pairs(struct parser *parser, char *rest)
{
    while (*(rest += strspn(rest, "; \t\r\n"))) {
        char *name = rest, *value = split(name, '=');
        if (!value)
            return false;
        value = skip_spaces(value);
        if (*value && strchr("{\"'", *value)) {
            rest = unquote(value);
            if (!rest || (*(rest = skip_spaces(rest)) && *rest != ';'))
                return false;
        } else {
            char *end = value + strcspn(value, ";");
            rest = end + (*end == ';');
            *end = '\0';
            value = trim(value);
        }
        parser->settings++;
        if (!set(parser, trim(name), value))
            return false;
    }
    return true;
}

static bool percent_decode(char *text)
{
    char *out = text;
    for (; text && *text; text++, out++) {
        *out = *text;
        if (*text != '%')
            continue;
        if (!isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
            return false;
        *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        text += 2;
        if (!*out)
            return false;
    }
    if (out)
        *out = '\0';
    return true;
}

static bool read_query(struct parser *parser, char *query)
{
    for (char *name; (name = strsep(&query, "&"));) {
        char *value = split(name, '=');
        parser->settings++;
        if (*name &&
            !(value && percent_decode(name) && percent_decode(value) && set(parser, name, value)))
            return false;
    }
    return true;
}

static void read_host(struct parser *parser, char *host)
{
    char *bracket = strchr(host, ']');
    parser->values[PORT] = split(bracket ? bracket : host, ':');
    parser->values[SERVER] = host;
}

/* user:password@host:port/path?query, where the path is the instance if the query names the
 * database. An @ past the host is the end of a password that held one of the other marks. */
static bool read_url(struct parser *parser, char *url)
{
    char **values = parser->values;
    if (strchr(url + strcspn(url, "/?"), '@'))
        return false;
    char *query = split(url, '?'), *path = split(url, '/'), *host = strrchr(url, '@');
    if (host) {
        *host++ = '\0';
        values[USER] = url;
        values[PASSWORD] = split(url, ':');
    } else {
        host = url;
    }
    read_host(parser, host);
    if (!percent_decode(values[USER]) || !percent_decode(values[PASSWORD]) ||
        !percent_decode(host) || !percent_decode(path) || !read_query(parser, query))
        return false;
    return !path || !*path || set(parser, values[DATABASE] ? "instance" : "database", path);
}

/* host\instance:port;key=value, where a pair may name the host instead. */
static bool read_jdbc(struct parser *parser, char *url)
{
    char *pairs = split(url, ';');
    if (*url)
        read_host(parser, url);
    return pairs && read_pairs(parser, pairs);
}

static bool read_any(struct parser *parser, char *text)
{
    static const char url[] = "sqlserver://", jdbc[] = "jdbc:sqlserver://";
    if (strncasecmp(text, url, strlen(url)) == 0)
        return read_url(parser, text + strlen(url));
    if (strncasecmp(text, jdbc, strlen(jdbc)) == 0)
        return read_jdbc(parser, text + strlen(jdbc));
    return read_pairs(parser, text);
}

/* tcp:host\instance,port */
static bool read_server(struct parser *parser)
{
    char *host = parser->values[SERVER], *port = split(host, ','), *instance = split(host, '\\');
    host = trim(host + (strncasecmp(host, "tcp:", 4) == 0 ? 4 : 0));
    size_t len = strlen(host);
    if (host[0] == '[' && host[len - 1] == ']') {
        host[len - 1] = '\0';
        host++;
    }
    parser->values[SERVER] = host;
    return (!port || set(parser, "port", trim(port))) &&
           (!instance || set(parser, "instance", trim(instance)));
}

static bool read_flag(const char *value, bool *flag)
{
    if (!value)
        return true;
    *flag = among(value, " true yes 1 mandatory ");
    return *flag || among(value, " false no 0 optional disable ");
}

/* Whether checking the certificate against `host` asks no less than `name` does. */
static bool covers(const char *name, const char *host)
{
    return strcasecmp(name, host) == 0 ||
           (name[0] == '*' && name[1] && strcasecmp(name + 1, strchrnul(host, '.')) == 0);
}

static bool read_choices(struct parser *parser, const char *const *given)
{
    struct sqlserver_dsn *dsn = parser->dsn;
    dsn->strict = among(given[ENCRYPT], " strict ");
    dsn->read_only = among(given[INTENT], " readonly ");
    if (!dsn->strict && !read_flag(parser->values[ENCRYPT], &dsn->encrypt))
        return refuse(parser, "Encrypt", "has an unknown value", "Write true, strict or false.");
    if (!read_flag(parser->values[TRUST], &dsn->trust))
        return refuse(parser, "TrustServerCertificate", "has an unknown value",
                      "Write true or false.");
    dsn->trust &= !dsn->strict; /* as in Microsoft's drivers */
    dsn->kerberos = among(given[INTEGRATED], " sspi ");
    if (!dsn->kerberos && !read_flag(parser->values[INTEGRATED], &dsn->kerberos))
        return refuse(parser, "Integrated Security", "has an unknown value",
                      "Write true or false.");
    if (dsn->kerberos && (dsn->user[0] || dsn->password[0]))
        return refuse(parser, "Integrated Security", "does not go with a user or a password",
                      "Remove those, and set `keytab`. Or remove it, and for a Windows account "
                      "write DOMAIN\\name.");
    if (given[INTENT][0] && !among(given[INTENT], " readonly readwrite "))
        return refuse(parser, "ApplicationIntent", "has an unknown value",
                      "Write ReadOnly or ReadWrite.");
    if (given[CERTIFIED][0] && dsn->encrypt && !dsn->trust && !covers(given[CERTIFIED], dsn->host))
        return refuse(parser, "HostNameInCertificate", "is not the server's name",
                      "Remove it, and give Server a name that the certificate has.");
    return true;
}

static bool is_sound(const struct sqlserver_dsn *dsn)
{
    char *end;
    long port = strtol(dsn->port, &end, 10);
    bool one_colon = strchr(dsn->host, ':') && strchr(dsn->host, ':') == strrchr(dsn->host, ':');
    /* An = is what a forgotten semicolon leaves. */
    return dsn->host[0] && is_name(dsn->host, ".-_:") && !one_colon &&
           is_name(dsn->instance, "_$-") && (dsn->user[0] || dsn->kerberos) &&
           !strchr(dsn->user, '=') && !strchr(dsn->database, '=') && !strchr(dsn->ca_file, '=') &&
           (!dsn->port[0] || (char_is_digit(dsn->port[0]) && !*end && port > 0 && port < 65536));
}

bool sqlserver_dsn_parse(struct arena *arena, const char *text, struct sqlserver_dsn *dsn)
{
    struct buf *copy = crypto_buffer(arena);
    buf_add(copy, str_trim(str_of(text)));
    *dsn = (struct sqlserver_dsn){0};
    struct parser parser = {.arena = arena, .dsn = dsn};
    char **values = parser.values;
    if (!read_any(&parser, buf_text(copy)) || !values[SERVER] || !read_server(&parser))
        return false;

    const char *given[IGNORED];
    for (size_t i = 0; i < COUNT(given); i++)
        given[i] = values[i] ? values[i] : "";
    *dsn = (struct sqlserver_dsn){
        .host = among(given[SERVER], " . (local) ") ? "localhost" : given[SERVER],
        .instance = given[INSTANCE],
        .port = given[PORT],
        .database = given[DATABASE],
        .user = given[USER],
        .password = given[PASSWORD],
        .ca_file = given[CA_FILE],
        .encrypt = true,
    };
    return read_choices(&parser, given) && is_sound(dsn);
}
