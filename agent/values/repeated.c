/* REPEATED: keys that had always been unique within a run now come more than once. */
#include "agent/values/detector.h"

enum { FEWEST_REPEATS = 4, SETTLED_INCREMENTS = 5, EXAMPLES = 3 };

static const double RARE = 0.002, LEAST_SHARE = 0.02;

/* A record that changes twice may come twice in an increment. */
static const double RARE_IN_INCREMENTS = 0.02;

bool repeated_find(const struct comparison *comparison, struct value_finding *finding)
{
    bool complete = comparison->run->complete;
    const struct usual_volume *usual = &comparison->profile->volume[complete];
    size_t rows = comparison->rows.len, repeats = comparison->repeats;
    double chance = fmax(usual->repeats.high, complete ? RARE : RARE_IN_INCREMENTS);
    if (usual->runs < (complete ? 1 : SETTLED_INCREMENTS) || rows < FEWEST_RECORDS ||
        comparison->profile->row_count < FEWEST_RECORDS || repeats < FEWEST_REPEATS ||
        share_of(repeats, rows) < fmax(LEAST_SHARE, 5 * chance) ||
        !beyond_chance(comparison, repeats, rows, chance))
        return false;
    bool heeded = false;
    list_each (field, &comparison->fields) {
        if (!field->is->key)
            continue;
        heeded |= !field->is->ignored;
        texts_add(comparison->arena, &finding->fields, field->is->name);
        for (size_t i = 0; i < rows; i++)
            field->marked[i] = comparison->rows.at[i].superseded;
        add_examples(field, finding, finding->examples.len ? 0 : EXAMPLES);
    }
    finding->records = repeats;
    finding->of = rows;
    finding->text = "keys that were unique now repeat";
    return heeded || !finding->fields.len;
}
