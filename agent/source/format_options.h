/* The keys that say how a stream of text is read, which files and commands share. */
#pragma once

#include "agent/format/format.h"
#include "config/config.h"

option_fn option_delimiter; /* char */
option_fn option_quote;     /* struct quote_setting */
option_fn option_escape;    /* char */
option_fn option_rows;      /* struct rows_setting */
option_fn option_encoding;  /* const char * */

/* Rows of an option table, for a struct that has the members `reading` and `encoding`. */
#define READING_OPTIONS(type)                                                                      \
    {"format", option_choice, offsetof(type, reading.format), .flags = OPTION_REREAD,              \
     CHOICES("", "csv", "tsv", "jsonl", "json")},                                                  \
        {"records", option_text, offsetof(type, reading.records), .flags = OPTION_REREAD},         \
        {"delimiter", option_delimiter, offsetof(type, reading.delimiter),                         \
         .flags = OPTION_REREAD},                                                                  \
        {"headerRow", option_count, offsetof(type, reading.header_row), .flags = OPTION_REREAD},   \
        {"quote", option_quote, offsetof(type, reading.quote), .flags = OPTION_REREAD},            \
        {"escape", option_escape, offsetof(type, reading.escape), .flags = OPTION_REREAD},         \
        {"skipRows", option_rows, offsetof(type, reading.skip_rows), .flags = OPTION_REREAD},      \
        {"footerRows", option_rows, offsetof(type, reading.footer_rows), .flags = OPTION_REREAD},  \
    {                                                                                              \
        "encoding", option_encoding, offsetof(type, encoding), .flags = OPTION_REREAD              \
    }

/* `implied` is the format that holds if none is set. */
void reading_check(struct loader *, const struct node *, const struct reading *,
                   enum format implied);

/* A copy of the settings for one stream of this resource. */
struct reading reading_for(const struct config_resource *, const struct reading *settings);

/* Says what the reader left out by its own judgement. */
void reading_log_notes(const struct reading *, const char *origin);
