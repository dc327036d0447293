#include "agent/values/stats.h"

#include <math.h>
#include <stdlib.h>

struct numbers numbers_open(struct arena *arena, size_t room)
{
    return (struct numbers){.at = arena_alloc(arena, room * sizeof(double))};
}

static int by_size(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void numbers_sort(struct numbers *numbers)
{
    if (numbers->len > 1)
        qsort(numbers->at, numbers->len, sizeof *numbers->at, by_size);
}

double numbers_quantile(const struct numbers *numbers, double share)
{
    return numbers->len ? numbers->at[lround(share * (double)(numbers->len - 1))] : NAN;
}

static size_t count_below(const struct numbers *numbers, double limit, bool or_equal)
{
    size_t low = 0, high = numbers->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (numbers->at[middle] < limit || (or_equal && numbers->at[middle] == limit))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t numbers_count(const struct numbers *numbers, double number)
{
    return count_below(numbers, number, true) - count_below(numbers, number, false);
}

struct repeats numbers_repeats(const struct numbers *numbers)
{
    struct repeats repeats = {0};
    for (size_t start = 0, end = 1; start < numbers->len; start = end++) {
        while (end < numbers->len && numbers->at[end] == numbers->at[start])
            end++;
        repeats.distinct++;
        repeats.once += end - start == 1;
        if (end - start > repeats.most) {
            repeats.most = end - start;
            repeats.commonest = numbers->at[start];
        }
    }
    return repeats;
}

double numbers_apart(const struct numbers *a, const struct numbers *b)
{
    double widest = 0;
    for (size_t i = 0, j = 0; i < a->len && j < b->len;) {
        double next = fmin(a->at[i], b->at[j]);
        while (i < a->len && !(a->at[i] > next))
            i++;
        while (j < b->len && !(b->at[j] > next))
            j++;
        widest = fmax(widest, fabs(share_of(i, a->len) - share_of(j, b->len)));
    }
    return widest;
}

double surprise_of(size_t hits, size_t tries, double chance)
{
    double share = share_of(hits, tries);
    if (!(share > chance))
        return 0;
    double missed = share < 1 ? (1 - share) * log((1 - share) / (1 - chance)) : 0;
    return (double)tries * (share * log(share / chance) + missed);
}
