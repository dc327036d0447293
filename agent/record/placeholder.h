/* What people and programs write where they have no value: n/a, NaN, #DIV/0! and the like. */
#pragma once

#include "platform/base/str.h"

bool placeholder_is(struct str text);

/* Whether one may as well be meant as text, as NA is for Namibia. */
bool placeholder_is_word(struct str text);
