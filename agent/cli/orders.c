/* Giving orders at home, and carrying them across an air gap. */
#include "agent/orders/orders.h"

#include <errno.h>
#include <unistd.h>

#include "agent/cli/cli.h"
#include "agent/home/decide.h"
#include "agent/home/home.h"
#include "platform/os/file.h"
#include "storage/owner.h"

enum { FILE_FORMAT = 1, FILE_MOST = 16 << 20 };

bool command_home_keygen(struct cli *cli, struct err *err)
{
    const char *key = x509_new_key(cli->arena), *name = cli_operand(cli);
    const char *private = arena_printf(cli->arena, "%s.key", name),
               *public = arena_printf(cli->arena, "%s.pub", name);
    errno = EEXIST;
    if (file_exists(public) || !file_create(private, str_of(key), 0600) ||
        !file_create(public, str_of(x509_public_key(cli->arena, key)), 0644)) {
        bool taken = errno == EEXIST;
        (void)err_system(err, "order.key", "write", file_exists(public) ? public : private);
        return taken && err_hint(err, "A key is never overwritten. Choose another name.");
    }
    json_add_text(cli->result, "key", private);
    json_add_text(cli->result, "pub", public);
    return cli_say(cli,
                   "Keep %s on this machine, and away from home.\nCopy %s to each site, and list "
                   "it there in `home.orders.operators`.",
                   private, public);
}

static bool read_key(struct cli *cli, struct operator_key *signer, struct err *err)
{
    if (cli_flag(cli, FLAG_KEY))
        return operator_key_read(cli->arena, cli_flag(cli, FLAG_KEY), signer, err);
    err_set(err, ERR_USAGE, "usage.option", "an order needs --key FILE");
    return err_hint(err, "Make one with `siphon home keygen NAME`.");
}

/* A script has named what it means, so only a person at a terminal is asked. */
static bool confirm(struct cli *cli, const struct proposal *proposal, struct err *err)
{
    text_list lines = decide_lines(proposal);
    list_each (line, &lines)
        (void)fprintf(cli->json ? stderr : stdout, "%s\n", cli_safe(cli, *line));
    if (cli_flag(cli, FLAG_YES) || !isatty(STDIN_FILENO) || !lines.len)
        return true;
    (void)fflush(stdout);
    return cli_confirm(cli->arena,
                       arena_printf(cli->arena, "Sign the order to %s%s?",
                                    order_action_names[proposal->order.action],
                                    proposal->standing ? ", and a standing approval" : ""),
                       "signed", err);
}

static bool report(struct cli *cli)
{
    const cJSON *list = json_get(cli->result, "orders"), *last = list->child->prev;
    uint64_t count = (uint64_t)cJSON_GetArraySize(list);
    const char *standing =
        json_text(last, "site") || !json_text(last, "change")
            ? ""
            : arena_printf(cli->arena, "\nThe standing approval %s lasts until %.10s.",
                           json_word(last, "id"), json_word(last, "expiresAt"));
    return cli_say(cli,
                   "Signed %s. A site hears of it at its next heartbeat, or by `siphon home "
                   "export`. `siphon home orders` shows what became of it.%s",
                   count > 1 ? text_plural(cli->arena, count, "order") : json_word(last, "id"),
                   standing);
}

/* No transaction is open while a person thinks. */
static bool give(struct cli *cli, enum order_action action, struct err *err)
{
    struct fleet *fleet = cli->fleet;
    struct operator_key signer;
    struct proposal proposal = {.arena = cli->arena,
                                .order = {.action = action,
                                          .repair = cli_flag(cli, FLAG_REPAIR),
                                          .skip = cli_flag(cli, FLAG_SKIP)},
                                .life = DECISION_LIFE,
                                .standing = cli_flag(cli, FLAG_STANDING),
                                .change_id = cli_flag(cli, FLAG_DRIFT),
                                .site = cli_operand(cli),
                                .target = cli->operands.len > 1 ? cli->operands.at[1] : NULL};
    return read_key(cli, &signer, err) && cli_flag_days(cli, &proposal.life, err) &&
           cli_flag_renames(cli, &proposal.order.renames, &proposal.order.denied, err) &&
           decide_find(fleet, &proposal, err) && confirm(cli, &proposal, err) &&
           decide_sign(fleet, &proposal, &signer, cli->result, err) && report(cli);
}

bool command_home_accept(struct cli *cli, struct err *err)
{
    if (cli->operands.len == (cli_flag(cli, FLAG_DRIFT) ? 0 : 2))
        return give(cli, ORDER_ACCEPT, err);
    err_set(err, ERR_USAGE, "usage.operands",
            "`home accept` takes either SITE TARGET or --drift ID");
    return err_hint(err, "`siphon home sites` shows both.");
}

bool command_home_reject(struct cli *cli, struct err *err)
{
    return give(cli, ORDER_REJECT, err);
}

bool command_home_sync(struct cli *cli, struct err *err)
{
    return give(cli, ORDER_SYNC, err);
}

bool command_home_cancel(struct cli *cli, struct err *err)
{
    struct fleet *fleet = cli->fleet;
    struct operator_key signer;
    return read_key(cli, &signer, err) && fleet_begin(fleet, err) &&
           fleet_end(fleet,
                     decide_cancel(fleet, cli->arena, cli_operand(cli), &signer, cli->result, err),
                     err) &&
           cli_say(cli,
                   "Cancelled %s. A site that has it already can act on it until it hears of this.",
                   cli_operand(cli));
}

