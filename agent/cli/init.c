#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/cli/cli.h"
#include "agent/connect/connect.h"
#include "agent/inspect/survey.h"
#include "agent/mapping/automatic.h"
#include "agent/review/held.h"
#include "agent/sync/drivers.h"
#include "config/yaml_text.h"
#include "platform/base/encoding.h"
#include "platform/os/file.h"
#include "storage/owner.h"
#include "storage/secrets.h"

struct draft {
    struct arena *arena;
    const struct init_origin *origin;
    struct survey survey; /* of the resource that is being written */
    text_list resources;
    struct buf text;
};

/* Nothing if `value` is NULL. */
static void write_option(struct draft *draft, const char *name, const char *value)
{
    if (value)
        buf_printf(&draft->text, "        %s: %s\n", name, yaml_text(draft->arena, value));
}

static void write_count(struct draft *draft, const char *name, uint64_t count)
{
    if (count)
        buf_printf(&draft->text, "        %s: %" PRIu64 "\n", name, count);
}

static void write_format(struct draft *draft)
{
    const struct reading *reading = &draft->survey.reading;
    write_option(draft, "member", draft->survey.member);
    write_option(draft, "sheet", reading->sheet);
    write_option(draft, "encoding", reading->encoding);
    write_option(draft, "records", reading->records);
    write_option(draft, "delimiter",
                 reading->delimiter ? (char[]){reading->delimiter, '\0'} : NULL);
    if (reading->arrays.len)
        buf_printf(&draft->text,
                   "        # These repeat, and so are arrays even where there is one. Add any "
                   "other that may.\n"
                   "        arrays: %s\n",
                   yaml_list(draft->arena, &reading->arrays));
    if (!reading->columns.len)
        return;
    write_option(draft, "format", reading->format->name);
    write_count(draft, "headerRow", reading->header_row);
    write_count(draft, "skipRows", reading->skip_rows.count);
    write_count(draft, "footerRows", reading->footer_rows.count);
    buf_printf(&draft->text, "        # A guess from the blanks in this file. Compare it with the "
                             "export's description.\n"
                             "        columns:\n");
    list_each (column, &reading->columns)
        buf_printf(&draft->text, "          %s: %zu-%zu\n", yaml_text(draft->arena, column->name),
                   column->first, column->last);
}

/* A field that its own values leave in doubt is not settled by another's: it votes for both. */
static unsigned vote(unsigned clues)
{
    return clues == CLUE_DOUBT ? 7 : clues & ~(unsigned)CLUE_DOUBT;
}

/* What the whole file agrees on is written down, so that later runs need not show it again. */
static void write_reading(struct draft *draft)
{
    unsigned orders = 0, marks = 0;
    list_each (field, &draft->survey.shape.fields) {
        orders |= field->dated
                      ? vote(field_looks_year_first(field) ? CLUE_DOUBT : field->notation.orders)
                      : 0;
        marks |= field->types == TYPE_NUMBER ? vote(field->notation.marks) : 0;
    }
    write_format(draft);
    if (draft->survey.nulls.len)
        buf_printf(
            &draft->text,
            "        # These stand among numbers or dates, and count as null in every field.\n"
            "        nulls: %s\n",
            yaml_list(draft->arena, &draft->survey.nulls));
    if (clues_settle(orders))
        buf_printf(&draft->text, "        dateOrder: %s\n",
                   clues_settle(orders) == ORDER_DMY ? "dmy" : "mdy");
    else if (orders & CLUE_DOUBT)
        buf_printf(&draft->text, "        # dateOrder: dmy   # or mdy, or ymd. The dates here read "
                                 "in more than one way, so say which.\n");
    if (clues_settle(marks))
        buf_printf(&draft->text, "        decimalMark: \"%c\"\n",
                   clues_settle(marks) == MARK_POINT ? '.' : ',');
    else if (marks & CLUE_DOUBT)
        buf_printf(&draft->text, "        # decimalMark: \".\"   # or \",\". Numbers such as 1.234 "
                                 "load as NULL until you say.\n");
}

