#include "tests/unit/export.h"

#include <inttypes.h>

#include "agent/mapping/row.h"
#include "agent/shape/observe.h"
#include "agent/sync/drivers.h"

struct taken {
    struct arena *arena;
    LIST(struct str) records;
    text_list said;
    bool listed; /* by a header */
};

static bool give(void *bytes, char *into, size_t room, size_t *got, struct err *err)
{
    struct str some = str_take(bytes, room);
    memcpy(into, some.at, *got = some.len);
    return err_none(err);
}

struct stream unit_stream(struct str *bytes)
{
    return (struct stream){.read = give, .context = bytes};
}

static bool take_record(void *context, struct str record, uint64_t line, struct err *err)
{
    (void)line;
    struct taken *taken = context;
    *list_add(taken->arena, &taken->records) =
        (struct str){arena_text(taken->arena, record), record.len};
    return err_none(err);
}

static bool take_bad(void *context, const char *cause, struct str text, uint64_t line,
                     struct err *err)
{
    (void)text;
    struct taken *taken = context;
    texts_add(taken->arena, &taken->said,
              arena_printf(taken->arena, "bad line %" PRIu64 ": %s", line, cause));
    return err_none(err);
}

static struct taken take_all(struct arena *arena, struct reading reading, const char *text,
                             text_list known, text_list expected)
{
    struct taken taken = {.arena = arena};
    struct sink sink = format_sink(&taken, take_record);
    sink.bad = take_bad;
    sink.known = known;
    sink.expected = expected;
    struct err err = {0};
    struct str bytes = str_of(text);
    if (!format_read(unit_stream(&bytes), &reading, &sink, &err))
        texts_add(arena, &taken.said,
                  arena_printf(arena, "[%s] %s %s", err.code, err.message, err.hint));
    taken.listed = reading.header_found;
    if (reading.header_guessed)
        texts_add(arena, &taken.said,
                  arena_printf(arena, "guessed header on line %" PRIu64, reading.header_found));
    if (reading.units_line)
        texts_add(arena, &taken.said,
                  arena_printf(arena, "left out units on line %" PRIu64, reading.units_line));
    if (reading.totals_line)
        texts_add(arena, &taken.said,
                  arena_printf(arena, "left out totals on line %" PRIu64, reading.totals_line));
    return taken;
}

static const char *cells_of(struct arena *arena, const struct taken *taken)
{
    text_list rows = {0};
    list_each (record, &taken->records) {
        text_list cells = {0};
        for (struct str rest = *record; rest.len;)
            texts_add(arena, &cells, arena_text(arena, member_take(&rest).value.bytes));
        texts_add(arena, &rows, texts_join(arena, &cells, ","));
    }
    return texts_join(arena, &rows, "|");
}

void csv_check(struct arena *arena, const struct csv_example *examples, size_t count)
{
    for (const struct csv_example *example = examples; example < examples + count; example++) {
        struct reading reading = example->reading;
        text_list expected = {0};
        reading.format = format_named("csv");
        if (!example->keyless)
            texts_add(arena, &expected, "id");
        struct taken taken = take_all(arena, reading, example->text, (text_list){0}, expected);
        const char *said = texts_join(arena, &taken.said, "\n"), *cells = cells_of(arena, &taken);
        bool right = example->says[0] || !said[0];
        for (size_t i = 0; i < COUNT(example->says) && example->says[i]; i++)
            right &= strstr(said, example->says[i]) != NULL;
        /* A file that must load may bring one note, and nothing else. */
        if (example->records && example->says[0] && !strstr(example->says[0], "bad line"))
            right &= taken.said.len == 1;
        if (!right || (example->records && !text_equal(cells, example->records)))
            fail_msg("%s\ngave: %s\nand said: %s", example->text, cells, said);
    }
}

static const char *parse(struct arena *arena, const char *settings, struct config *config)
{
    struct loader loader = {.arena = arena, .folder = "."};
    const char *text = arena_printf(
        arena, "connections: {c: {source: {type: file}, resources: {r: {key: id, %s%s}}}}",
        strstr(settings, "path:") ? "" : "path: r.csv, ", settings);
    config_parse(&loader, str_of(text), &drivers, config);
    text_list problems = {0};
    list_each (problem, &loader.problems)
        texts_add(arena, &problems, problem->text);
    return texts_join(arena, &problems, "\n");
}

const char *unit_problems(struct arena *arena, const char *settings)
{
    return parse(arena, settings, &(struct config){0});
}

const struct config_resource *unit_resource(struct arena *arena, const char *settings)
{
    struct config *config = arena_alloc(arena, sizeof *config);
    assert_string_equal(parse(arena, settings, config), "");
    return config->resources.at;
}

static void make_rows(struct arena *arena, const struct taken *taken, const column_list *columns,
                      struct loaded *loaded)
{
    static const struct limits limits = {0};
    struct row_maker *maker = row_maker_open(arena, columns, false, &limits);
    text_list rows = {0};
    list_each (record, &taken->records) {
        struct row row = {0};
        text_list cells = {0};
        loaded->misfits += row_make(maker, *record, &row);
        for (size_t i = 0; i < columns->len; i++)
            texts_add(arena, &cells, row.cells[i].at ? arena_text(arena, row.cells[i]) : "NULL");
        texts_add(arena, &rows, texts_join(arena, &cells, ","));
    }
    loaded->rows = texts_join(arena, &rows, "|");
}

struct loaded unit_load(struct arena *arena, const struct config_resource *resource,
                        const struct shape *baseline, const char *format, const char *text)
{
    struct mapping_inputs inputs = {.resource = resource, .baseline = baseline};
    struct mapping mapping = mapping_bind(arena, &inputs);
    text_list expected = {0};
    list_each (use, &mapping.uses)
        texts_add(arena, &expected, use->field);
    struct taken taken = take_all(arena, (struct reading){.format = format_named(format)}, text,
                                  shape_names(arena, baseline, true), expected);

    struct observer *observer = observer_open(arena, &resource->conventions);
    list_each (record, &taken.records)
        assert_true(observer_add(observer, *record, 1, &(struct err){0}));
    struct shape *run = arena_alloc(arena, sizeof *run);
    *run = observer_shape(observer, taken.listed);
    inputs.run = run;

    struct comparison comparison = {
        .baseline = baseline, .run = run, .uses = mapping_bind(arena, &inputs).uses};
    struct loaded loaded = {.said = texts_join(arena, &taken.said, "\n"),
                            .drift = drift_compare(arena, &comparison)};
    drift_judge(arena, &loaded.drift, &comparison, &resource->drift);

    inputs.baseline = &loaded.drift.next;
    mapping = mapping_bind(arena, &inputs);
    make_rows(arena, &taken, &mapping.columns, &loaded);
    return loaded;
}
