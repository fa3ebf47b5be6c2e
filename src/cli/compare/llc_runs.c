#include "cli/compare/llc_runs.h"

#include "cli/llvm/object_file.h"
#include "report/result.h"
#include "support/clock.h"
#include "support/escape.h"

#include <unistd.h>

static const char LEADER[] = "llvm-greedy";

static bool leads(const Contender *contender)
{
    return strcmp(contender->allocator.name, LEADER) == 0 && !contender->is_reweighted;
}

static bool has_own_run(const Plan *plan, uint32_t c)
{
    const Contender *contender = &plan->contenders.items[c];
    return contender_runs_in_llc(plan, contender) && !leads(contender);
}

static bool open_run(LlcRuns *runs, uint32_t run, Diagnostic *diagnostic)
{
    return temporary_open(&runs->reports[run], diagnostic) &&
           temporary_open(&runs->objects[run], diagnostic);
}

bool llc_runs_open(LlcRuns *runs, const Plan *plan, Diagnostic *diagnostic)
{
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        if (has_own_run(plan, c) && !open_run(runs, c, diagnostic))
            return false;
    return open_run(runs, LEADING_RUN, diagnostic) && temporary_open(&runs->dump, diagnostic);
}

void llc_runs_close(LlcRuns *runs)
{
    temporary_close(&runs->dump);
    for (uint32_t run = 0; run <= LEADING_RUN; run++) {
        temporary_close(&runs->reports[run]);
        temporary_close(&runs->objects[run]);
    }
}

/* Code that LLVM can allocate but not assemble, as in many of its tests, only lacks its sizes. */
static bool perform(const LlcRuns *runs, uint32_t run, const Setup *setup, const LlcInput *input,
                    LlcJob job, Arena *arena, Diagnostic *diagnostic)
{
    job.report = runs->reports[run].path;
    job.object = runs->objects[run].path;
    double started = clock_wall_seconds();
    if (llc_run(setup, input, &job, arena, diagnostic))
        return true;
    bool has_hung =
        setup->tool_patience > 0 && clock_wall_seconds() - started >= setup->tool_patience;
    if (has_hung || truncate(job.object, 0) != 0 || truncate(job.report, 0) != 0)
        return false;
    job.object = NULL;
    *diagnostic->text = '\0';
    return llc_run(setup, input, &job, arena, diagnostic);
}

bool llc_runs_perform(LlcRuns *runs, const Plan *plan, const LlcInput *input, Arena *arena,
                      Diagnostic *diagnostic)
{
    LlcJob job = {.allocator = LEADER, .dump = runs->dump.path};
    Objection to_allocation;
    if (!llc_verify_input(&plan->setup, input, NULL, &to_allocation, arena, diagnostic) ||
        !perform(runs, LEADING_RUN, &plan->setup, input, job, arena, diagnostic))
        return false;
    FILE *report = runs->reports[LEADING_RUN].stream;
    if (path_has_suffix(input->path, ".mir") && !plan->setup.filter && fgetc(report) == EOF)
        print_line(stderr,
                   "%s: note: skipped, as it starts after allocation; 'ralab check' reads it",
                   input->path);
    for (uint32_t c = 0; c < plan->contenders.count; c++) {
        if (!has_own_run(plan, c))
            continue;
        const Contender *contender = &plan->contenders.items[c];
        LlcJob own = {.allocator = contender->allocator.name,
                      .is_unhurried = contender->kind != CONTENDER_IN_LLC};
        Setup setup = plan->setup;
        setup.allocator_options = contender->options;
        if (contender->is_reweighted)
            setup.weights_text = arena_printf(
                arena, "%s,%s", setup.weights_text ? setup.weights_text : "", contender->point);
        perform(runs, c, &setup, input, own, arena, &runs->failures[c]);
    }
    return true;
}

bool llc_cursor_open(LlcCursor *cursor, const LlcRuns *runs, Diagnostic *diagnostic)
{
    *cursor = (LlcCursor){.runs = runs};
    for (uint32_t run = 0; run <= LEADING_RUN; run++) {
        if (!runs->reports[run].stream)
            continue;
        Contents object;
        if (!contents_open(runs->reports[run].path, &cursor->reports[run], diagnostic) ||
            !contents_open(runs->objects[run].path, &object, diagnostic))
            return false;
        cursor->sizes[run] = object_function_sizes(object);
        contents_close(&object);
    }
    return true;
}

/* Takes the run's next row if it is of the leader's function, or if this is the leader. */
static json_t *take_row(LlcCursor *cursor, uint32_t run)
{
    Contents report = cursor->reports[run];
    size_t at = cursor->at[run];
    const char *end =
        at < report.length ? memchr(report.bytes + at, '\n', report.length - at) : NULL;
    if (!end)
        return NULL;
    size_t next = (size_t)(end + 1 - report.bytes);
    json_t *row = json_loadb(report.bytes + at, next - at, 0, NULL);
    if (run != LEADING_RUN && strcmp(result_text(row, "function"),
                                     result_text(cursor->rows[LEADING_RUN], "function")) != 0) {
        json_decref(row);
        return NULL;
    }
    contents_pass(report, at, next);
    cursor->at[run] = next;
    return row;
}

bool llc_cursor_advance(LlcCursor *cursor)
{
    for (int run = LEADING_RUN; run >= 0; run--) {
        json_decref(cursor->rows[run]);
        cursor->rows[run] = take_row(cursor, (uint32_t)run);
    }
    return cursor->rows[LEADING_RUN] != NULL;
}

json_t *llc_cursor_result(const LlcCursor *cursor, const Plan *plan, uint32_t contender)
{
    const Contender *wanted = &plan->contenders.items[contender];
    uint32_t run = leads(wanted) ? LEADING_RUN : contender;
    if (!cursor->rows[run]) {
        const char *failure = cursor->runs->failures[run].text;
        return result_given_up(cursor->rows[LEADING_RUN], wanted->name,
                               *failure ? failure : "llc gave no result for it");
    }
    json_t *row = json_deep_copy(cursor->rows[run]);
    json_object_del(row, "file"); /* the report has its own name for it */
    json_object_set_new(row, "allocator", json_text(wanted->name));
    json_t *bytes = json_object_get(cursor->sizes[run], result_text(row, "function"));
    if (bytes && !result_failed(row))
        json_object_set(row, "bytes", bytes);
    if (!json_object_get(row, "freedoms"))
        json_object_set_new(row, "freedoms", json_array());
    if (run != LEADING_RUN && result_number(row, "phases") > 1)
        json_array_append_new(json_object_get(row, "freedoms"), json_string("its own first phase"));
    return row;
}
