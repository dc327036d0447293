/* state verify, backup, restore and compact, and secret rotate */
#include <fcntl.h>
#include <sys/stat.h>

#include "agent/cli/cli.h"
#include "platform/os/file.h"
#include "storage/owner.h"
#include "storage/upkeep.h"

static uint64_t size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (uint64_t)about.st_size : 0;
}

static bool need_state(const struct cli *cli, struct err *err)
{
    if (size_of(store_path(cli->arena, cli->config.state_dir)))
        return true;
    err_set(err, ERR_OPERATOR, "state.missing", "there is no state in %s", cli->config.state_dir);
    return err_hint(err, "Correct `stateDir`, or sync first.");
}

bool command_state_verify(struct cli *cli, struct err *err)
{
    struct verdict verdict;
    if (!need_state(cli, err) || !upkeep_verify(cli->arena, cli->store, &verdict, err))
        return false;
    json_add_flag(cli->result, "ok", !verdict.damaged);
    json_add_count(cli->result, "entries", verdict.entries);
    json_add_texts(cli->result, "damaged", &verdict.owners);
    (void)cli_say(cli, "Entries checked: %s. Damaged: %s.", text_count(cli->arena, verdict.entries),
                  verdict.damaged ? text_count(cli->arena, verdict.damaged) : "none");
    if (!verdict.damaged)
        return true;
    err_set(err, ERR_CORRUPT, "state.damaged", "the state in %s is damaged: %s",
            cli->config.state_dir, texts_join(cli->arena, &verdict.owners, ", "));
    return err_hint(err, "Discard queued records with `siphon drift reject`, and set a secret "
                         "again. For anything else run `siphon state restore DIR`.");
}

bool command_state_backup(struct cli *cli, struct err *err)
{
    const char *path = upkeep_backup_path(cli->arena, cli_operand(cli));
    if (!need_state(cli, err) ||
        !upkeep_backup(cli->store, cli->config.key_file, cli_operand(cli), err))
        return false;
    json_add_text(cli->result, "file", path);
    json_add_count(cli->result, "bytes", size_of(path));
    json_add_flag(cli->result, "holdsMasterKey", false);
    return cli_say(
        cli,
        "Wrote %s, %s.\nIt does not hold the master key, and is useless without it: keep "
        "a copy of %s somewhere else.",
        path, text_size(cli->arena, size_of(path)), cli->config.key_file);
}

bool command_state_restore(struct cli *cli, struct err *err)
{
    const struct config *config = &cli->config;
    const char *path = upkeep_backup_path(cli->arena, cli_operand(cli)), *kept;
    int backup = file_own(cli->arena, open(path, O_RDONLY | O_CLOEXEC));
    if (backup < 0)
        return err_system(err, "state.no_backup", "read", path);
    bool has_key = file_exists(config->key_file); /* a new one would not open the backup */
    if (!owner_become(config->state_dir, config->key_file, has_key, true, err) ||
        !upkeep_restore(cli->arena, backup, config->state_dir, config->key_file, &kept, err))
        return false;
    json_add_text(cli->result, "restored", path);
    json_add_text(cli->result, "previous", kept);
    return cli_say(
        cli,
        "Restored %s.%s\nIf runs were delivered since that backup, run `siphon sync --take-over`.",
        path, kept ? arena_printf(cli->arena, " The state that was there is now %s.", kept) : "");
}

bool command_state_compact(struct cli *cli, struct err *err)
{
    const struct config *config = &cli->config;
    const char *path = store_path(cli->arena, config->state_dir);
    uint64_t before = size_of(path);
    if (!need_state(cli, err) || !file_become_owner(config->state_dir, true, err) ||
        !upkeep_compact(config->state_dir, config->key_file, err))
        return false;
    json_add_count(cli->result, "bytesBefore", before);
    json_add_count(cli->result, "bytes", size_of(path));
    return cli_say(cli, "The state took %s, and now takes %s.", text_size(cli->arena, before),
                   text_size(cli->arena, size_of(path)));
}

bool command_secret_rotate(struct cli *cli, struct err *err)
{
    if (!need_state(cli, err) || !store_rotate(cli->store, cli->config.key_file, err))
        return false;
    json_add_text(cli->result, "rotated", cli->config.key_file);
    return cli_say(cli,
                   "Replaced the master key in %s.\nOlder backups open only with the old key, so "
                   "back up the state and the new key now.",
                   cli->config.key_file);
}
