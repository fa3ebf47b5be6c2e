#include "cli/repro/dossier.h"
#include "cli/verdict.h"
#include "explain/causes.h"
#include "report/demangle.h"
#include "report/explanation.h"
#include "report/table.h"
#include "support/escape.h"
#include "support/text_buffer.h"

#include <math.h>

static const char *const SIDE_NAMES[] = {"LLVM's greedy", "best known"};

bool dossier_print_test(FILE *out, const Dossier *dossier, Arena *arena, Diagnostic *diagnostic)
{
    const Specimen *specimen = &dossier->specimen;
    const char *comment = specimen_comment(specimen);
    specimen_print_run_line(out, specimen, " | FileCheck %s", arena);
    fputc('\n', out);
    if (result_failed(dossier->llvm.row)) {
        print_line(out, "%s FIXME: This allocation is wrong: %s.", comment,
                   result_trouble(dossier->llvm.row, arena));
    } else if (dossier_shows_problem(dossier)) {
        print_line(out, "%s FIXME: This allocation has %s, %.0f callee-saved.", comment,
                   verdict_figures(dossier->llvm.row, arena),
                   result_number(dossier->llvm.row, "callee_saved"));
        print_line(out, "%s The best known has %s, %.0f callee-saved.", comment,
                   verdict_figures(dossier->best.row, arena),
                   result_number(dossier->best.row, "callee_saved"));
    }
    assembly_print_checks(out, dossier->llvm.code, comment);
    fputc('\n', out);
    return specimen_print_text(out, specimen->input.substitute.path, diagnostic);
}

/* Its fence is longer than any run of backquotes in it, so nothing gets out. */
static void print_block(FILE *out, const char *language, const char *text, Arena *arena)
{
    const char *fence = "```";
    while (strstr(text, fence))
        fence = arena_printf(arena, "%s`", fence);
    fprintf(out, "%s%s\n%s%s\n\n", fence, language, text, fence);
}

static void print_folded(FILE *out, const char *summary, const char *language, const char *text,
                         Arena *arena)
{
    fprintf(out, "<details><summary>%s</summary>\n\n", summary);
    print_block(out, language, text, arena);
    fputs("</details>\n\n", out);
}

static void print_claim(FILE *out, const Dossier *dossier, Arena *arena)
{
    const json_t *llvm = dossier->llvm.row, *best = dossier->best.row;
    double cost = result_number(llvm, "cost");
    const char *finding = dossier_shows_problem(dossier) ? "has avoidable moves or spills"
                                                         : "is as cheap as any known";
    fprintf(out, "## %s: the register allocation of %s %s\n\n",
            text_escape(result_text(llvm, "target"), TABLE_MARKDOWN, arena),
            text_escape(demangled(dossier->function, arena), TABLE_MARKDOWN, arena),
            result_failed(llvm) ? "is wrong" : finding);
    if (result_failed(llvm))
        fprintf(out, "ralab's checker rejects it: %s.\n\n",
                text_escape(result_trouble(llvm, arena), TABLE_MARKDOWN, arena));
    fprintf(out,
            "With LLVM %s, the greedy allocator's code costs %.4g a call. The best allocation "
            "known costs %.4g",
            text_escape(dossier->llvm_version, TABLE_MARKDOWN, arena), cost,
            result_number(best, "cost"));
    if (json_is_true(json_object_get(best, "optimal")))
        fputs(", and is proven optimal", out);
    else
        fprintf(out, ", and none costs less than %.4g", result_number(best, "lower_bound"));
    fprintf(out, " for these instructions in this order%s.",
            result_number(best, "phases") > 1 ? ", given its own first phase" : "");
    if (fabs(cost - dossier->cost_in_place) > 1e-3 * cost)
        fprintf(out, " The function is taken out of its module, in which LLVM's code costs %.4g.",
                dossier->cost_in_place);
    fputs("\n\n", out);
}

