/* Indexes on typed columns. One is known by a digest of its columns at the start of its name; the
 * rest keeps it apart from that of another table. None is ever dropped, as others may use it. */
#include <inttypes.h>

#include "agent/destination/table.h"
#include "platform/base/hash.h"
#include "platform/crypto/crypto.h"

#define LEAD "_siphon_index_"

const char *table_own_index(const char *dependent)
{
    struct str name = str_of(dependent);
    return str_skip(&name, STR("index ")) && str_starts(name, STR(LEAD)) ? name.at : NULL;
}

/* Its quoted columns, as far as it has some and the database can index them. */
static const char *key_index(const struct table *table, const column_list *columns)
{
    const unsigned most = table->dialect->longest_index;
    text_list names = {0};
    unsigned length = 0;
    for (unsigned place = 1; names.len == place - 1; place++) {
        list_each (column, columns) {
            const struct column_type type = column->type;
            bool varies = type.kind == COLUMN_STRING || type.kind == COLUMN_JSON ||
                          type.kind == COLUMN_BINARY;
            if (column->key_place != place || names.len == place)
                continue;
            length += !varies ? 0 : type.size ? type.size : most + 1;
            if (!most || length <= most)
                texts_add(table->arena, &names, db_quote(table->arena, column->name));
        }
    }
    return texts_join(table->arena, &names, ", ");
}

static const struct column *find_column(const column_list *columns, const char *name)
{
    list_each (column, columns)
        if (text_equal(column->name, name))
            return column;
    list_each (column, columns)
        if (text_equal(column->from, name))
            return column;
    return NULL;
}

/* Without columns, as before the first record, there is nothing to index. */
static bool list_wanted(const struct table *table, const column_list *columns, text_list *wanted,
                        struct err *err)
{
    const struct config_output *output = &table->resource->output;
    struct arena *arena = table->arena;
    const char *on_key = output->key_index ? key_index(table, columns) : "";
    if (on_key[0])
        texts_add(arena, wanted, on_key);
    for (size_t i = 0; columns->len && i < output->indexes.len; i++) {
        text_list quoted = {0};
        list_each (name, &output->indexes.at[i]) {
            const struct column *column = find_column(columns, *name);
            if (!column) {
                err_set(err, ERR_OPERATOR, "column.unknown",
                        "`output.indexes` names `%s`, which is no typed column of %s", *name,
                        table->name);
                return err_hint(err, "Correct it. `siphon mapping show` lists the columns.");
            }
            texts_add(arena, &quoted, db_quote(arena, column->name));
        }
        const char *index = texts_join(arena, &quoted, ", ");
        if (!texts_have(wanted, index))
            texts_add(arena, wanted, index);
    }
    return true;
}

static const char *stem_of(const struct table *table, const char *columns)
{
    return table_sql(table, LEAD "%016" PRIx64, hash_bytes(str_of(columns), 0));
}

static bool list_missing(struct table *table, const column_list *columns, text_list *missing,
                         struct err *err)
{
    text_list wanted = {0}, present = {0};
    if (!list_wanted(table, columns, &wanted, err) ||
        (wanted.len && !table_texts(table, NULL, table->dialect->indexes_query, &present, err)))
        return false;
    list_each (index, &wanted) {
        bool found = false;
        list_each (name, &present)
            found |= str_starts(str_of(*name), str_of(stem_of(table, *index)));
        if (!found)
            texts_add(table->arena, missing, *index);
    }
    return true;
}

bool table_lacks_indexes(struct table *table, const column_list *columns, bool *lacks,
                         struct err *err)
{
    text_list missing = {0};
    bool ok = list_missing(table, columns, &missing, err);
    *lacks = missing.len;
    return ok;
}

bool table_add_indexes(struct table *table, const struct load *load, struct err *err)
{
    text_list missing = {0};
    if (!list_missing(table, load->columns, &missing, err))
        return false;
    list_each (index, &missing) {
        if (!table_run(table, err, "CREATE INDEX \"%s_%s\" ON %s (%s)", stem_of(table, *index),
                       crypto_random_hex(table->arena, 6), table->name, *index)) {
            err_locate(err, "making the index on %s", *index);
            return false;
        }
    }
    return true;
}
