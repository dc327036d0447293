/* Watches the records of one run, and says what shape they have. */
#pragma once

#include "agent/record/record.h"
#include "agent/shape/shape.h"

/* Lives in the arena. */
struct observer *observer_open(struct arena *, const struct conventions *);

/* Makes one field of each of these top-level names, whatever it holds. Before any record. */
void observer_skip_inside(struct observer *, text_list names);

/* Keeps `name` a field even if it lies in a map. Before any record. */
void observer_seek(struct observer *, const char *name);

/* For a table with a header: a sheet's numbers then shape it as a CSV's cells would. */
void observer_expect_cells(struct observer *);

/* Fails when the records have more distinct fields than a shape can hold. */
bool observer_add(struct observer *, struct str record, uint64_t line, struct err *);

struct shape observer_shape(const struct observer *, bool listed);
