/* A cell as exact text. dbconvert would round money and floats, and drop a time's offset. */
#include <inttypes.h>
#include <stdlib.h>

#include "platform/base/text.h"
#include "platform/db/sqlserver_private.h"

static void write_money(int64_t amount, struct buf *out)
{
    uint64_t size = amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
    buf_printf(out, "%s%" PRIu64 ".%04" PRIu64, amount < 0 ? "-" : "", size / 10000, size % 10000);
}

static bool write_time(DBPROCESS *process, int type, const void *data, struct buf *out)
{
    DBDATEREC2 time;
    if (!dbanydatecrack(process, &time, type, data))
        return false;
    if (type != SYBMSTIME)
        buf_printf(out, "%04d-%02d-%02d%s", time.dateyear, time.datemonth + 1, time.datedmonth,
                   type == SYBMSDATE ? "" : "T");
    if (type == SYBMSDATE)
        return true;
    buf_printf(out, "%02d:%02d:%02d", time.datehour, time.dateminute, time.datesecond);
    if (time.datensecond) {
        buf_printf(out, ".%09d", time.datensecond);
        while (out->at[out->len - 1] == '0')
            out->len--;
    }
    if (type == SYBMSDATETIMEOFFSET)
        buf_printf(out, "%c%02d:%02d", time.datetzone < 0 ? '-' : '+', abs(time.datetzone) / 60,
                   abs(time.datetzone) % 60);
    return true;
}

/* For integers, bits, decimals and GUIDs, which it gets right. */
static bool write_converted(DBPROCESS *process, int type, const BYTE *data, DBINT len,
                            struct buf *out)
{
    char *text = buf_room(out, 64);
    if (dbconvert(process, type, data, len, SYBCHAR, (BYTE *)text, -1) < 0)
        return false;
    for (; *text; text++, out->len++)
        *text = (char)(char_is_letter(*text) ? *text | 0x20 : *text);
    return true;
}

/* Half a surrogate pair is written as if it were a character, as records have it. */
static void write_utf16(const uint8_t *data, size_t len, struct buf *out)
{
    for (size_t at = 0; at + 2 <= len; at += 2) {
        uint32_t unit = data[at] | (uint32_t)data[at + 1] << 8;
        uint32_t next = at + 4 <= len ? data[at + 2] | (uint32_t)data[at + 3] << 8 : 0;
        if ((unit & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            unit = 0x10000 + ((unit & 0x3ff) << 10) + (next & 0x3ff);
            at += 2;
        }
        text_put(out, unit);
    }
}

bool sqlserver_is_raw_text(int type, DBINT length)
{
    return type == SYBIMAGE || (type == SYBBINARY && (length < 0 || length >= 8000));
}

bool sqlserver_write_cell(const struct sqlserver *server, int column, struct buf *out)
{
    DBPROCESS *process = server->process;
    int type = dbcoltype(process, column);
    const void *data = dbdata(process, column);
    DBINT len = dbdatlen(process, column);
    if (server->raw_text && sqlserver_is_raw_text(type, dbcollen(process, column))) {
        write_utf16(data, (size_t)len, out);
        return true;
    }
    switch (type) {
    case SYBCHAR:
    case SYBTEXT:
    case SYBNTEXT:
        buf_add(out, (struct str){data, (size_t)len});
        return true;
    case SYBBINARY:
    case SYBIMAGE:
        buf_add(out, STR("\\x"));
        buf_hex(out, data, (size_t)len);
        return true;
    case SYBREAL:
    case SYBFLT8: {
        double value = type == SYBREAL ? *(const DBREAL *)data : *(const DBFLT8 *)data;
        buf_add(out, str_of(db_float_text(value, type == SYBREAL, (char[32]){0})));
        return true;
    }
    case SYBMONEY4:
        write_money(((const DBMONEY4 *)data)->mny4, out);
        return true;
    case SYBMONEY: {
        const DBMONEY *money = data;
        write_money(money->mnyhigh * (INT64_C(1) << 32) + money->mnylow, out);
        return true;
    }
    case SYBDATETIME4:
    case SYBDATETIME:
    case SYBMSDATE:
    case SYBMSTIME:
    case SYBMSDATETIME2:
    case SYBMSDATETIMEOFFSET:
        return write_time(process, type, data, out);
    case SYBINT1:
    case SYBINT2:
    case SYBINT4:
    case SYBINT8:
    case SYBBIT:
    case SYBDECIMAL:
    case SYBNUMERIC:
    case SQLSERVER_GUID:
        return write_converted(process, type, data, len, out);
    default:
        return false;
    }
}
