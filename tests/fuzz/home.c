/* What home does with a request or a bundle. Its database is a stand-in that has no rows, and that
 * checks only that it is given text which Postgres would take. */
#include "agent/home/home.h"
#include "agent/state/event_words.h"
#include "platform/base/text.h"
#include "tests/fuzz/fuzz.h"

static bool take_query(struct db *db, const struct db_query *query, struct err *err)
{
    (void)db;
    for (size_t i = 0; i < query->param_count; i++)
        fuzz_expect(text_valid_len(str_of(query->params[i])) == str_of(query->params[i]).len);
    return err_none(err);
}

static void answer_request(struct arena *arena, struct fleet *fleet, struct request_reader *reader)
{
    struct request request = {arena, .trust = X509_TRUSTED, .peer = {"site", "", ""}};
    struct answer answer = {0};
    (void)request_take(reader, &request);
    (void)console_is_ours(&request);
    routes_handle(fleet, &request, &answer);
    fuzz_expect(json_parse(arena, buf_str(&answer.body)));
    buf_free(&answer.body);

    /* What would come after a token, or a site, that the database knew. */
    const cJSON *body = json_parse(arena, request.body);
    (void)x509_read_request(arena, json_word(body, "csr"), &(struct x509_facts){0});
    (void)receive_events(fleet, arena, "site", json_get(body, "events"), &(uint64_t){0},
                         &(struct err){0});
    (void)receive_heartbeat(fleet, arena, "site", body, request_header(&request, "Siphon-Instance"),
                            &(struct err){0});
    (void)event_summary(arena, body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct str bytes = {(const char *)data, size};
    struct home_config config = {0};
    struct db db = {take_query};
    struct fleet fleet = {&config, .db = &db};
    struct bundle bundle;
    struct err err = {0};
    fuzz_expect(bundle_read(&arena, bytes, &bundle, &err) || err.hint[0]);

    struct request_reader *reader = request_reader_open(&arena);
    int status = REQUEST_PARTIAL;
    for (size_t chunk = 1; bytes.len && status == REQUEST_PARTIAL; chunk *= 2)
        status = request_feed(reader, str_take(&bytes, chunk), ROUTES_BODY_MOST);
    if (status == REQUEST_WHOLE)
        answer_request(&arena, &fleet, reader);
    return 0;
}
