/* A run can straddle a rename: under `files: all`, older parts have the old name and newer ones the
 * new. As long as no record has both, they are one field. */
#pragma once

#include "agent/shape/shape.h"

/* Whether the two fields of one shape can be in different records only. */
bool mixed_names_possible(const struct field *older, const struct field *newer);

/* From each old name that the shape still has to the newest. `renames` apply in turn. */
rename_list mixed_names_find(struct arena *, const struct shape *, const rename_list *renames);

/* The shape as if every record had the newest names. */
struct shape mixed_names_join(struct arena *, const struct shape *, const rename_list *renames);
