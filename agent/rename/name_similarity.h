/* How alike two field names are, from 0 to 1. */
#pragma once

#include "platform/base/mem.h"

/* The words of a name, in lower case. A number is a word of its own. */
text_list name_similarity_words(struct arena *, const char *name);

struct name_similarity {
    double score;  /* 1 if only case and separators differ; 0.75 if one has a word more */
    bool contrast; /* they share a word and differ in another, as ship_city and bill_city do */
};

struct name_similarity name_similarity_of(const text_list *a, const text_list *b);
