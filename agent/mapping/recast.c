#include "agent/mapping/recast.h"

#include "agent/record/render.h"
#include "platform/crypto/crypto.h"

struct recaster {
    struct arena *arena;
    const repair_list *repairs;
    const text_list *nulls;
    const struct limits *limits;
    bool cells;                /* the records come from CSV, of which JSON has kept only the text */
    struct transform *renames; /* a row has the names that its fields had when it was written */
    struct json_parser *data, *cell;
    struct buf *out, *advice;
    struct row_maker **makers; /* for the rows that so many repairs hold for */
};

struct recaster *recaster_open(struct arena *arena, const struct mapping *mapping,
                               const struct config_resource *resource, const struct limits *limits)
{
    const struct names *names = &mapping->transform->names;
    struct recaster *recaster = arena_alloc(arena, sizeof *recaster);
    *recaster = (struct recaster){
        .arena = arena,
        .repairs = &mapping->repairs,
        .makers = arena_alloc(arena, (mapping->repairs.len + 1) * sizeof(struct row_maker *)),
        .nulls = &resource->nulls,
        .limits = limits,
        .cells = names->shape->listed && !names->shape->catalogued,
        .renames = transform_of_renames(arena, &names->followed),
        .data = json_parser_open(arena),
        .cell = json_parser_open(arena),
        .out = crypto_buffer(arena),
        .advice = crypto_buffer(arena)};
    return recaster;
}

static bool is_older(struct str run_id, struct str than)
{
    const int order = memcmp(run_id.at, than.at, run_id.len < than.len ? run_id.len : than.len);
    return order < 0 || (order == 0 && run_id.len < than.len);
}

static const struct column *as_of(const struct column *column, struct str run_id)
{
    while (column->before_repair && is_older(run_id, str_of(column->repaired_at)))
        column = column->before_repair;
    return column;
}

/* A row that is marked as deleted names the run that marked it, and has an earlier one's record.
 * A shorter id sorts first. */
static struct str run_of_record(struct str run_id, bool marked)
{
    return (struct str){run_id.at, run_id.len - marked};
}

/* That record may be from either side of a repair that began before the mark. */
static bool is_undated(const struct column *column, struct str run_id, bool marked)
{
    return marked && as_of(column, run_id)->before_repair;
}

/* A name that a rename has freed may since be another field's, so renames come first. The names
 * that `transform` gives are not the source's, and the row may be from before that step, or from
 * before a `hash`. */
static struct value value_for(const struct recaster *recaster, const struct column *column,
                              struct str record, struct str renamed)
{
    const bool moved = !text_equal(column->from, column->source);
    struct value value = record_find(moved ? record : renamed, str_of(column->from));
    if (!value.bytes.at && moved)
        value = record_find(renamed, str_of(column->from));
    if (!value.bytes.at && moved && column->source)
        value = record_find(renamed, str_of(column->source));
    if (column->hashed && !edit_is_hash(value))
        return (struct value){0};
    if (recaster->cells && value.kind == VALUE_STRING)
        value.kind = str_trim(value.bytes).len ? VALUE_CELL : VALUE_BLANK;
    return value_with_nulls(value, recaster->nulls);
}

static bool parse(struct recaster *recaster, struct str text, struct str *members)
{
    struct value object;
    const bool ok =
        text.len && !json_parser_run(recaster->data, text, &object) && object.kind == VALUE_OBJECT;
    *members = ok ? object.bytes : STR("");
    return ok;
}

bool recast(struct recaster *recaster, const struct column *column, struct str run_id, bool marked,
            struct str data, struct str *cell)
{
    struct str record;
    run_id = run_of_record(run_id, marked);
    if (is_undated(column, run_id, marked) || !parse(recaster, data, &record))
        return false;
    column = as_of(column, run_id);
    const struct value value =
        value_for(recaster, column, record, transform_renamed(recaster->renames, record));
    if (!value.bytes.at)
        return false;
    const struct cast cast = column_cast(column, recaster->limits, recaster->cell);
    recaster->out->len = 0;
    enum cast_result result = cast_value(&cast, value, recaster->out);
    *cell = result == CAST_NULL ? (struct str){0} : buf_str(recaster->out);
    return result < CAST_MISFIT;
}

