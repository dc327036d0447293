/* What a cell looks like, as far as that tells a header from a record. */
#pragma once

#include "platform/base/str.h"

/* CSV_BLANK includes n/a and its kin. A year may as well be the name of a column. */
enum csv_kind { CSV_BLANK, CSV_TEXT, CSV_YEAR, CSV_NUMBER, CSV_DATE, CSV_KINDS };

enum csv_kind csv_kind_of(struct str cell);

/* Whether it is written like kg, [m/s] or °C, or is the rule of dashes under a name. */
bool csv_is_unit(struct str cell);

/* Whether it is a word for a total, or else has one at either end, as "Total 2026" does. */
enum csv_label { CSV_NO_TOTAL, CSV_WITH_TOTAL, CSV_TOTAL };

enum csv_label csv_label_of(struct str cell);

/* Whether a row's text may start with the commonest of those. Quick enough for every row. */
bool csv_may_have_label(struct str row);

/* Whether a trimmed cell is text, and no bound such as <0.1. */
bool csv_is_word(struct str cell);
