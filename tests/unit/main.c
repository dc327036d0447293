#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "agent/shape/observe.h"
#include "platform/os/file.h"

static struct CMUnitTest tests[1024];
static const char *files[COUNT(tests)];
static size_t test_count;

static int open_arena(void **state)
{
    *state = mem_zeroed(sizeof(struct arena));
    return 0;
}

static int close_arena(void **state)
{
    arena_free(*state);
    free(*state);
    return 0;
}

void unit_register(const char *file, const char *name, CMUnitTestFunction test)
{
    if (test_count == COUNT(tests))
        abort();
    files[test_count] = file;
    tests[test_count++] = (struct CMUnitTest){name, test, open_arena, close_arena};
}

size_t unit_random(uint64_t *seed, size_t limit)
{
    *seed = hash_mix(*seed, 0);
    return *seed % limit;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    (void)about;
    (void)kind;
    (void)where;
    return remove(path);
}

static void remove_folder(void *path)
{
    (void)nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *unit_folder(struct arena *arena)
{
    char *path = mkdtemp(arena_printf(arena, "%s/siphon-unit-XXXXXX", P_tmpdir));
    assert_non_null(path);
    return arena_own(arena, path, remove_folder);
}

struct store *unit_store(struct arena *arena)
{
    const char *folder = unit_folder(arena);
    struct store *store =
        store_open(arena, folder, file_join(arena, folder, "key"), true, &(struct err){0});
    assert_non_null(store);
    return store;
}

char *unit_replace(char *text, char from, char to)
{
    for (char *c = text; (c = strchr(c, from));)
        *c = to;
    return text;
}

struct value unit_value(struct arena *arena, const char *json)
{
    struct value value = {0};
    struct str text = str_of(unit_replace(arena_text(arena, str_of(json)), '\'', '"'));
    assert_null(json_parser_run(json_parser_open(arena), text, &value));
    return value;
}

const char *unit_json(struct arena *arena, struct value value)
{
    SCOPED(buf_free) struct buf text = {0};
    render_json(&text, value);
    return unit_replace(arena_text(arena, buf_str(&text)), '"', '\'');
}

struct shape unit_shape(struct arena *arena, const char *json)
{
    struct observer *observer = observer_open(arena, &(struct conventions){0});
    for (struct str records = unit_value(arena, json).bytes; records.len;)
        assert_true(observer_add(observer, value_take(&records).bytes, 0, &(struct err){0}));
    return observer_shape(observer, false);
}

bool unit_option(struct arena *arena, option_fn *read, const char *text, void *to)
{
    struct loader loader = {arena};
    read(&loader, &(struct option){"key"}, &(struct node){.text = text}, to);
    return loader.problems.len == 0;
}

/* An argument picks the tests that have it in their name or their file's. */
int main(int argc, char **argv)
{
    size_t picked = 0;
    for (size_t i = 0; i < test_count; i++)
        if (argc < 2 || strstr(tests[i].name, argv[1]) || strstr(files[i], argv[1]))
            tests[picked++] = tests[i];
    return _cmocka_run_group_tests("siphon", tests, picked, NULL, NULL) != 0 || !picked;
}
