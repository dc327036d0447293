#include "agent/warning/warning.h"

#include "platform/base/log.h"
#include "platform/base/text.h"

/* A heartbeat carries every warning of the site, so each is kept small. */
enum { FIELDS_MOST = 20, FIELD_BYTES_MOST = 200 };

const struct json_layout warning_layout[] = {
    {"code", JSON_TEXT, offsetof(struct warning, code)},
    {"since", JSON_COUNT, offsetof(struct warning, since)},
    {"count", JSON_COUNT, offsetof(struct warning, count)},
    {"fields", JSON_TEXTS, offsetof(struct warning, fields)},
    {0},
};

static const struct words {
    const char *before, *counted, *after; /* the count stands between, if there is a noun for it */
    const char *hint;
} words[WARNING_CODES + 1] = {
    [WARNING_VALUES_UNFIT] = {"NULL stands for a value that did not fit, in ", "row", "",
                              "The originals are in _siphon_errors. Correct them at the source, or "
                              "change the column's type, `nulls`, `dateOrder`, `decimalMark` or "
                              "`epoch`."},
    [WARNING_VALUES_DRIFT] = {"values that seem to have changed their meaning were loaded, with ",
                              "finding", "",
                              "See `siphon drift show`. Correct the source, or acknowledge it with "
                              "`siphon drift accept`. `valueDrift.mode: pause` holds such runs."},
    [WARNING_RECORDS_REJECTED] =
        {"", "bad record", " could not be loaded",
         "See `siphon rejects`, and correct them at the source; no row is deleted meanwhile. With "
         "a `cursor`, then run `siphon sync --full`."},
    [WARNING_KEYS_REPEATED] = {"", "record", " lost out to a different one with the same key",
                               "Set `key` to fields that together identify a record."},
    [WARNING_KEYS_MISSING] = {"the table keeps ", "row", " that the source no longer has",
                              "Without a `key`, a changed record is a new row. Set `key`, or "
                              "`syncMode: overwrite`."},
    [WARNING_KEYS_CHANGED] =
        {"the key has changed, so records may be there twice: the old key is still on ", "row", "",
         "Delete those rows, or under `files: new` put their files back. Then sync."},
    [WARNING_ROWS_HIDDEN] = {"row security may hide rows of ", "table", " from Siphon's user",
                             "Give that user BYPASSRLS, or set `rowSecurity: true` if only those "
                             "rows are meant."},
    [WARNING_PAGES_UNREAD] = {"the API may have records that paging did not reach", NULL, "",
                              "Check `paginate` against the API's documentation. No row is "
                              "deleted meanwhile."},
    [WARNING_DELETES_UNSEEN] =
        {"no read is complete, so rows stay whose record or parent was deleted", NULL, "",
         "Set `fullEvery: 24h`. If that is set, the tap ends with `currently_syncing` in its "
         "state, and may not have read everything."},
    [WARNING_DELETES_UNSENT] =
        {"the receiver may keep records that only a discarded run or a lost state had sent", NULL,
         "", "Empty the receiver's copy, and then run `siphon sync --full`."},
    [WARNING_FILE_CUT] =
        {"the last line may be cut off in ", "file",
         ", as it lacks the line end that earlier exports had",
         "Its last value was loaded as it stands, and no row is deleted meanwhile. Copy or export "
         "it again, or list the code in `ignoreWarnings` if exports now end like that."},
    [WARNING_CELLS_ERRORS] = {"NULL stands for an error such as #N/A, in ", "cell",
                              " of the workbook",
                              "Correct the formulas. If an error means that there is no value, "
                              "list it, as in `nulls: [\"#N/A\"]`."},
    [WARNING_CELLS_CUT] =
        {"text runs on past the positions of its column, in ", "cell", "",
         "Widen it in `columns`. If that text is another field, give it a column too."},
    [WARNING_IDS_GUESSABLE] = {"a dropped or hashed value can be guessed from the id of ", "row",
                               "",
                               "Set `ids: protected`, which gives them new ids, and then delete "
                               "the old rows; or `ids: plain` if the values cannot be guessed."},
    [WARNING_DATES_AMBIGUOUS] = {"dates that were read with the year last look as if it came "
                                 "first, in ",
                                 "column", "", "Set `dateOrder` to ymd, dmy or mdy."},
    [WARNING_DATES_CENTURY] =
        {"two-digit years up to 68 were read as 20xx beside later ones as 19xx, in ", "column", "",
         "Export the years with four digits, or make it a `string` column."},
    [WARNING_COLUMNS_MISMATCHED] =
        {"the field is gone, misspelt, or no longer numbers, for ", "column", "",
         "Correct the column's `from` or `type` in `output.fields`, or "
         "remove it. List a new name under `renamed`. `siphon schema show` lists the fields."},
    [WARNING_COLUMNS_TEXT] = {"placeholders such as n/a make text of ", "column",
                              " of numbers or dates",
                              "List them in `nulls`, such as `nulls: [n/a]`, and the next sync "
                              "converts the column."},
    [WARNING_COLUMNS_OMITTED] = {"`fields: auto` stops at 1,000 columns, which leaves ", "field",
                                 " without one",
                                 "List the columns that you need in `output.fields`, or `drop` "
                                 "other fields."},
    [WARNING_COLUMNS_UNFILLED] =
        {"a column that was changed by hand may not have been filled again in ", "row", "",
         "Neither the source nor `data` has their values any more. Restore or delete those rows, "
         "and sync."},
    [WARNING_FILES_LOST] = {"the records of ", "file",
                            " were damaged in the outbox, and could not be read again",
                            "Put the files back. `siphon runs` shows their runs as rejected."},
    [WARNING_COLUMNS_STALE] = {"a change of the mapping has not reached ", "row",
                               ", which the source no longer gives",
                               "If the old mapping was wrong for them, `siphon rebuild` fills them "
                               "from `data`: try it with --dry-run. If it was right, as before a "
                               "change of unit, list this code in `ignoreWarnings`."},
    [WARNING_ROWS_DIFFER] = {"the table differs from its source in ", "row", "",
                             "`siphon compare` lists them, and with --repair mends them."},
    [WARNING_ROWS_UNCOMPARED] = {"the comparison that `compareEvery` asks for has failed", NULL, "",
                                 "`siphon compare` tries again, and says why."},
    [WARNING_TABLES_NEW] =
        {"the source has ", "new table", ", which Siphon does not copy",
         "To copy one, give its name in `tables.include`, and to leave it out in `tables.exclude`. "
         "None is added by itself while settings with a `drop` or `hash` have lost their table."},
    [WARNING_TABLES_UNMATCHED] =
        {"no table matches ", "pattern", " of `tables.include`",
         "Correct or remove it. `siphon introspect` lists the tables. A view needs its full name."},
    [WARNING_CAPTURE_WAL] =
        {"the replication slot keeps ", "megabyte", " of the source's log",
         "See `siphon capture status`. Sync more often or run the service, and look for a "
         "transaction that has long been open. `walWarning` sets the threshold."},
    [WARNING_CAPTURE_UNBOUNDED] =
        {"while Siphon is stopped, its slot can fill the source's disk", NULL, "",
         "Have an administrator run, with a size that the disk can spare: ALTER SYSTEM SET "
         "max_slot_wal_keep_size = '20GB', and then SELECT pg_reload_conf()"},
    [WARNING_CAPTURE_ABANDONED] =
        {"a replication slot that nobody reads keeps the source's log, for ", "connection", "",
         "Run `siphon capture drop CONNECTION`, or set `capture: log` again."},
    [WARNING_CONFIG_REJECTED] = {"the service runs on an older configuration than the file's", NULL,
                                 "",
                                 "Run `siphon check`, then reload the service. A new `stateDir` or "
                                 "`keyFile` takes a restart."},
    [WARNING_CODES] = {"a warning of a later version", NULL, "",
                       "See `siphon status` at the site."},
};

