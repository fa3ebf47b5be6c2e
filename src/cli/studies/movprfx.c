#include "cli/studies/notes.h"

enum {
    IN_RESULT_REGISTER,
    CHAIN,
    ELSEWHERE,
    FUNCTION_COUNT
};

static const char *const FUNCTIONS[FUNCTION_COUNT] = {"source_in_result_reg", "chain_of_two",
                                                      "source_elsewhere"};

enum {
    NEITHER,
    TIED,
    EARLY_CLOBBER,
    BOTH,
    VARIANT_COUNT
};

/* The model has both constraints, and what-ifs take them away. */
static const struct {
    const char *label, *what_if;
} VARIANTS[VARIANT_COUNT] = {{"neither", "no-ties,no-early-clobbers"},
                             {"tied", "no-early-clobbers"},
                             {"early-clobber", "no-ties"},
                             {"both", NULL}};

static void study_constraints(Lab *lab)
{
    Module module = lab_read(lab, "zeroing.ra");
    Measure least[FUNCTION_COUNT][VARIANT_COUNT];
    bool others_are_free = true;
    note_table(lab, "Copies that each constraint forces",
               "function|constraint|" OUR_HEADINGS "|least cost");
    for (uint32_t f = 0; f < FUNCTION_COUNT; f++)
        for (uint32_t v = 0; v < VARIANT_COUNT; v++) {
            Ours ours = lab_measure_ours(lab, FUNCTIONS[f], lab_function(lab, module, FUNCTIONS[f]),
                                         VARIANTS[v].what_if);
            note_text(lab, FUNCTIONS[f]);
            note_text(lab, VARIANTS[v].label);
            note_ours(lab, ours);
            note_amount(lab, ours.ilp.cost);
            least[f][v] = ours.ilp;
            others_are_free &= f != ELSEWHERE || ours.ilp.copies == 0;
        }
    const Measure *crowded = least[IN_RESULT_REGISTER];
    bool each_forces_one = crowded[NEITHER].copies == 0;
    for (uint32_t v = TIED; v < VARIANT_COUNT; v++)
        each_forces_one &= crowded[v].optimal && crowded[v].copies == 1;
    note_finding(lab, each_forces_one,
                 "with source and result both wanted in z0, the tie, the early-clobber and both "
                 "together force one copy");
    note_finding(lab, others_are_free, "with the source elsewhere, none of them forces a copy");
    note_finding(lab,
                 least[CHAIN][EARLY_CLOBBER].cost == 0 && least[CHAIN][BOTH].optimal &&
                     least[CHAIN][BOTH].cost > 0,
                 "in a chain of two the early-clobber is free, but the tie needs a second zero");
}

static const char *const ZEROING = "+sve2,+use-experimental-zeroing-pseudos";

/* Returns the first function's result under LLVM's greedy. */
static Measure tabulate_llvm(Lab *lab, const char *key, const char *features)
{
    LlcRun run = {lab_path(lab, "sve_zeroing_prefix.ll"),
                  arena_printf(lab->arena, "-mtriple=aarch64 -mattr=%s", features)};
    Module module = lab_import(lab, key, run, "llvm-greedy");
    const char *assembly = lab_assembly(lab, run);
    Measure llvm[FUNCTION_COUNT];
    for (uint32_t f = 0; f < FUNCTION_COUNT; f++) {
        Module phases = lab_function(lab, module, FUNCTIONS[f]);
        const char *label = arena_printf(lab->arena, "%s, %s", FUNCTIONS[f], key);
        llvm[f] = lab_measure(lab, label, phases, (Entrant){"llvm-greedy", true, NULL});
        note_text(lab, FUNCTIONS[f]);
        note_text(lab, key);
        note_count(lab, llvm[f].copies);
        note_ours(lab, lab_measure_ours(lab, label, phases, NULL));
        note_count(lab, lab_count_emitted(lab, assembly, FUNCTIONS[f], "movprfx"));
        if (features == ZEROING && f == IN_RESULT_REGISTER)
            note_code(lab, "LLVM's greedy with the zeroing pseudo", phases);
    }
    return llvm[IN_RESULT_REGISTER];
}

/* The operands are the result, the predicate, the addend and the two factors. */
static const char *spelling_of(Measure measure)
{
    return measure.tied == NOT_TIED ? "movprfx, fmla" : measure.tied == 2 ? "fmla" : "fmad";
}

static void study_choice(Lab *lab)
{
    static const struct {
        const char *name, *best;
    } CASES[] = {{"addend_in_z0", "fmla"}, {"factor_in_z0", "fmad"}, {"all_live", "movprfx, fmla"}};
    LlcRun run = {lab_path(lab, "sve_multiply_add.ll"), "-mtriple=aarch64 -mattr=+sve2"};
    Module module = lab_import(lab, "multiply-add", run, "llvm-greedy");
    bool all_choose_well = true;
    note_table(lab, "The form that a multiply-add takes", "function|llvm-greedy|" OUR_HEADINGS);
    for (size_t c = 0; c < sizeof CASES / sizeof *CASES; c++) {
        Module phases = lab_function(lab, module, CASES[c].name);
        Measure llvm =
            lab_measure(lab, CASES[c].name, phases, (Entrant){"llvm-greedy", true, NULL});
        Ours ours = lab_measure_ours(lab, CASES[c].name, phases, NULL);
        note_text(lab, CASES[c].name);
        note_text(lab, spelling_of(llvm));
        note_text(lab, spelling_of(ours.linear_scan));
        note_text(lab, spelling_of(ours.greedy));
        note_text(lab, spelling_of(ours.ilp));
        all_choose_well &= measure_is_least(ours.greedy, ours.ilp) &&
                           strcmp(spelling_of(ours.greedy), CASES[c].best) == 0;
    }
    note_finding(
        lab, all_choose_well,
        "where movprfx is a form with a price, greedy takes it only if every source lives on");
}

static void run(Lab *lab)
{
    study_constraints(lab);
    note_table(lab, "Copies in LLVM's code",
               "function|lowering|llvm-greedy|" OUR_HEADINGS "|movprfx emitted");
    tabulate_llvm(lab, "merging", "+sve2");
    Measure pseudo = tabulate_llvm(lab, "zeroing-pseudo", ZEROING);
    Measure native = tabulate_llvm(lab, "sve2p2", "+sve2p2");
    note_explanation(lab, "Its copy", pseudo);
    note_finding(lab, pseudo.copies == 1 && measure_edit(pseudo, "early-clobber"),
                 "LLVM pays that copy for the early-clobber of its zeroing pseudo");
    note_finding(lab, native.copies == 0, "with SVE2p2's own zeroing form it pays none");
    study_choice(lab);
}

const Study MOVPRFX = {
    .name = "movprfx",
    .summary = "an SVE zeroing operation must keep its result apart from its source",
    .account =
        "A zeroing unary operation is movprfx, which clears the inactive elements of the result,\n"
        "and then the operation. So the result must be apart from the source: early-clobber. As\n"
        "first proposed it was also tied to the zero passthru; LLVM 22 has no such tie.",
    .run = run,
};