/* It is given a record that has each value under its column's name. */
static struct row_maker *maker_for(struct recaster *recaster, const column_list *columns,
                                   struct str run_id)
{
    size_t holding = 0;
    column_list then = {0};
    list_each (repair, recaster->repairs)
        holding += !is_older(run_id, str_of(repair->run_id));
    if (recaster->makers[holding])
        return recaster->makers[holding];
    list_each (column, columns) {
        struct column *old = list_add(recaster->arena, &then);
        *old = *as_of(column, run_id);
        old->name = old->from = column->name;
        old->type = column->type;
    }
    return recaster->makers[holding] =
               row_maker_open(recaster->arena, &then, false, recaster->limits);
}

static bool is_among(const column_list *columns, struct str name)
{
    list_each (column, columns)
        if (str_equal(str_of(column->name), name))
            return true;
    return false;
}

static void keep_other_errors(struct recaster *recaster, const column_list *columns,
                              struct str errors, struct row *row)
{
    SCOPED(buf_free) struct buf all = {0};
    struct str members;
    for ((void)parse(recaster, errors, &members); members.len;) {
        const struct member member = member_take(&members);
        if (!is_among(columns, member.name))
            member_put(&all, member);
    }
    if (!all.len)
        return;
    (void)parse(recaster, row->errors, &members);
    buf_add(&all, members);
    recaster->out->len = 0;
    render_json(recaster->out, (struct value){VALUE_OBJECT, buf_str(&all)});
    row->errors = buf_str(recaster->out);
}

/* JSON has kept neither how a number or an object was spelled, nor whether a text was a cell. */
static bool is_blurred(const struct column *column, struct value value)
{
    if (!value.bytes.at)
        return !column->hashed;
    if (column->type.kind == COLUMN_JSON)
        return value_is_text(value) || value.kind == VALUE_BLANK;
    return column->type.kind == COLUMN_STRING && value.kind != VALUE_NULL &&
           (!value_is_text(value) || !str_trim(value.bytes).len);
}

bool recast_row(struct recaster *recaster, const column_list *columns, const text_list *moved,
                bool marked, struct str data, struct str errors, struct row *row)
{
    struct str record;
    if (!parse(recaster, data, &record))
        return false;
    const struct str renamed = transform_renamed(recaster->renames, record);
    recaster->out->len = recaster->advice->len = 0;
    const struct str run_id = run_of_record(row->run_id, marked);
    list_each (column, columns) {
        if (is_undated(column, run_id, marked)) {
            buf_char(recaster->advice, RECAST_KEEP);
            continue;
        }
        const struct value value = value_for(recaster, as_of(column, run_id), record, renamed);
        const bool listed = value.kind == VALUE_BLANK && str_trim(value.bytes).len; /* in `nulls` */
        const bool keep = !listed && is_blurred(column, value) && !texts_have(moved, column->name);
        if (value.bytes.at && (!keep || str_trim(value.bytes).len || value.kind >= VALUE_OBJECT))
            member_put(recaster->out, (struct member){str_of(column->name), value});
        buf_char(recaster->advice, keep ? RECAST_KEEP : RECAST_REPLACE);
    }
    struct row_maker *maker = maker_for(recaster, columns, run_id);
    (void)row_make(maker, buf_str(recaster->out), row);
    for (size_t i = 0; row->errors.at && i < columns->len; i++)
        if (row_cell(maker, i).result >= CAST_MISFIT && !texts_have(moved, columns->at[i].name))
            recaster->advice->at[i] = RECAST_DOUBT;
    keep_other_errors(recaster, columns, errors, row);
    return true;
}

struct str recast_last_advice(const struct recaster *recaster)
{
    return buf_str(recaster->advice);
}