struct warning *warning_find(const warning_list *list, enum warning_code code)
{
    list_each (warning, list)
        if (text_equal(warning->code, warning_names[code]))
            return warning;
    return NULL;
}

uint64_t warning_count(const warning_list *list, enum warning_code code)
{
    const struct warning *warning = warning_find(list, code);
    return warning ? warning->count : 0;
}

static void add(struct arena *arena, warning_list *list, enum warning_code code, uint64_t count,
                text_list fields)
{
    if (code == WARNING_CODES) /* of a later version */
        return;
    struct warning *warning = warning_find(list, code);
    if (!count && !warning)
        return;
    if (!warning)
        *(warning = list_add(arena, list)) = (struct warning){.code = warning_names[code]};
    warning->count += count;
    list_each (field, &fields) {
        struct str name = {*field,
                           text_valid_len((struct str){*field, strnlen(*field, FIELD_BYTES_MOST)})};
        if (warning->fields.len < FIELDS_MOST && !texts_have(&warning->fields, *field))
            texts_add(arena, &warning->fields, arena_text(arena, name));
    }
}

void warning_add(struct arena *arena, warning_list *list, enum warning_code code, uint64_t count,
                 const char *field)
{
    add(arena, list, code, count, (text_list){&field, field != NULL});
}

void warning_join(struct arena *arena, warning_list *list, const warning_list *more)
{
    list_each (warning, more)
        add(arena, list, warning_code_of(warning->code), warning->count, warning->fields);
}

void warning_set(struct arena *arena, warning_list *list, enum warning_code code, uint64_t count,
                 const text_list *fields)
{
    warning_list next = {0};
    list_each (warning, list)
        if (warning != warning_find(list, code))
            add(arena, &next, warning_code_of(warning->code), warning->count, warning->fields);
    add(arena, &next, code, count, fields ? *fields : (text_list){0});
    *list = next;
}

void warning_json(cJSON *object, const struct warning *warning)
{
    json_add_text(object, "code", warning->code);
    json_add_time(object, "since", warning->since);
    json_add_count(object, "count", warning->count);
    json_add_texts(object, "fields", &warning->fields);
}

const char *warning_message(struct arena *arena, const struct warning *warning)
{
    const struct words *said = &words[warning_code_of(warning->code)];
    const char *fields = texts_join(arena, &warning->fields, ", ");
    return arena_printf(arena, "%s%s%s%s", said->before,
                        said->counted ? text_plural(arena, warning->count, said->counted) : "",
                        said->after, fields[0] ? arena_printf(arena, " (%s)", fields) : "");
}

const char *warning_hint(const struct warning *warning)
{
    return words[warning_code_of(warning->code)].hint;
}

void warning_log(const char *subject, const struct warning *warning)
{
    SCOPED(arena_free) struct arena arena = {0};
    log_warning("%s: %s [%s]", subject, warning_message(&arena, warning), warning->code);
    log_report(str_of(arena_printf(&arena, "  %s\n", warning_hint(warning))));
}
