#include "agent/format/csv_table.h"

#include "platform/base/map.h"
#include "platform/base/text.h"

struct csv_joined {
    const struct csv_header *header;
    bool vouched;
    const char **folded;   /* each column's name */
    struct map names;      /* the same, to look up */
    uint64_t lengths[128]; /* by initial, a bit for each length that such a name has */
};

/* Case aside. Other alphabets share one, as case can change their first byte. */
static size_t initial_of(struct str cell)
{
    return cell.at[0] & 0x80 ? 0 : (size_t)cell.at[0] | 0x20;
}

static uint64_t length_bit(struct str cell)
{
    return UINT64_C(1) << cell.len % 64;
}

struct csv_joined *csv_joined_open(struct arena *arena, const struct csv_header *header,
                                   bool vouched)
{
    struct csv_joined *joined = arena_alloc(arena, sizeof *joined);
    size_t width = header->names.len;
    *joined = (struct csv_joined){
        .header = header, .vouched = vouched, .folded = arena_alloc(arena, width * sizeof(char *))};
    struct str cells = header->row.cells;
    for (size_t i = 0; i < width; i++) {
        struct str cell = str_trim(str_take_sized(&cells));
        joined->folded[i] = text_fold(arena, cell);
        if (!cell.len)
            continue;
        map_put(arena, &joined->names, 0, str_of(joined->folded[i]), i);
        joined->lengths[initial_of(cell)] |= length_bit(cell);
    }
    return joined;
}

/* `relabelled` says that each column of numbers has a word in this row. */
static enum csv_joint judge_names(const struct csv_joined *joined, const struct csv_row *row,
                                  bool relabelled)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct csv_header *header = joined->header;
    struct map seen = {0};
    size_t in_place = 0;
    struct str cells = row->cells;
    for (size_t i = 0; i < row->reach; i++) {
        const char *name = text_fold(&arena, str_take_sized(&cells));
        in_place += name[0] && i < header->names.len && text_equal(name, joined->folded[i]);
        if (map_get(&joined->names, 0, str_of(name)) != MAP_NONE)
            map_put(&arena, &seen, 0, str_of(name), i);
    }
    if (in_place == row->filled && in_place == header->row.filled)
        return CSV_SAME_HEADER;
    bool mostly_names = seen.len > 1 && 2 * seen.len > row->filled;
    if (mostly_names && (!joined->vouched || relabelled || seen.len == joined->names.len))
        return CSV_OTHER_HEADER;
    /* Once a resource has a shape, words in its columns of numbers are drift. */
    bool likely = in_place || (header->first && header->columns.numeric > 1);
    return relabelled && likely && !joined->vouched ? CSV_LABELS : CSV_RECORD;
}

enum csv_joint csv_joined_judge(const struct csv_joined *joined, const struct csv_row *row)
{
    const struct csv_header *header = joined->header;
    const struct csv_columns *columns = &header->columns;
    if (columns->len < 2 || row->reach - row->filled > columns->len - header->row.filled)
        return CSV_RECORD;
    if (str_equal(row->cells, header->row.cells))
        return CSV_SAME_HEADER;
    size_t namelike = 0, labels = 0;
    struct str cells = row->cells, label = {0};
    for (size_t i = 0; i < row->reach; i++) {
        struct str cell = str_trim(str_take_sized(&cells));
        bool like = cell.len && joined->lengths[initial_of(cell)] & length_bit(cell);
        namelike += like;
        if (!cell.len || i >= columns->len || !columns->at[i].numeric)
            continue;
        enum csv_kind kind = char_is_digit(cell.at[0]) ? CSV_NUMBER : csv_kind_of(cell);
        if (kind > CSV_TEXT && !like)
            return CSV_RECORD;
        labels += kind == CSV_TEXT && csv_is_word(cell) && !str_equal(cell, label);
        label = cell;
    }
    bool relabelled = labels && labels == columns->numeric;
    return relabelled || 2 * namelike > row->filled ? judge_names(joined, row, relabelled)
                                                    : CSV_RECORD;
}