static void write_key(struct draft *draft)
{
    if (draft->survey.key)
        buf_printf(
            &draft->text,
            "        # A guess: it is different in every record of this %s.\n"
            "        key: %s\n"
            "        # Set to true to mark the rows of records that vanish from the source.\n"
            "        detectDeletes: false\n",
            draft->origin->noun, yaml_text(draft->arena, draft->survey.key));
    else
        buf_printf(
            &draft->text,
            "        # No field looks like a key, so each run replaces the rows. If some fields\n"
            "        # together identify a record, write `key: [a, b]` and remove `syncMode`.\n"
            "        syncMode: overwrite\n");
}

/* Each is true of this file, and only its owner knows whether it must always be. */
static void write_checks(struct draft *draft)
{
    enum { MOST_FIELDS = 3 };
    const struct shape *shape = &draft->survey.shape;
    size_t proposed = 0;
    buf_printf(&draft->text,
               "        # A run that breaks a check is held. These hold for this %s:\n"
               "        # checks:\n"
               "        #   - { records: { min: %" PRIu64 " } }\n",
               draft->origin->noun, (shape->records + 1) / 2);
    list_each (field, &shape->fields)
        if (field->types && !field->nullable && field->present == shape->records &&
            !strstr(field->name, "[]") && !text_equal(field->name, draft->survey.key) &&
            proposed++ < MOST_FIELDS)
            buf_printf(&draft->text, "        #   - { field: %s, required: true }\n",
                       yaml_text(draft->arena, field->name));
}

static void write_columns(struct draft *draft)
{
    struct arena *arena = draft->arena;
    struct names names = {.shape = &draft->survey.shape};
    text_list omitted = {0};
    saved_list columns =
        automatic_columns(arena, &(saved_list){0},
                          transform_open(arena, &(step_list){0}, &names, NULL), false, &omitted);
    if (omitted.len)
        log_warning("a table takes 1,000 columns, so %s from `%s` on will only be in `data`",
                    text_plural(arena, omitted.len, "field"), omitted.at[0]);
    buf_printf(&draft->text,
               "        # compareEvery: 7d   # has the service check the table against its source\n"
               "        output:\n"
               "          # lineage: true    # has each row name the place that it was read from\n"
               "          # Typed columns. The whole record is kept in `data` as well.\n"
               "          fields:\n");
    list_each (column, &columns) {
        const struct field *field = shape_find(&draft->survey.shape, column->from);
        if (field && field_is_spoilt(field)) /* by a word that another field has as text */
            column->type = field->meant == TYPE_NUMBER ? "number"
                           : field->timed              ? "timestamp"
                                                       : "date";
        struct config_column written = {.name = column->name, .from = column->from};
        (void)column_type_parse(arena, column->type ? column->type : "string", &written.type);
        buf_printf(&draft->text, "            %s\n", yaml_column(arena, &written));
    }
}

/* Only an installed Siphon has a schema to point an editor to. */
static const char *schema_line(struct arena *arena)
{
    const char *self = arena_own(arena, realpath("/proc/self/exe", NULL), free);
    const char *prefix = self ? file_folder(arena, file_folder(arena, self)) : "/usr";
    const char *schema = file_join(arena, prefix, "share/siphon/siphon.schema.json");
    return file_exists(schema) ? arena_printf(arena, "# yaml-language-server: $schema=%s\n", schema)
                               : "";
}

