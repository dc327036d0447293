/* A repair says where a field's values now are, and what turns them back. It is of the field, so it
 * holds for every column that the field feeds, and the configuration keeps its meaning. */
#pragma once

#include "agent/mapping/automatic.h"

struct repair {
    const char *field, *source; /* as the source names them */
    struct factor factor;       /* a power of ten, or its negative */
    const char *run_id;         /* the first that it holds for */
};

/* Oldest first. A later one replaces those of its field, and ends them if it changes nothing. */
typedef LIST(struct repair) repair_list;

repair_list repairs_bind(struct arena *, const struct names *, const saved_list *);
struct saved_column repair_save(struct arena *, struct repair, size_t since);

static inline bool repair_changes(const struct repair *repair)
{
    return repair->factor.digits || !text_equal(repair->field, repair->source);
}

/* Those in force. */
repair_list repairs_active(struct arena *, const repair_list *);

/* The one in force for a field, or for the values that are now in `source`; or else one that
 * changes nothing. */
struct repair repair_of_field(const repair_list *, const char *field);
struct repair repair_of_source(const repair_list *, const char *source);
