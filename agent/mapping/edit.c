#include "agent/mapping/edit.h"

#include "agent/record/render.h"

struct editing {
    const struct edit *edit;
    struct buf *out;
    struct value lifted;
    bool collides;
};

void edit_hash(struct crypto_hmac *hmac, struct value value, struct buf *out)
{
    SCOPED(buf_free) struct buf scratch = {0};
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_hmac(hmac, render_text(&scratch, value), digest);
    buf_hex(out, digest, sizeof digest);
}

bool edit_is_hash(struct value value)
{
    size_t digits = 0;
    for (const char *at = value.bytes.at;
         digits < value.bytes.len && (char_is_digit(*at) || (*at >= 'a' && *at <= 'f')); at++)
        digits++;
    return value_is_null(value) ||
           (digits == value.bytes.len && digits == 2 * (size_t)CRYPTO_DIGEST_SIZE);
}

static void put_hashed(struct editing *editing, struct value value)
{
    if (value_is_null(value)) {
        value_put(editing->out, value);
        return;
    }
    size_t opened = value_open(editing->out, VALUE_STRING);
    edit_hash(editing->edit->hmac, value, editing->out);
    value_close(editing->out, opened);
}

static void edit_member(struct editing *editing, struct str object, struct member member)
{
    const struct edit *edit = editing->edit;
    if (edit->kind == STEP_HASH) {
        buf_sized(editing->out, member.name);
        put_hashed(editing, member.value);
    } else if (edit->kind == STEP_RENAME && edit->lifts) {
        editing->lifted = member.value;
    } else if (edit->kind == STEP_RENAME) {
        /* A dot in the member's own name is no parent, and the new name then stands whole. */
        size_t parent = strlen(edit->field) - member.name.len;
        member.name = str_of(edit->to + parent);
        editing->collides |= record_find(object, member.name).bytes.at != NULL;
        member_put(editing->out, member);
    }
}

static void edit_inside(struct editing *, struct value, struct str path);

static void edit_members(struct editing *editing, struct str object, struct str path)
{
    for (struct str members = object; members.len;) {
        struct member member = member_take(&members);
        struct str rest = path;
        if (!str_skip(&rest, member.name)) {
            member_put(editing->out, member);
        } else if (rest.len) {
            buf_sized(editing->out, member.name);
            edit_inside(editing, member.value, rest);
        } else {
            edit_member(editing, object, member);
        }
    }
}

static void edit_inside(struct editing *editing, struct value value, struct str path)
{
    bool object = value.kind == VALUE_OBJECT && str_skip(&path, STR("."));
    if (!object && !(value.kind == VALUE_ARRAY && str_skip(&path, STR("[]")))) {
        value_put(editing->out, value);
        return;
    }
    size_t opened = value_open(editing->out, value.kind);
    if (object)
        edit_members(editing, value.bytes, path);
    while (!object && value.bytes.len) {
        struct value element = value_take(&value.bytes);
        if (!path.len && editing->edit->kind == STEP_HASH)
            put_hashed(editing, element);
        else if (path.len || editing->edit->kind != STEP_DROP)
            edit_inside(editing, element, path);
    }
    value_close(editing->out, opened);
}

bool edit_apply(const struct edit *edit, struct str record, struct buf *out)
{
    struct editing editing = {.edit = edit, .out = out};
    out->len = 0;
    edit_members(&editing, record, str_of(edit->field));
    if (edit->kind == STEP_SET)
        member_put(out, (struct member){str_of(edit->field), edit->value});
    if (editing.lifted.bytes.at) {
        editing.collides = record_find(buf_str(out), str_of(edit->to)).bytes.at != NULL;
        member_put(out, (struct member){str_of(edit->to), editing.lifted});
    }
    return !editing.collides;
}

bool edit_keeps(const struct edit *edit, struct str record)
{
    struct value value = record_find(record, str_of(edit->field));
    struct str bare = value.kind == VALUE_CELL ? str_trim(value.bytes) : value.bytes;
    list_each (item, &edit->step->value->items)
        if (node_is_null(item->value) ? value_is_null(value)
                                      : value.kind != VALUE_NULL && value.kind < VALUE_OBJECT &&
                                            str_equal(bare, str_of(item->value->text)))
            return edit->step->keep_listed;
    return !edit->step->keep_listed;
}
