#include "agent/source/program.h"

#include <unistd.h>

#include "agent/connect/connect.h"
#include "platform/net/url.h"
#include "platform/os/file.h"

enum { QUOTED_MOST = 300 };

void program_check_command(struct loader *loader, const struct node *node, const text_list *command)
{
    node = node_get(node, "command");
    if (node && (!command->len || (node->kind == NODE_SCALAR && strchr(node->text, ' '))))
        node_problem(loader, node,
                     "`command` must be a list of a program and its arguments, such as "
                     "[python3, export.py]. No shell reads it");
}

bool program_set_environment(struct program *program, const named_secret_list *env, struct err *err)
{
    struct arena *arena = program->arena;
    text_list taken = {0};
    texts_add(arena, &taken, "SIPHON_CURSOR");
    list_each (variable, env) {
        const char *value = secret_text(arena, program->call->store, &variable->value, err);
        if (!value)
            return false;
        texts_add(arena, &program->variables, secret_join(arena, variable->name, "=", value));
        texts_add(arena, &taken, variable->name);
        if (variable->value.place != SECRET_PLAIN)
            texts_add(arena, &program->secrets, value);
    }
    for (char **own = environ; *own; own++) {
        const char *name = arena_text(arena, (struct str){*own, strcspn(*own, "=")});
        if (!texts_have(&taken, name) &&
            !texts_have(&program->call->config->secret_variables, name))
            texts_add(arena, &program->variables, *own);
    }
    return true;
}

void program_add_file(struct program *program, const char *option, const char *content)
{
    texts_add(program->arena, &program->arguments, option);
    texts_add(program->arena, &program->arguments,
              process_file_path(program->arena, program->files.len));
    texts_add(program->arena, &program->files, content);
}

bool program_start(struct program *program, struct stream *output, struct err *err)
{
    struct arena *arena = program->arena;
    texts_add(arena, &program->arguments, NULL);
    texts_add(arena, &program->variables, NULL);
    const struct process_setup setup = {.arguments = program->arguments.at,
                                        .environment = program->variables.at,
                                        .folder = file_folder(arena, program->call->config->path),
                                        .timeout = program->call->resource->timeout,
                                        .files = program->files};
    program->process = process_start(arena, &setup, err);
    *output = (struct stream){.read = process_read, .context = program->process};
    return program->process;
}

/* One secret may be part of another, and a program's complaint often has a URL. */
void program_blot(const struct program *program, struct buf *text)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct buf *whole = crypto_buffer(&arena);
    buf_add(whole, buf_str(text));
    const char *all = buf_text(whole), *end = all + whole->len;
    for (size_t i = 0; i < 2 * program->secrets.len; i++) {
        const char *secret = program->secrets.at[i / 2],
                   *form = i % 2 ? url_escape(&arena, secret) : secret;
        for (const char *at = all; (at = memmem(at, (size_t)(end - at), form, strlen(form))); at++)
            memset(text->at + (at - all), '*', strlen(form));
    }
}

/* Adds the program's last line on standard error. */
static void quote_complaint(const struct program *program, struct err *err)
{
    struct buf *complaints = process_complaints(program->process);
    program_blot(program, complaints);
    struct str line = str_trim(buf_str(complaints));
    const char *before = memrchr(line.at, '\n', line.len);
    line = str_from(line, before ? (size_t)(before - line.at) + 1 : 0);
    struct err was = *err;
    if (line.len) {
        err_set(err, was.kind, was.code, "%s, saying: %.*s", was.message,
                line.len < QUOTED_MOST ? (int)line.len : QUOTED_MOST, line.at);
        err_set_hint(err, "%s", was.hint);
    }
}

bool program_fail(const struct program *program, const char *origin, struct err *err)
{
    if (text_equal(err->code, "command.failed") || text_equal(err->code, "command.timeout"))
        quote_complaint(program, err);
    err_locate(err, "%s", origin);
    return false;
}
