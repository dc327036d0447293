/* A run's rows into a temporary table, by parameters or by bulk copy. */
#include "agent/destination/merge.h"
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

bool sqlserver_stage(struct table *table, const struct load *load, bool bulk, struct err *err)
{
    const size_t typed = load->columns->len, width = CELL_TYPED + typed + 2;
    const char *run_type = table->dialect->key_type;
    struct str *cells = arena_alloc(table->arena, width * sizeof *cells);
    enum db_kind *kinds = arena_alloc(table->arena, width * sizeof *kinds);
    /* Of Siphon's own columns only the id can be empty or end in a space. */
    for (size_t i = 0; i < width; i++)
        kinds[i] = i == CELL_ID ? KIND_TEXT : KIND_JSON;
    for (size_t i = 0; i < typed; i++)
        kinds[CELL_TYPED + i] = sqlserver_load_kind(load->columns->at[i].type);
    return table_run(table, err,
                     "CREATE TABLE #siphon_stage (_siphon_id nvarchar(%d)" SQLSERVER_EXACT ", "
                     "_siphon_run_id %s, _siphon_action nvarchar(1)" SQLSERVER_EXACT ", "
                     "data nvarchar(max), %s_siphon_errors nvarchar(max), _siphon_version %s)",
                     SQLSERVER_ID_UNITS + 1, run_type,
                     table_declare(table, load->columns, sqlserver_load_type), run_type) &&
           db_sqlserver_load(table->db, "#siphon_stage", kinds, width, bulk, err) &&
           merge_send_rows(table, load, cells, true, err);
}
