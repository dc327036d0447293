#include "agent/state/model.h"

#include "agent/connect/connect.h"
#include "agent/state/checkpoint.h"

static const struct json_layout overrides_layout[] = {
    {"columns", JSON_LIST, offsetof(struct model, overrides), saved_column_layout,
     sizeof(struct saved_column)},
    {"repairs", JSON_LIST, offsetof(struct model, repairs), saved_column_layout,
     sizeof(struct saved_column)},
    {0},
};

bool model_load(const struct job *job, struct model *model, struct err *err)
{
    return baseline_load(job, &model->baseline, err) && delivery_load(job, &model->delivery, err) &&
           document_get(job->arena, job->store, job_key(job, TABLE_OVERRIDES), overrides_layout,
                        model, err);
}

void model_save_edits(const struct job *job, const struct model *model)
{
    document_put(job->store, job_key(job, TABLE_OVERRIDES), overrides_layout, model);
}

struct mapping model_run_mapping(const struct job *job, const struct model *model,
                                 const struct shape *run, uint64_t old)
{
    struct mapping_inputs inputs = {.resource = job->resource,
                                    .baseline = &model->baseline.shape,
                                    .run = run,
                                    .followed = model->baseline.followed,
                                    .automatic = model->delivery.done.automatic,
                                    .overrides = model->overrides,
                                    .repairs = model->repairs,
                                    .turns = model->baseline.turns,
                                    .old = old};
    return mapping_bind(job->arena, &inputs);
}

struct mapping model_mapping(const struct job *job, const struct model *model,
                             const struct shape *run)
{
    return model_run_mapping(job, model, run, 0);
}

static uint64_t digest_of(const saved_list *columns)
{
    uint64_t digest = 0;
    list_each (column, columns) {
        uint64_t seed =
            column->since + (column->factor ? hash_bytes(str_of(column->factor), 0) : 0);
        digest +=
            hash_bytes(str_of(column->name),
                       hash_bytes(str_of(column->from), hash_bytes(str_of(column->type), seed)));
    }
    return digest;
}

uint64_t model_overrides_digest(const struct model *model)
{
    return digest_of(&model->overrides) + digest_of(&model->repairs);
}

bool model_fetch_hash_keys(const struct job *job, struct transform *transform, struct err *err)
{
    list_each (edit, &transform->edits) {
        SCOPED(crypto_wipe) struct buf key = {0};
        if (edit->kind != STEP_HASH)
            continue;
        if (!secret_fetch(job->store, &edit->step->key, &key, err))
            return false;
        edit->hmac = crypto_hmac_open(job->arena, buf_str(&key));
    }
    return true;
}

uint64_t model_hash_keys_digest(const struct job *job)
{
    uint64_t digest = 0;
    list_each (step, &job->resource->transform) {
        SCOPED(arena_free) struct arena arena = {0};
        const char *key = step->kind == STEP_HASH
                              ? secret_text(&arena, job->store, &step->key, &(struct err){0})
                              : "";
        if (!key)
            return 0;
        if (step->kind == STEP_HASH)
            digest = hash_mix(digest, checkpoint_key_of(job, key));
    }
    return digest;
}

struct expectation model_expectation(const struct model *model, column_list *columns)
{
    const struct receipt *done = &model->delivery.done;
    return (struct expectation){.columns = columns,
                                .knows_automatic = done->automatic.len,
                                .versions = done->run_id && done->mode == SYNC_APPEND,
                                .added_at = done->added_at};
}

uint64_t model_read_settings(const struct job *job, const struct model *model)
{
    return hash_mix(job->resource->read_digest, model_overrides_digest(model));
}

struct sample *model_load_sample(const struct job *job, struct err *err)
{
    SCOPED(buf_free) struct buf stored = {0};
    return store_get(job->store, job_key(job, TABLE_SAMPLE), &stored, err)
               ? sample_open(job->arena, buf_str(&stored))
               : NULL;
}

void model_save_sample(const struct job *job, const struct sample *sample)
{
    SCOPED(buf_free) struct buf stored = {0};
    sample_write(sample, &stored);
    store_put(job->store, job_key(job, TABLE_SAMPLE), buf_str(&stored));
}
