/* Which of two exports is the later, going by their names. */
#pragma once

#include "agent/source/file_match.h"

/* As a person would read the names: 10 follows 9, and 01.02.2026 follows 31.01.2026. Returns false
 * if the last one depends on whether days or months come first, and nothing shows which do. */
bool file_order(match_list *);
