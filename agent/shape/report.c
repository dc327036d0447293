#include "agent/shape/report.h"

#include <math.h>

#include "platform/base/text.h"

const char *report_field(struct arena *arena, const struct field *field)
{
    return arena_printf(arena, "%s%s", field_type_text(arena, field),
                        field_is_nullable(field) && field->types ? ", nullable" : "");
}

const char *report_subject(struct arena *arena, const struct change *change)
{
    if (change->kind == CHANGE_RENAMED)
        return arena_printf(arena, "%s → %s", change->was->name, change->now->name);
    if (change->kind != CHANGE_TYPE)
        return change_name(change);
    return arena_printf(arena, "%s: %s → %s", change->now->name,
                        field_type_text(arena, change->was), field_type_text(arena, change->now));
}

static double rounded(double similarity)
{
    return round(similarity * 100) / 100;
}

static const char *detail_of(struct arena *arena, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_REMOVED:
        return change->was->chances
                   ? arena_printf(arena, "(was: %s)", report_field(arena, change->was))
                   : "";
    case CHANGE_EMPTIED:
        return arena_printf(arena, "(null in all %s)",
                            text_plural(arena, change->now->present, "record"));
    case CHANGE_RENAMED:
        return change->pairing->approved ? "(approved)"
                                         : arena_printf(arena, "(similarity: %.2f)",
                                                        rounded(change->pairing->similarity));
    case CHANGE_ADDED:
        return arena_printf(arena, "(%s)", report_field(arena, change->now));
    default:
        return "";
    }
}

static const char *effect_of(struct arena *arena, const struct change *change)
{
    text_list parts = {0};
    if (change->columns.len)
        texts_add(arena, &parts,
                  arena_printf(arena, "feeds column%s %s", change->columns.len > 1 ? "s" : "",
                               texts_join(arena, &change->columns, ", ")));
    if (change->lost)
        texts_add(arena, &parts,
                  arena_printf(arena, "named by `%s`", use_names[change->lost->kind]));
    if (change->note)
        texts_add(arena, &parts, change->note);
    return texts_join(arena, &parts, "; ");
}

static const char *severity_of(const struct change *change)
{
    return change->kind == CHANGE_ADDED && !change->shifts ? "low" : "high";
}

void report_changes(struct grid *grid, const struct drift *drift, bool evidence, bool colour)
{
    struct arena *arena = grid->arena;
    list_each (change, &drift->changes) {
        struct grid_row *row =
            grid_add(grid, change_kind_names[change->kind], report_subject(arena, change),
                     detail_of(arena, change), severity_of(change), effect_of(arena, change));
        if (colour)
            row->colour = change->pauses ? "31" : change->kind == CHANGE_ADDED ? "32" : "33";
        if (evidence && change->pairing && change->pairing->evidence)
            grid_add(grid, "", change->pairing->evidence)->spans = true;
    }
}

static void add_named(cJSON *list, const struct field *field)
{
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "name", field->name);
    json_add_text(entry, "type", field_type(field));
}

static void add_retyped(cJSON *entry, const struct change *change)
{
    json_add_text(entry, "name", change->now->name);
    json_add_text(entry, "from", field_type(change->was));
    json_add_text(entry, "to", field_type(change->now));
    if (change->was->dated != change->now->dated) {
        json_add_text(entry, "fromFormat", field_format(change->was));
        json_add_text(entry, "toFormat", field_format(change->now));
    }
}

static void add_renamed(cJSON *entry, const struct pairing *pairing)
{
    json_add_text(entry, "from", pairing->from);
    json_add_text(entry, "to", pairing->to);
    json_add_number(entry, "similarity", rounded(pairing->similarity));
}

void report_event(cJSON *data, const struct drift *drift)
{
    cJSON *added = json_add_array(data, "added"), *removed = json_add_array(data, "removed");
    cJSON *retyped = json_add_array(data, "retyped"), *renamed = json_add_array(data, "renamed");
    cJSON *emptied = json_add_array(data, "emptied");
    list_each (change, &drift->changes) {
        enum change_kind kind = change->kind;
        if (kind == CHANGE_REMOVED || kind == CHANGE_RENAMED)
            add_named(removed, change->was);
        if (kind == CHANGE_ADDED || kind == CHANGE_RENAMED)
            add_named(added, change->now);
        if (kind == CHANGE_RENAMED)
            add_renamed(json_add_object(renamed, NULL), change->pairing);
        if (kind == CHANGE_TYPE)
            add_retyped(json_add_object(retyped, NULL), change);
        if (kind == CHANGE_EMPTIED)
            add_named(emptied, change->was);
    }
}

cJSON *report_changes_json(struct arena *arena, cJSON *object, const struct drift *drift)
{
    cJSON *list = json_add_array(object, "changes");
    list_each (change, &drift->changes) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "kind", change_kind_names[change->kind]);
        if (change->kind == CHANGE_TYPE)
            add_retyped(entry, change);
        else
            json_add_text(entry, "name", change_name(change));
        if (change->pairing) {
            add_renamed(entry, change->pairing);
            json_add_text(entry, "evidence", change->pairing->evidence);
        }
        json_add_text(entry, "severity", severity_of(change));
        json_add_flag(entry, "pauses", change->pauses);
        json_add_texts(entry, "columns", &change->columns);
        json_add_text(entry, "note", effect_of(arena, change));
    }
    return list;
}

static double presence_of(const struct field *field)
{
    return (double)field->present / (double)(field->chances + field->missed);
}

void report_shape(struct grid *grid, const struct shape *shape)
{
    grid->right = 1 << 3;
    grid_add(grid, "FIELD", "TYPE", "NULLABLE", "PRESENT");
    list_each (field, &shape->fields)
        if (field_is_shown(field))
            grid_add(grid, field->name, field_type_text(grid->arena, field),
                     field_is_nullable(field) ? "yes" : "no",
                     arena_printf(grid->arena, "%.4g%%", floor(presence_of(field) * 1000) / 10),
                     field->open ? "its keys are data" : "");
}

void report_field_json(cJSON *object, const struct field *field)
{
    json_add_text(object, "name", field->name);
    json_add_text(object, "type", field_type(field));
    json_add_text(object, "format", field_format(field));
    json_add_flag(object, "nullable", field_is_nullable(field));
    json_add_number(object, "presence", presence_of(field));
}

void report_shape_json(cJSON *object, const struct shape *shape)
{
    cJSON *list = json_add_array(object, "fields");
    uint64_t position = 0;
    list_each (field, &shape->fields) {
        if (field_is_shown(field)) {
            cJSON *entry = json_add_object(list, NULL);
            report_field_json(entry, field);
            json_add_count(entry, "position", ++position);
        }
    }
}

void report_renames_json(cJSON *object, const char *name, const rename_list *renames)
{
    cJSON *list = json_add_array(object, name);
    list_each (rename, renames) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "from", rename->from);
        json_add_text(entry, "to", rename->to);
    }
}
