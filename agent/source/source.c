#include "agent/source/source.h"

#include <stdio.h>

#include "storage/store.h"

const struct config_driver *const source_drivers[] = {
    &file_source.config,      &postgres_source.config,
    &sqlserver_source.config, &mysql_source.config,
    &sqlite_source.config,    &http_source.config,
    &command_source.config,   &sftp_source.config,
    &singer_source.config,    NULL,
};

bool source_list(const struct source_call *call, unit_list *units, struct err *err)
{
    if (source_of(call->resource)->list)
        return source_of(call->resource)->list(call, units, err);
    list_add(call->arena, units)->part = "";
    return true;
}

const char *source_scratch(const struct source_call *call)
{
    return call->store && store_exists(call->store) ? store_folder(call->store) : P_tmpdir;
}

void source_memo_read(const struct source_call *call, const struct json_layout *layout, void *to)
{
    if (call->memo)
        json_unpack(call->arena, json_parse(call->arena, str_of(call->memo)), layout, to);
}

const char *source_memo_of(const struct source_call *call, const struct json_layout *layout,
                           const void *from)
{
    cJSON *memo = json_object(call->arena);
    json_pack(memo, layout, from);
    return json_line(call->arena, memo);
}
