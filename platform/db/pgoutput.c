#include "platform/db/pgoutput.h"

/* Taking more than there is spoils `rest` for good. */
static struct str take(struct str *rest, size_t len)
{
    if (!rest->at || len > rest->len)
        return *rest = (struct str){0};
    return str_take(rest, len);
}

static uint64_t take_number(struct str *rest, size_t size)
{
    struct str bytes = take(rest, size);
    return bytes.at ? str_take_u64(&bytes) : 0;
}

static struct str take_name(struct str *rest)
{
    struct str name = take(rest, rest->at ? strnlen(rest->at, rest->len) : 0);
    (void)take(rest, 1);
    return name;
}

struct pgoutput_column pgoutput_take_column(struct pgoutput_list *list)
{
    const bool identifies = take_number(&list->rest, 1) & 1;
    const struct str name = take_name(&list->rest);
    (void)take(&list->rest, 8); /* its type */
    return (struct pgoutput_column){name, identifies};
}

struct pgoutput_cell pgoutput_take_cell(struct pgoutput_list *list)
{
    const uint64_t kind = take_number(&list->rest, 1);
    if (kind == 't')
        return (struct pgoutput_cell){take(&list->rest, take_number(&list->rest, 4))};
    if (kind != 'n' && kind != 'u')
        list->rest = (struct str){0};
    return (struct pgoutput_cell){.left_out = kind == 'u'};
}

uint32_t pgoutput_take_relation(struct pgoutput_list *list)
{
    return (uint32_t)take_number(&list->rest, 4);
}

static struct pgoutput_list take_list(struct str *rest, bool of_cells)
{
    const size_t count = take_number(rest, 2);
    struct pgoutput_list list = {*rest, count}, passed = list;
    for (size_t i = 0; i < count && passed.rest.at; i++)
        if (of_cells)
            (void)pgoutput_take_cell(&passed);
        else
            (void)pgoutput_take_column(&passed);
    *rest = passed.rest;
    return list;
}

static bool take_change(struct str *rest, struct pgoutput *message)
{
    message->relation = (uint32_t)take_number(rest, 4);
    if (message->kind != PGOUTPUT_INSERT && (str_skip(rest, STR("K")) || str_skip(rest, STR("O"))))
        message->old = take_list(rest, true);
    if (message->kind == PGOUTPUT_DELETE || !str_skip(rest, STR("N")))
        return message->kind == PGOUTPUT_DELETE && message->old.rest.at;
    message->row = take_list(rest, true);
    return true;
}

bool pgoutput_parse(struct str rest, struct pgoutput *message)
{
    const uint64_t kind = take_number(&rest, 1);
    *message = (struct pgoutput){.kind = (enum pgoutput_kind)kind};
    switch (kind) {
    case PGOUTPUT_BEGIN:
        message->commit = take_number(&rest, 8);
        (void)take(&rest, 8); /* its time */
        message->xid = (uint32_t)take_number(&rest, 4);
        break;
    case PGOUTPUT_COMMIT:
        (void)take(&rest, 1);
        message->commit = take_number(&rest, 8);
        message->end = take_number(&rest, 8);
        (void)take(&rest, 8);
        break;
    case PGOUTPUT_RELATION:
        message->relation = (uint32_t)take_number(&rest, 4);
        (void)take_name(&rest); /* its schema, its name and its kind of identity */
        (void)take_name(&rest);
        (void)take(&rest, 1);
        message->columns = take_list(&rest, false);
        break;
    case PGOUTPUT_TRUNCATE:
        message->relations.count = take_number(&rest, 4);
        (void)take(&rest, 1);
        message->relations.rest = take(&rest, 4 * message->relations.count);
        break;
    case PGOUTPUT_INSERT:
    case PGOUTPUT_UPDATE:
    case PGOUTPUT_DELETE:
        return take_change(&rest, message) && rest.at && !rest.len;
    default:
        message->kind = PGOUTPUT_OTHER;
        return kind == 'Y' || kind == 'O';
    }
    return rest.at && !rest.len;
}
