#include "cli/compare/llc_runs.h"

#include "report/result.h"
#include "support/escape.h"

static const char LEADER[] = "llvm-greedy";

static bool leads(const Contender *contender)
{
    return strcmp(contender->allocator.name, LEADER) == 0;
}

static bool has_own_run(const Plan *plan, uint32_t c)
{
    const Contender *contender = &plan->contenders.items[c];
    return contender_runs_in_llc(plan, contender) && !leads(contender);
}

bool llc_runs_open(LlcRuns *runs, const Plan *plan, Diagnostic *diagnostic)
{
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        if (has_own_run(plan, c) && !temporary_open(&runs->reports[c], diagnostic))
            return false;
    return temporary_open(&runs->reports[LEADING_RUN], diagnostic) &&
           temporary_open(&runs->dump, diagnostic);
}

void llc_runs_close(LlcRuns *runs)
{
    temporary_close(&runs->dump);
    for (uint32_t run = 0; run <= LEADING_RUN; run++)
        temporary_close(&runs->reports[run]);
}

bool llc_runs_perform(LlcRuns *runs, const Plan *plan, const LlcInput *input, Arena *arena,
                      Diagnostic *diagnostic)
{
    LlcJob job = {
        .allocator = LEADER, .report = runs->reports[LEADING_RUN].path, .dump = runs->dump.path};
    Objection to_allocation;
    if (!llc_verify_input(&plan->setup, input, NULL, &to_allocation, arena, diagnostic) ||
        !llc_run(&plan->setup, input, &job, arena, diagnostic))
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
                      .report = runs->reports[c].path,
                      .is_unhurried = contender->kind != CONTENDER_IN_LLC};
        Setup setup = plan->setup;
        setup.allocator_options = contender->options;
        llc_run(&setup, input, &own, arena, &runs->failures[c]);
    }
    return true;
}

bool llc_cursor_open(LlcCursor *cursor, const LlcRuns *runs, Diagnostic *diagnostic)
{
    *cursor = (LlcCursor){.runs = runs};
    for (uint32_t run = 0; run <= LEADING_RUN; run++)
        if (runs->reports[run].stream &&
            !contents_open(runs->reports[run].path, &cursor->reports[run], diagnostic))
            return false;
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
    if (!json_object_get(row, "freedoms"))
        json_object_set_new(row, "freedoms", json_array());
    if (run != LEADING_RUN && result_number(row, "phases") > 1)
        json_array_append_new(json_object_get(row, "freedoms"), json_string("its own first phase"));
    return row;
}
