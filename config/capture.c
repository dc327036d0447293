#include "config/capture.h"

#include "config/column.h"
#include "platform/base/hash.h"

static const char slot_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

void option_slot(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    option_text(loader, option, node, to);
    size_t len = strspn(node->text, slot_letters);
    if (node->text[len] || len > COLUMN_NAME_MOST)
        option_expect(loader, option, node, "up to 63 small letters, digits and underscores");
}

/* The digest tells site a_b with connection c from site a with b_c, and a-b from a_b. */
void capture_name(struct arena *arena, struct config_capture *capture, const char *site,
                  const char *connection)
{
    char *name =
        arena_printf(arena, "siphon_%.24s_%.22s_%08x", site, connection,
                     (unsigned)hash_bytes(str_of(connection), hash_bytes(str_of(site), 0)));
    for (char *c = name; *c; c++)
        *c = (char)(char_is_letter(*c) ? *c | 0x20 : char_is_digit(*c) ? *c : '_');
    capture->names_slot = capture->slot;
    capture->slot = capture->slot ? capture->slot : name;
    capture->publication = capture->publication ? capture->publication : name;
}
