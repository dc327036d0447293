/* One element of XML, with all that it holds, as a record.
 *
 * An attribute is a child named @id. A child that repeats is an array, and one with children of its
 * own an object, whose text is #text. Where a path has been either, it always is. */
#pragma once

#include "agent/record/record.h"

enum { XML_ARRAY = 1, XML_OBJECT = 2 };

/* Lives in the arena. */
struct xml_record *xml_record_open(struct arena *);

/* Says how a dotted path within the records is to be given. Any [] in it is ignored. */
void xml_record_declare(struct xml_record *, const char *path, unsigned form);

/* The paths that have turned out to repeat. */
text_list xml_record_arrays(struct arena *, const struct xml_record *);

void xml_record_enter(struct xml_record *, const char *name, const char **attributes);
void xml_record_text(struct xml_record *, struct str);
void xml_record_leave(struct xml_record *);

/* Once the outermost element has been left. Returns NULL, or why it is a bad record. The record
 * lasts until the next is entered. */
const char *xml_record_take(struct xml_record *, struct str *bytes);
