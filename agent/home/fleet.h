/* Home's tables in Postgres, which any number of homes can share. After a failure, call
 * fleet_close; the next statement connects again. */
#pragma once

#include "config/home.h"
#include "platform/base/json.h"
#include "platform/db/db.h"
#include "platform/net/x509.h"

struct authority {
    struct x509_pair pair;
    const char *fingerprint;
    const char *trusted; /* for sites' certificates: this one, and any in `tls.ca` */
};

struct fleet {
    const struct home_config *config;
    struct authority authority;
    struct arena connection;
    struct db *db;
    const struct operator_key *signer; /* with which the console may give orders, or NULL */
};

/* Without the authority, as on an operator's machine; with it; or making what is missing. */
enum fleet_use { FLEET_TABLES, FLEET_WHOLE, FLEET_CREATE };

/* Closes with the arena. */
struct fleet *fleet_open(struct arena *, const struct home_config *, enum fleet_use, struct err *);

/* Undoes an open transaction. */
void fleet_close(struct fleet *);

/* fleet_sql("SELECT $1, $2", a, b) */
#define fleet_sql(text, ...)                                                                       \
    ((struct db_query){text, (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))})

bool fleet_run(struct fleet *, struct db_query, struct err *);
bool fleet_each(struct fleet *, struct db_query, db_row_fn *, void *context, struct err *);
bool fleet_ask(struct fleet *, struct arena *, struct db_query, const char **cells, size_t count,
               struct err *);

/* For a query whose one column is JSON: gives each row to `each`, or adds it to `array`. */
bool fleet_each_json(struct fleet *, struct db_query, void (*each)(void *context, const cJSON *),
                     void *context, struct err *);
bool fleet_collect(struct fleet *, struct db_query, cJSON *array, struct err *);

bool fleet_begin(struct fleet *, struct err *);

/* Whether home has turned down what a site asked for, as against having failed itself. */
bool fleet_refused(const struct err *);

/* Commits if `ok`, and otherwise undoes. Returns whether it has committed. */
bool fleet_end(struct fleet *, bool ok, struct err *);

/* authority.c. Opening makes the authority if it is missing. */
bool authority_exists(const struct home_config *);
bool authority_open(struct arena *, struct fleet *, struct err *);

/* `request` must have passed x509_read_request. */
const char *authority_certify(struct arena *, const struct authority *, const char *request,
                              const char *site, int64_t life);

/* What home shows to sites: `tls.cert`, or else a certificate made now for `hostnames`. */
struct stream_tls *authority_tls(struct arena *, const struct fleet *, struct err *);

/* Of a row of `sites`, in SQL. */
#define FLEET_PATIENCE "(3 * heartbeat_seconds + 2) * interval '1s'"
#define FLEET_DUPLICATE "coalesce(duplicate_at > now() - 3 * " FLEET_PATIENCE ", false)"
#define FLEET_ISO(column) "to_char(" column ", 'YYYY-MM-DD\"T\"HH24:MI:SS.MS\"Z\"')"