const char *init_text(struct arena *arena, const char *name, const char *source, const char *rest)
{
    return arena_printf(
        arena,
        "%s# Relative paths start at this file's folder. `siphon check` validates your edits.\n"
        "\n"
        "destinations:\n"
        "  local:\n"
        "    type: sqlite\n"
        "    path: siphon.db\n"
        "  # For Postgres, run `siphon secret set warehouse`, then use this destination below.\n"
        "  # warehouse:\n"
        "  #   type: postgres\n"
        "  #   dsn: { secret: warehouse }\n"
        "\n"
        "connections:\n"
        "  %s:\n"
        "    source: { %s }\n"
        "    destination: local\n"
        "    # Holds a run whose values have changed their meaning, as from euros to cents.\n"
        "    extraction: { valueDrift: { mode: pause } }\n"
        "%s",
        schema_line(arena), yaml_text(arena, name), source, rest);
}

static const char *write_draft(struct draft *draft, const struct survey *surveys, size_t count)
{
    struct arena *arena = draft->arena;
    buf_printf(&draft->text, "    resources:\n");
    for (const struct survey *survey = surveys; survey < surveys + count; survey++) {
        const char *name =
            init_name(arena, survey->title ? survey->title : draft->origin->name, "records");
        const char *own = arena_printf(
            arena, char_is_digit(name[0]) && survey->title ? "sheet_%.50s" : "%s", name);
        for (size_t copy = 2; texts_have(&draft->resources, own); copy++)
            own = arena_printf(arena, "%.50s_%zu", name, copy);
        texts_add(arena, &draft->resources, own);
        draft->survey = *survey;
        if (survey->reading.header_found > 1 && !survey->reading.header_row)
            log_note("%s%sTook line %" PRIu64 " as the header. If it is not, set `headerRow`.",
                     survey->title ? survey->title : "", survey->title ? ": " : "",
                     survey->reading.header_found);
        buf_printf(&draft->text, "      %s:\n", yaml_text(arena, own));
        buf_add(&draft->text, str_of(draft->origin->lines));
        write_reading(draft);
        write_key(draft);
        write_checks(draft);
        write_columns(draft);
    }
    return init_text(arena, draft->origin->connection, draft->origin->source,
                     buf_text(&draft->text));
}

const char *init_name(struct arena *arena, const char *file, const char *otherwise)
{
    struct str name =
        str_of(text_snake_case(arena, arena_text(arena, (struct str){file, strcspn(file, ".")})));
    name.len = text_valid_len(
        (struct str){name.at, name.len < COLUMN_NAME_MOST ? name.len : COLUMN_NAME_MOST});
    return name.len ? arena_text(arena, name) : otherwise;
}

const char *init_config_option(const struct cli *cli, const char *path)
{
    return cli_flag(cli, FLAG_CONFIG)
               ? arena_printf(cli->arena, " -c %s", shell_word(cli->arena, path))
               : "";
}

/* The first resource also stands at the top of the result. */
static bool print_result(const struct cli *cli, const struct draft *draft,
                         const struct survey *surveys, const char *path)
{
    struct arena *arena = cli->arena;
    text_list found = {0};
    json_add_text(cli->result, "file", path);
    json_add_text(cli->result, "connectionId", draft->origin->connection);
    json_add_text(cli->result, "resourceKey", draft->resources.at[0]);
    json_add_text(cli->result, "key", surveys->key);
    json_add_texts(cli->result, "resources", &draft->resources);
    for (const struct survey *survey = surveys; survey < surveys + draft->resources.len; survey++)
        texts_add(arena, &found,
                  arena_printf(arena, "%s, %s%s",
                               text_plural(arena, survey->shape.records, "record"),
                               survey->key ? "key " : "no key", cli_safe(cli, survey->key)));
    if (!cli->json)
        printf("Wrote %s for %s: %s.\nLook it over, then run `siphon sync%s` to load table%s %s "
               "in siphon.db.\n",
               cli_safe(cli, path), cli_safe(cli, draft->origin->name),
               texts_join(arena, &found, "; "), init_config_option(cli, path),
               draft->resources.len > 1 ? "s" : "", texts_join(arena, &draft->resources, ", "));
    return cli_finish(cli, "");
}

