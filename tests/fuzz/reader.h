/* What the targets of the readers share: each record must survive JSON. */
#pragma once

#include <stdio.h>

#include "agent/format/format.h"
#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "agent/rename/fingerprint.h"
#include "agent/shape/observe.h"
#include "tests/fuzz/fuzz.h"

struct trial {
    struct str all, bytes;
    size_t chunk;
    struct json_parser *parser;
    struct observer *observer;
    uint64_t digest;
};

static inline bool give(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct trial *trial = context;
    struct str some = str_take(&trial->bytes, trial->chunk < room ? trial->chunk : room);
    memcpy(into, some.at, *got = some.len);
    return err_none(err);
}

static inline bool on_record(void *context, struct str record, uint64_t line, struct err *err)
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

static inline bool seek(void *context, uint64_t offset, struct err *err)
{
    struct trial *trial = context;
    trial->bytes = trial->all;
    (void)str_take(&trial->bytes, offset);
    return err_none(err);
}

static inline struct stream stream_of(struct arena *arena, struct str bytes, size_t chunk)
{
    const struct trial trial = {.all = bytes, .bytes = bytes, .chunk = chunk};
    return (struct stream){give, arena_copy(arena, &trial, sizeof trial), seek, bytes.len};
}

/* A digest of the records, or 0 if the input is refused. */
static inline uint64_t read_all(struct arena *arena, struct stream bytes, struct reading reading,
                                bool knows_id)
{
    struct trial trial = {.parser = json_parser_open(arena),
                          .observer = observer_open(arena, &(struct conventions){0}),
                          .digest = 1};
    struct sink sink = format_sink(&trial, on_record);
    struct err err = {0};
    if (knows_id)
        texts_add(arena, &sink.known, "id");
    reading.arena = arena;
    reading.origin = "";
    reading.scratch = P_tmpdir;
    bool ok = format_read(bytes, &reading, &sink, &err);
    fuzz_expect(ok == err_none(&err) && (ok || err.hint[0]));
    (void)observer_shape(trial.observer, reading.header_found);
    return ok ? trial.digest : 0;
}
