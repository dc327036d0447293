#include "storage/key.h"

#include <assert.h>
#include <endian.h>

struct key key_of(enum key_table table, const char *name)
{
    struct key key = {1, {(char)table}};
    if (name) {
        size_t size = strlen(name) + 1;
        assert(size <= KEY_NAME_MOST);
        memcpy(key.bytes + 1, name, size);
        key.len += size;
    }
    return key;
}

struct key key_and(struct key key, uint64_t number)
{
    assert(key.len + sizeof number <= sizeof key.bytes);
    number = htobe64(number);
    memcpy(key.bytes + key.len, &number, sizeof number);
    key.len += sizeof number;
    return key;
}

struct key key_at(enum key_table table, const char *name, uint64_t number)
{
    return key_and(key_of(table, name), number);
}

const char *key_name(const struct key *key)
{
    return key->bytes + 1;
}

uint64_t key_last_number(const struct key *key)
{
    struct str tail = str_from(key_str(key), key->len - sizeof(uint64_t));
    return str_take_u64(&tail);
}

void key_pass_name(struct key *key)
{
    char *end = memchr(key->bytes + 1, '\0', key->len - 1);
    if (!end) /* the key is damaged */
        return;
    *end = 1;
    key->len = (size_t)(end + 1 - key->bytes);
}