static bool store_secret(struct cli *cli, const char *path, const struct secret_info *info,
                         const char *secret, struct err *err)
{
    struct config config = {0};
    struct store *store = config_load(&(struct loader){cli->arena}, path, &drivers, &config, err) &&
                                  owner_become(config.state_dir, config.key_file, true, true, err)
                              ? store_open(cli->arena, config.state_dir, config.key_file, true, err)
                              : NULL;
    return store && secrets_set(store, info, str_of(secret), err);
}

bool init_create(struct cli *cli, const char *path, const char *text,
                 const struct secret_info *info, const char *secret, struct err *err)
{
    if (!file_create(path, str_of(text), 0644))
        return err_system(err, "init.write", "write", path);
    if (!secret || store_secret(cli, path, info, secret, err))
        return true;
    (void)unlink(path);
    return false;
}

bool init_write(struct cli *cli, const char *path, const struct init_origin *origin,
                const struct survey *surveys, size_t count, struct err *err)
{
    struct draft draft = {cli->arena, origin};
    const bool ok = init_create(cli, path, write_draft(&draft, surveys, count),
                                &(struct secret_info){origin->connection, "", clock_now()},
                                origin->secret, err);
    buf_free(&draft.text);
    return ok && print_result(cli, &draft, surveys, path);
}

static bool init_file(struct cli *cli, const char *from, const char *path, struct err *err)
{
    struct arena *arena = cli->arena;
    const char *encoding = cli_flag(cli, FLAG_ENCODING), *dir = file_folder(arena, from),
               *file = file_name(from);
    survey_list surveys = {0};
    if (encoding && !encoding_decoder(arena, encoding)) {
        err_set(err, ERR_USAGE, "usage.value", "unknown encoding `%s`", encoding);
        return err_hint(err, "`iconv -l` lists them.");
    }
    if (!survey_file(arena, from, encoding, &surveys, err))
        return text_equal(err->code, "read.encoding") &&
               err_hint(err, "Name what the file was saved in, such as --encoding windows-1252.");
    if (strchr(path, '/') && !(dir = arena_own(arena, realpath(dir, NULL), free)))
        return err_system(err, "source.unreadable", "find the folder of", from);
    const struct init_origin origin = {
        "files", arena_printf(arena, "type: file, dir: %s", yaml_text(arena, dir)), file, "file",
        arena_printf(
            arena,
            "        # For exports with a date in their name, use a wildcard and `files: latest`.\n"
            "        path: %s\n%s",
            yaml_text(arena, file_glob_of(arena, file)),
            strpbrk(file, "*?[") ? "        files: latest\n" : "")};
    return init_write(cli, path, &origin, surveys.at, surveys.len, err);
}

bool command_init(struct cli *cli, struct err *err)
{
    const char *from = cli_flag(cli, FLAG_FROM), *path = config_named(cli_flag(cli, FLAG_CONFIG));
    path = path ? path : "siphon.yaml";
    if (!from) {
        err_set(err, ERR_USAGE, "usage.option",
                "`init` needs a data file, a database or an API to start from");
        return err_hint(err, "Run `siphon init --from FILE`, or `--from URL`.");
    }
    if (file_exists(path)) {
        err_set(err, ERR_USAGE, "init.exists", "%s already exists, and was left as it is", path);
        return err_hint(err, "Move it away, or name another file with -c.");
    }
    struct buf *typed = crypto_buffer(cli->arena);
    const bool hidden = text_equal(from, "-");
    if (hidden && cli_read_secret("The URL", typed))
        secret_trim(typed);
    from = hidden ? buf_text(typed) : from;
    if (str_starts(str_of(from), STR("http://")) || str_starts(str_of(from), STR("https://")))
        return init_api(cli, from, hidden, path, err);
    return hidden || init_is_database(from) ? init_database(cli, from, hidden, path, err)
                                            : init_file(cli, from, path, err);
}