static void print_figures(FILE *out, const Dossier *dossier, Arena *arena)
{
    static const char *const COUNTS[] = {"copies", "spills",       "reloads",
                                         "remats", "callee_saved", NULL};
    const Side *sides[] = {&dossier->llvm, &dossier->best};
    Table table = {.arena = arena};
    table_add_columns(&table, (const char *[]){"<allocation", "cost", "copies", "spills", "reloads",
                                               "remats", "callee-saved", NULL});
    for (int s = 0; s < 2; s++) {
        table_add(&table, SIDE_NAMES[s]);
        table_addf(&table, "%.4g", result_number(sides[s]->row, "cost"));
        for (const char *const *count = COUNTS; *count; count++)
            table_addf(&table, "%.0f", result_number(sides[s]->row, *count));
    }
    table_print(out, &table, TABLE_MARKDOWN);
    const Setup *setup = &dossier->specimen.setup;
    const Weights *weights = &setup->allocator_options.weights;
    fprintf(out,
            "The cost is a model, not a time: each edit's frequency (by ralab's estimate `%s`) "
            "times its weight, "
            "which for speed is %g for a move, %g for a spill, %g for a reload, and %g or %g for a "
            "rematerialization.\n\n",
            setup->frequencies, weights->move, weights->store, weights->load, weights->cheap_remat,
            weights->dear_remat);
}

static const char *options_of(const Setup *setup, const char *prefix, Arena *arena)
{
    const char *options =
        arena_printf(arena, " %stime-limit=%g", prefix, setup->allocator_options.time_limit);
    if (strcmp(setup->frequencies, "auto") != 0)
        options = arena_printf(arena, "%s %sfrequencies=%s", options, prefix, setup->frequencies);
    return setup->weights_text ? arena_printf(arena, "%s %sweights=%s", options, prefix,
                                              shell_quoted(setup->weights_text, arena))
                               : options;
}

static void print_commands(FILE *out, const Dossier *dossier, const char *test, Arena *arena)
{
    const Specimen *specimen = &dossier->specimen;
    const char *file = specimen->is_mir ? "test.mir" : "test.ll",
               *arguments = specimen_arguments(specimen, arena);
    fputs("### To reproduce\n\n", out);
    print_block(
        out, "sh",
        arena_printf(
            arena, "llc%s %s -o llvm.s\nllc%s -load ralab-llvm.so -ralab=ilp%s %s -o best.s\n",
            arguments, file, arguments, options_of(&specimen->setup, "-ralab-", arena), file),
        arena);
    print_folded(out, arena_printf(arena, "%s, which is also a lit test of today's code", file),
                 specimen->is_mir ? "yaml" : "llvm", test, arena);
}

/* Of all phases. The cause NULL stands for the cost that is no edit's. */
static double cost_by_cause(const Side *side, const char *cause)
{
    double cost = 0;
    const json_t *phase;
    size_t p;
    json_array_foreach (side->explanations, p, phase)
        cost +=
            cause ? result_number(json_object_get(json_object_get(phase, "causes"), cause), "cost")
                  : result_number(phase, "other_cost");
    return cost;
}

static void add_cause(Table *table, const Dossier *dossier, const char *cause)
{
    double llvms = cost_by_cause(&dossier->llvm, cause),
           best = cost_by_cause(&dossier->best, cause);
    if (llvms == 0 && best == 0)
        return;
    table_add(table, cause ? cause : "callee-saved registers, less erased instructions");
    table_addf(table, "%.4g", llvms);
    table_addf(table, "%.4g", best);
}

static void print_causes(FILE *out, const Dossier *dossier, Arena *arena)
{
    Table table = {.arena = arena, .title = "Cost by cause"};
    table_add_columns(&table, (const char *[]){"<cause", SIDE_NAMES[0], SIDE_NAMES[1], NULL});
    for (int kind = 0; kind < CAUSE_KINDS; kind++)
        add_cause(&table, dossier, cause_kind_name(kind));
    add_cause(&table, dossier, NULL);
    table_print(out, &table, TABLE_MARKDOWN);
    TextBuffer edits;
    text_buffer_open(&edits, arena);
    for (size_t p = 0; p < json_array_size(dossier->llvm.explanations); p++)
        explanation_print(edits.stream, json_array_get(dossier->llvm.explanations, p), arena);
    print_folded(out, "Each of LLVM's edits, with its cause", "text", text_buffer_close(&edits),
                 arena);
}

void dossier_print_markdown(FILE *out, const Dossier *dossier, const char *test, Arena *arena)
{
    print_claim(out, dossier, arena);
    print_figures(out, dossier, arena);
    print_commands(out, dossier, test, arena);
    TextBuffer code;
    text_buffer_open(&code, arena);
    assembly_print_beside(code.stream, SIDE_NAMES, dossier->llvm.code, dossier->best.code, arena);
    fputs("### The code\n\n", out);
    print_block(out, "text", text_buffer_close(&code), arena);
    print_causes(out, dossier, arena);
}
