/* A run's rows into a temporary table, by parameters or by bulk copy. */
#include "agent/destination/sqlserver.h"

enum db_kind sqlserver_load_kind(struct column_type type)
{
    static const enum db_kind kinds[] = {
        [COLUMN_STRING] = KIND_TEXT,     [COLUMN_INTEGER] = KIND_INTEGER,
        [COLUMN_NUMBER] = KIND_DECIMAL,  [COLUMN_FLOAT] = KIND_FLOAT,
        [COLUMN_BOOLEAN] = KIND_BOOLEAN, [COLUMN_DATE] = KIND_DATE,
        [COLUMN_TIMESTAMP] = KIND_TIME,  [COLUMN_JSON] = KIND_JSON};
    return kinds[type.kind];
}

/* A string(n) needs room for its mark. */
const char *sqlserver_load_type(const struct table *table, struct column_type type)
{
    type.size += type.kind == COLUMN_STRING && type.size;
    return table_type(table, type);
}

const char *sqlserver_loaded(struct arena *arena, const char *column, enum db_kind kind)
{
    return kind == KIND_TEXT ? arena_printf(arena, "LEFT(%s, LEN(%s) - 1)", column, column)
                             : column;
}

enum { ID, ACTION, VERSION, RUN, DATA, ERRORS, FIRST_TYPED };

static bool create(struct table *table, const column_list *columns, struct err *err)
{
    SCOPED(buf_free) struct buf typed = {0};
    list_each (column, columns)
        buf_printf(&typed, ", %s %s", db_quote(table->arena, column->name),
                   sqlserver_load_type(table, column->type));
    return table_run(table, err,
                     "CREATE TABLE #siphon_stage (_siphon_id nvarchar(%d)" SQLSERVER_EXACT ", "
                     "_siphon_action nvarchar(1)" SQLSERVER_EXACT
                     ", _siphon_version %s, _siphon_run %s, "
                     "data nvarchar(max), _siphon_errors nvarchar(max)%s)",
                     SQLSERVER_ID_UNITS + 1, table->dialect->key_type, table->dialect->key_type,
                     buf_text(&typed));
}

bool sqlserver_stage(struct table *table, const struct load *load, bool bulk, struct err *err)
{
    const size_t typed = load->columns->len, width = FIRST_TYPED + typed;
    struct str *cells = arena_alloc(table->arena, width * sizeof *cells);
    enum db_kind *kinds = arena_alloc(table->arena, width * sizeof *kinds);
    /* Of the leading columns only the id can be empty or end in a space. */
    for (size_t i = ACTION; i < width; i++)
        kinds[i] = i < FIRST_TYPED ? KIND_JSON
                                   : sqlserver_load_kind(load->columns->at[i - FIRST_TYPED].type);
    kinds[ID] = KIND_TEXT;

    SCOPED(buf_free) struct buf witness = {0};
    struct db *db = table->db;
    bool ok = create(table, load->columns, err) &&
              db_sqlserver_load(db, "#siphon_stage", kinds, width, bulk, err);
    for (struct row row; ok && load->next(load->context, &row, err);) {
        char action = (char)row.action;
        cells[ID] = row.id;
        cells[ACTION] = (struct str){&action, 1};
        cells[RUN] = row.run_id;
        cells[DATA] = row.data;
        cells[ERRORS] = row.errors;
        for (size_t i = 0; i < typed; i++)
            cells[FIRST_TYPED + i] = row.cells ? row.cells[i] : (struct str){0};
        ok = db->load_row(db, cells, err);
        if (row.action != ROW_GONE || !witness.len) {
            witness.len = 0;
            buf_add(&witness, row.id);
        }
    }
    table->witness = arena_text(table->arena, buf_str(&witness));
    return ok && err_none(err) && db->load_end(db, err);
}
