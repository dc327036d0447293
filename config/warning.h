/* The codes of warnings, and the `ignoreWarnings` setting. */
#pragma once

#include "config/option.h"

/* Warnings are stored and sent by name, so the order is only that in which they are shown. */
enum warning_code {
    WARNING_VALUES_UNFIT,
    WARNING_VALUES_DRIFT,
    WARNING_RECORDS_REJECTED,
    WARNING_KEYS_REPEATED,
    WARNING_KEYS_MISSING,
    WARNING_KEYS_CHANGED,
    WARNING_ROWS_HIDDEN,
    WARNING_PAGES_UNREAD,
    WARNING_DELETES_UNSEEN,
    WARNING_DELETES_UNSENT,
    WARNING_FILE_CUT,
    WARNING_FILES_LOST,
    WARNING_CELLS_ERRORS,
    WARNING_CELLS_CUT,
    WARNING_IDS_GUESSABLE,
    WARNING_DATES_AMBIGUOUS,
    WARNING_DATES_CENTURY,
    WARNING_COLUMNS_MISMATCHED,
    WARNING_COLUMNS_TEXT,
    WARNING_COLUMNS_OMITTED,
    WARNING_COLUMNS_UNFILLED,
    WARNING_COLUMNS_STALE,
    WARNING_ROWS_DIFFER,
    WARNING_ROWS_UNCOMPARED,
    WARNING_TABLES_NEW, /* these two are of a listing */
    WARNING_TABLES_UNMATCHED,
    WARNING_CAPTURE_WAL, /* these two of a stream */
    WARNING_CAPTURE_UNBOUNDED,
    WARNING_CAPTURE_ABANDONED, /* and these of the site; the others are of a resource */
    WARNING_CONFIG_REJECTED,
    WARNING_CODES,
};

extern const char *const warning_names[WARNING_CODES + 1];

/* WARNING_CODES for a name that this version does not know. */
enum warning_code warning_code_of(const char *name);

option_fn option_warning_codes; /* bool[WARNING_CODES] */
