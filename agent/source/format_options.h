/* The keys that say how a stream of text is read, which files and commands share. */
#pragma once

#include "agent/format/format.h"
#include "config/config.h"

option_fn option_format;    /* const struct format * */
option_fn option_delimiter; /* char */
option_fn option_quote;     /* struct quote_setting */
option_fn option_escape;    /* char */
option_fn option_rows;      /* struct rows_setting */
option_fn option_encoding;  /* const char * */
option_fn option_positions; /* fixed_list */

/* Rows of an option table, for a struct that starts with a struct reading. */
/* clang-format off */
#define FORMAT_OPTION(key, read, member)                                                           \
    {key, read, offsetof(struct reading, member), .flags = OPTION_REREAD}
#define FORMAT_OPTIONS                                                                             \
    FORMAT_OPTION("format", option_format, format),                                                \
    FORMAT_OPTION("records", option_text, records),                                                \
    FORMAT_OPTION("arrays", option_texts, arrays),                                                 \
    FORMAT_OPTION("sheet", option_text, sheet),                                                    \
    FORMAT_OPTION("columns", option_positions, columns),                                           \
    FORMAT_OPTION("delimiter", option_delimiter, delimiter),                                       \
    FORMAT_OPTION("headerRow", option_count, header_row),                                          \
    FORMAT_OPTION("quote", option_quote, quote),                                                   \
    FORMAT_OPTION("escape", option_escape, escape),                                                \
    FORMAT_OPTION("skipRows", option_rows, skip_rows),                                             \
    FORMAT_OPTION("footerRows", option_rows, footer_rows),                                         \
    FORMAT_OPTION("encoding", option_encoding, encoding)
/* clang-format on */

/* `implied` is the format that holds if none is set, or NULL. */
void format_options_check(struct loader *, const struct node *, const struct reading *,
                          const struct format *implied);
