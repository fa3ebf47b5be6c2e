#include "cli/compare/repeats.h"

#include "report/result.h"

bool repeats_open(Repeats *repeats, const Plan *plan, const char *path, Fingerprint fingerprint,
                  bool resume, Arena *arena, Diagnostic *diagnostic)
{
    for (uint32_t r = 0; r < plan->repeats; r++) {
        RepeatedRun *repeat = vec_add(arena, repeats);
        *repeat = (RepeatedRun){.plan = *plan};
        repeat->plan.repeat = r;
        repeat->plan.sources = (InputFiles){0};
        for (uint32_t s = 0; s < plan->sources.count; s++)
            vec_push(arena, &repeat->plan.sources, plan->sources.items[s]);
        const char *own = path && r ? arena_printf(arena, "%s%u", path, r + 1) : path;
        if ((own && !file_uses_write(plan->setup.files, own, diagnostic)) ||
            !journal_open(&repeat->journal, own, fingerprint, resume, repeat->plan.sources, arena,
                          diagnostic))
            return false;
    }
    return true;
}

static void add_times(json_t *rows, const json_t *repeated)
{
    json_t *row;
    size_t r;
    json_array_foreach (rows, r, row) {
        if (!json_object_get(row, "times"))
            json_object_set_new(row, "times", json_array());
        const json_t *again = json_array_get(repeated, r);
        if (result_is_scored(again))
            json_array_append(json_object_get(row, "times"), json_object_get(again, "seconds"));
    }
}

static void average_times(json_t *row, size_t count)
{
    const json_t *times = json_object_get(row, "times");
    double sum = 0;
    for (size_t t = 0; t < json_array_size(times); t++)
        sum += json_number_value(json_array_get(times, t));
    if (json_array_size(times) == count)
        json_object_set_new(row, "seconds", json_real(sum / (double)count));
    else
        json_object_del(row, "times");
}

json_t *repeats_read(Repeats repeats, uint32_t source, uint32_t index, Diagnostic *diagnostic)
{
    const InputFile *first = &repeats.items->plan.sources.items[source];
    json_t *rows = journal_read(&repeats.items->journal, first->records.items[index], diagnostic);
    if (repeats.count == 1 || !rows)
        return rows;
    for (RepeatedRun *repeat = repeats.items; repeat < repeats.items + repeats.count; repeat++) {
        const InputFile *file = &repeat->plan.sources.items[source];
        if (file->digest != first->digest || !source_has_record(file, index))
            continue;
        json_t *repeated = journal_read(&repeat->journal, file->records.items[index], diagnostic);
        if (!repeated) {
            json_decref(rows);
            return NULL;
        }
        add_times(rows, repeated);
        json_decref(repeated);
    }
    for (size_t r = 0; r < json_array_size(rows); r++)
        average_times(json_array_get(rows, r), repeats.count);
    return rows;
}

bool repeats_close(Repeats repeats, bool keep)
{
    bool is_kept = false;
    for (uint32_t r = 0; r < repeats.count; r++)
        is_kept |= journal_close(&repeats.items[r].journal, keep);
    return is_kept;
}