static const char *fate_note(struct arena *arena, const cJSON *order)
{
    text_list parts = {0}, refusers = json_texts(arena, order, "refusedAt");
    uint64_t uses = (uint64_t)cJSON_GetArraySize(json_get(order, "doneAt"));
    bool cancelled = text_equal(json_text(order, "state"), "cancelled");
    if (!json_text(order, "site"))
        texts_add(arena, &parts,
                  arena_printf(
                      arena, json_flag(order, "standing") ? "standing; used at %s" : "heard at %s",
                      text_plural(arena, uses, "site")));
    if (json_text(order, "code") && refusers.len)
        texts_add(arena, &parts,
                  json_text(order, "site") && !cancelled
                      ? json_text(order, "code")
                      : arena_printf(arena, "%srefused at %s [%s]",
                                     cancelled ? "its cancelling was " : "",
                                     refusers.len > 1 ? text_plural(arena, refusers.len, "site")
                                                      : refusers.at[0],
                                     json_text(order, "code")));
    return texts_join(arena, &parts, "; ");
}

bool command_home_orders(struct cli *cli, struct err *err)
{
    struct arena *arena = cli->arena;
    const cJSON *each;
    if (!dispatch_list(cli->fleet, cli_operand(cli), cli->result, err))
        return false;
    grid_add(&cli->table, "ORDER", "SITE", "ACTION", "OF", "OPERATOR", "EXPIRES", "STATE", "");
    cJSON_ArrayForEach (each, json_get(cli->result, "orders")) {
        bool standing = json_flag(each, "standing");
        grid_add(&cli->table, json_word(each, "id"),
                 json_text(each, "site") ? json_text(each, "site") : "(any)",
                 json_word(each, "action"), json_word(each, standing ? "change" : "target"),
                 json_word(each, "operator"),
                 arena_printf(arena, "%.10s", json_word(each, "expiresAt")),
                 json_word(each, "state"), fate_note(arena, each));
    }
    return cli_print(cli, "No orders yet.");
}

bool command_home_export(struct cli *cli, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    struct fleet *fleet = cli->fleet;
    const char *site = cli->operands.at[0], *path = cli->operands.at[1];
    cJSON *content = json_object(cli->arena);
    json_add_count(content, "siphonOrders", FILE_FORMAT);
    json_add_text(content, "site", site);
    if (!fleet_begin(fleet, err) ||
        !fleet_end(fleet,
                   registry_knows(fleet, cli->arena, site, err) &&
                       dispatch_waiting(fleet, site, true, content, err) &&
                       registry_renew_offline(fleet, cli->arena, site, content, err),
                   err))
        return false;
    json_export(content, true, &text);
    buf_char(&text, '\n');
    if (!file_replace(path, buf_str(&text), 0644))
        return err_system(err, "bundle.io", "write", path);
    uint64_t count = (uint64_t)cJSON_GetArraySize(json_get(content, "orders"));
    json_add_text(cli->result, "file", path);
    json_add_count(cli->result, "orders", count);
    json_add_flag(cli->result, "certificate", json_text(content, "certificate"));
    return cli_say(cli, "Wrote %s%s to %s.\nAt site %s, run `siphon report import FILE`.",
                   text_plural(cli->arena, count, "order"),
                   json_text(content, "certificate") ? " and a renewed certificate" : "", path,
                   site);
}

static const cJSON *read_orders(struct cli *cli, struct err *err)
{
    struct str text = str_of(file_text(cli->arena, cli_operand(cli), FILE_MOST));
    if (!text.at) {
        (void)err_system(err, "bundle.io", "read", cli_operand(cli));
        return NULL;
    }
    (void)str_skip(&text, STR(TEXT_BYTE_ORDER_MARK));
    const cJSON *content = json_parse(cli->arena, text);
    if (json_count(content, "siphonOrders") == FILE_FORMAT)
        return content;
    err_set(err, ERR_DATA, "bundle.malformed", "%s is not a file of orders, or is cut off",
            cli_operand(cli));
    err_set_hint(err, "Copy the whole file that `siphon home export` wrote.");
    return NULL;
}

bool command_report_import(struct cli *cli, struct err *err)
{
    const struct config *config = &cli->config;
    const struct job site = {.arena = cli->arena, .config = config, .store = cli->store};
    const cJSON *content = read_orders(cli, err);
    struct orders_taken counts = {0};
    struct x509_facts cert;
    bool renewed = false;
    if (!content || !owner_become(config->state_dir, config->key_file, false, true, err) ||
        !credentials_in_use(cli->arena, config, cli->store, true, &(struct credentials){0}, &cert,
                            err) ||
        !orders_take(&site, json_get(content, "orders"), &counts, err))
        return false;
    cJSON *runs = json_add_array(cli->result, "runs");
    job_list jobs = resources_select(cli->arena, config, cli->store, NULL);
    list_each (each, &jobs) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job job = job_within(each, &arena);
        const outcome_list outcomes = orders_attend(&job, (outcome_list){0}, &counts.refused);
        if (outcomes.len)
            cli_report(cli, &job, &outcomes, runs);
    }
    if (!enroll_take_renewal(cli->arena, cli->store, json_word(content, "certificate"), &renewed,
                             err))
        return false;
    json_add_count(cli->result, "taken", counts.taken);
    json_add_count(cli->result, "known", counts.known);
    json_add_count(cli->result, "refused", counts.refused);
    json_add_flag(cli->result, "renewed", renewed);
    cli_exit(cli, counts.refused ? EXIT_FAILED : EXIT_DONE);
    return cli_say(cli,
                   "%s, %s already known, %s refused.%s\nHome learns of it from the next `siphon "
                   "report export`.",
                   text_plural(cli->arena, counts.taken, "new order"),
                   text_count(cli->arena, counts.known), text_count(cli->arena, counts.refused),
                   renewed ? " The certificate is renewed." : "");
}
