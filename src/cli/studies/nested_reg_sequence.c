#include "cli/studies/nested_sweep.h"
#include "cli/studies/notes.h"

static const char MOVES[] = "@(xxlor|xxmr|vmr|vor)";

typedef struct {
    const char *label, *stem;
    bool is_narrowed;
    const char *with_duplicates; /* the same spelling in ppc_duplicates.mir, or NULL */
} Spelling;

enum {
    INSERTS,
    MIXED,
    NESTED_WIDE,
    NESTED_NARROWED,
    NARROWED_ONLY,
    WIDENED_INPUTS,
    FLAT,
    FORM_COUNT
};

static const Spelling FORMS[FORM_COUNT] = {
    {"INSERT_SUBREG chains", "ppc_a_insert_subreg", false, "a_insert"},
    {"mixed", "ppc_b_regseq_over_insert", false, "b_mixed"},
    {"nested, wide", "ppc_c1_nested_wide", false, "c1_nested_wide"},
    {"nested, narrowed", "ppc_c2_nested_narrowed", true, "c2_nested_narrowed"},
    {"narrowed, not nested", "ppc_c3_narrowed_not_nested", true, NULL},
    {"nested, inputs widened", "ppc_c4_nested_widened_inputs", false, NULL},
    {"flat", "ppc_d_flat", false, "d_flat"},
};

static const char *const OBSERVED[] = {"llvm-greedy", "llvm-basic", "llvm-pbqp"};

enum {
    LLVM_COUNT = sizeof OBSERVED / sizeof *OBSERVED
};

/* One file under all of LLVM's allocators. */
typedef struct {
    LlcRun run;
    Module ssa, modules[LLVM_COUNT];
    const char *assembly;
} Input;

typedef struct {
    Module ssa_code, llvm_code;
    Measure llvm; /* its greedy */
    Ours ours;
    bool is_optimal; /* greedy, both on SSA and on what LLVM's allocators get */
} FormRow;

#define HEADINGS "llvm-greedy|llvm-basic|llvm-pbqp|llc emits|" OUR_HEADINGS "|greedy on SSA"

static Input import(Lab *lab, const char *stem, const char *suffix)
{
    Input input = {.run = {lab_path(lab, arena_printf(lab->arena, "%s.%s", stem, suffix)), NULL}};
    for (uint32_t a = 0; a < LLVM_COUNT; a++) {
        const char *key = arena_printf(lab->arena, "%s.%s", stem, OBSERVED[a]);
        input.modules[a] = lab_import(lab, key, input.run, OBSERVED[a]);
    }
    input.ssa = lab_import_ssa(lab, arena_printf(lab->arena, "%s.ssa", stem), input.run);
    input.assembly = lab_assembly(lab, input.run);
    return input;
}

static FormRow tabulate(Lab *lab, const Input *input, const char *function, const char *label)
{
    FormRow row = {0};
    note_text(lab, label);
    for (uint32_t a = 0; a < LLVM_COUNT; a++) {
        Module phases = lab_function(lab, input->modules[a], function);
        Measure measure = lab_measure(lab, label, phases, (Entrant){OBSERVED[a], true, NULL});
        note_count(lab, measure.copies);
        if (a == 0)
            row = (FormRow){.llvm_code = phases, .llvm = measure};
    }
    note_count(lab, lab_count_emitted(lab, input->assembly, function, MOVES));
    row.ours = lab_measure_ours(lab, label, row.llvm_code, NULL);
    note_ours(lab, row.ours);
    row.is_optimal = measure_is_least(row.ours.greedy, row.ours.ilp);
    row.ssa_code = lab_function(lab, input->ssa, function);
    note_count(lab, lab_measure_ssa(lab, label, row.ssa_code, &row.is_optimal).copies);
    return row;
}

/* A copy out of a narrowed class that also reads a register which nothing has defined. */
static bool has_the_pair_copy(const FormRow *row)
{
    return result_number(measure_edit(row->llvm, "disjoint-classes"), "idle_lanes") > 0;
}

static bool study_holes(Lab *lab)
{
    FormRow rows[FORM_COUNT];
    const char *objections[FORM_COUNT];
    bool follows_class = true;
    bool verifier_follows_class = true;
    bool optimal = true;
    note_table(lab, "Copies for the lanes (zero, undef, undef, zero)",
               "form|" HEADINGS "|llc's verifier");
    for (uint32_t f = 0; f < FORM_COUNT; f++) {
        Input input = import(lab, FORMS[f].stem, "mir");
        rows[f] = tabulate(lab, &input, "holes", FORMS[f].label);
        objections[f] = lab->has_llc ? lab_verify(lab, input.run, NULL) : NULL;
        const char *verdict = objections[f] ? "aborts" : "passes";
        note_text(lab, lab->has_llc ? verdict : NULL);
        follows_class &= has_the_pair_copy(&rows[f]) == FORMS[f].is_narrowed;
        verifier_follows_class &= (objections[f] != NULL) == FORMS[f].is_narrowed;
        optimal &= rows[f].is_optimal;
    }
    const FormRow *reproducer = &rows[NESTED_NARROWED];
    const char *objection = objections[NESTED_NARROWED];
    note_code(lab, "The nested, narrowed form", reproducer->ssa_code);
    note_code(lab, "LLVM's greedy on it, once it is coalesced", reproducer->llvm_code);
    note_explanation(lab, "Its copies", reproducer->llvm);
    if (objection)
        note_listing(lab, "llc -verify-machineinstrs", arena_printf(lab->arena, "%s\n", objection));
    note_finding(lab, has_the_pair_copy(reproducer),
                 "in the nested, narrowed form a pair copy survives, and half of it reads an "
                 "undefined register");
    note_llc_finding(lab, objection && strstr(objection, "undefined physical register"),
                     "llc's verifier aborts on that read");
    note_finding(lab, follows_class,
                 "that copy is in both narrowed forms and in no other, nested or not: the class is "
                 "the cause");
    note_llc_finding(lab, verifier_follows_class, "the verifier aborts on just those two forms");
    return optimal;
}

