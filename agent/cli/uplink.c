/* serve, enroll and report export */
#include "agent/uplink/uplink.h"
#include "agent/cli/cli.h"
#include "agent/service/service.h"
#include "platform/os/file.h"

enum { CERTIFICATE_MOST = 64 * 1024 };

bool command_serve(struct cli *cli, struct err *err)
{
    return service_run(config_locate(cli_flag(cli, FLAG_CONFIG)), err);
}

static bool write_request(struct cli *cli, const char *path, struct err *err)
{
    const char *request = enroll_request(cli->arena, cli->store, cli->config.site, err);
    if (!request)
        return false;
    if (!file_replace(path, str_of(request), 0644))
        return err_system(err, "enroll.io", "write", path);
    json_add_text(cli->result, "site", cli->config.site);
    json_add_text(cli->result, "request", path);
    return cli_say(cli,
                   "Wrote the request of site %s to %s. It holds no secret.\nAt home, run `siphon "
                   "home sign FILE > ANSWER`, and then here `siphon enroll --accept ANSWER`.",
                   cli->config.site, path);
}

static bool use_token(struct cli *cli, struct x509_facts *cert, struct err *err)
{
    SCOPED(crypto_wipe) struct buf token = {0};
    const struct config_web *home = &cli->config.home.web;
    if (!home->url.place || home->tls.cert) {
        err_set(err, ERR_USAGE, "enroll.unconfigured", "%s",
                home->tls.cert ? "`home.tls` names a certificate already"
                               : "`home.url` is not set");
        return err_hint(err, "%s",
                        home->tls.cert ? "A site with one of its own does not enrol."
                                       : "Set it, or at an air-gapped site use --request FILE.");
    }
    (void)cli_read_secret("Token", &token);
    return enroll_by_token(cli->arena, &cli->config, cli->store,
                           arena_text(cli->arena, str_trim(buf_str(&token))), cert, err);
}

bool command_enroll(struct cli *cli, struct err *err)
{
    const char *request = cli_flag(cli, FLAG_REQUEST), *answer = cli_flag(cli, FLAG_ACCEPT);
    struct x509_facts cert = {0};
    if (request && answer) {
        err_set(err, ERR_USAGE, "usage.option", "--request and --accept are two steps");
        return err_hint(err, "Run `siphon home sign` at home between them.");
    }
    if (request)
        return write_request(cli, request, err);
    const char *text = answer ? file_text(cli->arena, answer, CERTIFICATE_MOST) : NULL;
    if (answer && !text)
        return err_system(err, "enroll.io", "read", answer);
    if (!(answer ? enroll_accept(cli->arena, cli->store, text, &cert, err)
                 : use_token(cli, &cert, err)))
        return false;
    if (!text_equal(cert.name, cli->config.site))
        log_warning("`site` is %s here, but home knows this site as %s", cli->config.site,
                    cert.name);
    json_add_text(cli->result, "site", cert.name);
    json_add_time(cli->result, "certificateExpiresAt", cert.until);
    return cli_say(cli, "Enrolled as %s. The certificate lasts until %s%s.", cert.name,
                   clock_format(cli->arena, cert.until, "%F"),
                   cli->config.home.web.url.place ? ", and renews itself" : "");
}

bool command_report_export(struct cli *cli, struct err *err)
{
    const char *path = cli_operand(cli);
    uint64_t events;
    if (!bundle_export(cli->arena, &cli->config, cli->store, path, &events, err))
        return false;
    json_add_text(cli->result, "file", path);
    json_add_count(cli->result, "events", events);
    return cli_say(cli,
                   "Wrote this site's health and %s to %s, as text that anyone can read.\nAt home, "
                   "run `siphon home import FILE`.",
                   text_plural(cli->arena, events, "event"), path);
}
