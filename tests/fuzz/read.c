/* The readers give the same records however the bytes arrive, and each record survives JSON. */
#include "agent/format/format.h"
#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "agent/rename/fingerprint.h"
#include "agent/shape/observe.h"
#include "tests/fuzz/fuzz.h"

struct trial {
    struct str bytes;
    size_t chunk;
    struct json_parser *parser;
    struct observer *observer;
    uint64_t digest;
};

static bool give(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct trial *trial = context;
    struct str some = str_take(&trial->bytes, trial->chunk < room ? trial->chunk : room);
    memcpy(into, some.at, *got = some.len);
    return err_none(err);
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct trial *trial = context;
    SCOPED(buf_free) struct buf json = {0}, again = {0};
    SCOPED(fingerprint_reader_free) struct fingerprint_reader fingerprints = {0};
    struct value parsed;
    render_json(&json, (struct value){VALUE_OBJECT, record});
    fuzz_expect(!json_parser_run(trial->parser, buf_str(&json), &parsed));
    render_json(&again, parsed);
    fuzz_expect(str_equal(buf_str(&json), buf_str(&again)));
    (void)fingerprint_read(&fingerprints, record);
    trial->digest = hash_mix(trial->digest + line, record_digest(record).low);
    return observer_add(trial->observer, record, line, err);
}

/* 0 if the input is refused. */
static uint64_t read_in_chunks(struct str bytes, size_t chunk)
{
    static const char *const encodings[] = {NULL,           NULL,     NULL,
                                            "windows-1252", "utf-16", "shift_jis"};
    SCOPED(arena_free) struct arena arena = {0};
    struct reading reading = {.format = &formats[fuzz_choose(&bytes, 4)]};
    reading.encoding = encodings[fuzz_choose(&bytes, COUNT(encodings))];
    unsigned settings = fuzz_choose(&bytes, 256) ^ '0'; /* a seed's 0 sets none */
    reading.records = settings & 1 ? "a.b" : NULL;
    reading.delimiter = settings & 2 ? ';' : '\0';
    reading.header_row = settings & 4 ? 2 : 0;
    reading.quote.set = settings & 16;
    reading.escape = settings & 32 ? '\\' : '\0';
    if (settings & 64)
        reading.skip_rows = (struct rows_setting){true, 1};
    if (settings & 128)
        reading.footer_rows = (struct rows_setting){true, 2};
    struct trial trial = {bytes, chunk, json_parser_open(&arena),
                          observer_open(&arena, &(struct conventions){0}), 1};
    struct sink sink = format_sink(&trial, on_record);
    if (settings & 8)
        texts_add(&arena, &sink.known, "id");
    struct err err = {0};
    bool ok = format_read((struct stream){.read = give, .context = &trial}, &reading, &sink, &err);
    fuzz_expect(ok == err_none(&err) && (ok || err.hint[0]));
    (void)observer_shape(trial.observer, reading.header_found);
    return ok ? trial.digest : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    fuzz_expect(read_in_chunks(bytes, SIZE_MAX) == read_in_chunks(bytes, size / 7 + 1));
    return 0;
}