static bool study_duplicates(Lab *lab)
{
    Input input = import(lab, "ppc_duplicates", "mir");
    FormRow rows[FORM_COUNT] = {0};
    bool optimal = true;
    note_table(lab, "Copies for the lanes (a, b, b, b)", "form|" HEADINGS);
    for (uint32_t f = 0; f < FORM_COUNT; f++) {
        if (!FORMS[f].with_duplicates)
            continue;
        rows[f] = tabulate(lab, &input, FORMS[f].with_duplicates, FORMS[f].label);
        optimal &= rows[f].is_optimal;
    }
    note_finding(lab,
                 rows[NESTED_WIDE].llvm.copies == rows[INSERTS].llvm.copies &&
                     rows[NESTED_NARROWED].llvm.copies > rows[NESTED_WIDE].llvm.copies,
                 "with repeated lanes too, nesting adds no copy and narrowing does");
    return optimal;
}

static void study_plain_ir(Lab *lab)
{
    static const char *const FUNCTIONS[] = {"repeated", "two_lanes", "narrowed_pair", NULL};
    Input input = import(lab, "ppc_stock_ir", "ll");
    bool optimal = true;
    bool wastes = false;
    note_table(lab, "Copies from plain IR", "function|" HEADINGS);
    for (const char *const *function = FUNCTIONS; *function; function++) {
        FormRow row = tabulate(lab, &input, *function, *function);
        optimal &= row.is_optimal;
        wastes |= row.llvm.valid && row.llvm.copies > row.ours.ilp.copies;
    }
    note_finding(lab, wastes && optimal,
                 "from plain IR, LLVM wastes copies and greedy reaches the proven optimum");
    note_llc_finding(lab,
                     lab->has_llc && lab_verify(lab, input.run, NULL) &&
                         !lab_verify(lab, input.run, "greedy"),
                     "on that IR, stock llc fails its verifier, and llc with greedy passes it");
}

static bool is_rejected_for(Lab *lab, Module wrong, const char *function, const char *kind)
{
    Module phases = lab_function(lab, wrong, function);
    Measure measure = lab_measure(lab, function, phases, (Entrant){"wrong on purpose", true, NULL});
    const json_t *violations =
        json_object_get(json_array_get(measure.explanations, 0), "violations");
    const json_t *first = json_array_get(violations, 0);
    note_code(lab, arena_printf(lab->arena, "Wrong on purpose, and not LLVM's work: %s", function),
              phases);
    note_listing(lab, "The checker on it",
                 first ? arena_printf(lab->arena, "%s: %s\n", result_text(first, "kind"),
                                      result_text(first, "message"))
                       : "no violation\n");
    return strcmp(result_text(first, "kind"), kind) == 0;
}

static void study_reported_symptom(Lab *lab)
{
    Module wrong = lab_read(lab, "wrong_on_purpose.ra");
    bool apart = is_rejected_for(lab, wrong, "pair_apart", "non-consecutive");
    bool odd = is_rejected_for(lab, wrong, "pair_misaligned", "alignment");
    note_finding(lab, apart && odd,
                 "the checker rejects the reported symptom: pairs not consecutive, or not aligned");
}

static void run(Lab *lab)
{
    bool with_holes = study_holes(lab);
    bool with_duplicates = study_duplicates(lab);
    note_finding(lab, with_holes && with_duplicates,
                 "greedy is at the proven optimum in every form");
    study_plain_ir(lab);
    study_reported_symptom(lab);
    if (lab->sweep)
        nested_sweep(lab);
}

const Study NESTED_REG_SEQUENCE = {
    .name = "nested-reg-sequence",
    .summary = "a Power10 accumulator built from nested REG_SEQUENCEs keeps a pair copy",
    .account =
        "An accumulator is two aligned pairs within vs0-vs31. Building it as a REG_SEQUENCE of\n"
        "REG_SEQUENCEs was reported to add copies and to crash the back end. Instruction "
        "selection\n"
        "narrows a REG_SEQUENCE's class to fit its inputs, and arguments and undefined vectors "
        "are\n"
        "in vs32-vs63, so the pair is confined to where no accumulator lies. The controls vary\n"
        "nesting and narrowing apart. ralab allocates lanes, so neither the narrowed class nor "
        "the\n"
        "tied no-op KILL_PAIR binds it. Copies are counted as the allocator leaves them; 'llc\n"
        "emits' is what remains of llvm-greedy's after copy propagation.",
    .sweeps = true,
    .run = run,
};
