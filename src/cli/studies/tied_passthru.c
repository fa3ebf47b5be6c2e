#include "cli/studies/notes.h"
#include "explain/vector_length.h"

static void study_passthrus(Lab *lab)
{
    Module module = lab_read(lab, "passthrus.ra");
    enum {
        UNDEFINED,
        AGNOSTIC,
        UNDISTURBED,
        DEAD,
        COUNT
    };
    static const char *const FUNCTIONS[COUNT] = {"undefined", "agnostic", "undisturbed",
                                                 "undisturbed_and_dead"};
    Measure least[COUNT];
    note_table(lab, "Copies that each passthru forces, for a group of two registers",
               "passthru|" OUR_HEADINGS);
    for (uint32_t f = 0; f < COUNT; f++) {
        Ours ours =
            lab_measure_ours(lab, FUNCTIONS[f], lab_function(lab, module, FUNCTIONS[f]), NULL);
        note_text(lab, FUNCTIONS[f]);
        note_ours(lab, ours);
        least[f] = ours.ilp;
    }
    note_explanation(lab, "The least that an agnostic tail costs", least[AGNOSTIC]);
    note_finding(lab, least[UNDEFINED].copies == 0 && least[DEAD].copies == 0,
                 "an undefined or dead passthru forces no copy");
    note_finding(lab,
                 measure_is_forced_by(least[AGNOSTIC], "tie") &&
                     least[AGNOSTIC].copies == least[UNDISTURBED].copies,
                 "a live one forces a copy of the group, be the tail agnostic or undisturbed");
}

typedef struct {
    uint32_t blocked, passed, emitted;
} LengthChanges;

static LengthChanges count_changes(Lab *lab, Module models, const char *assembly, const char *name)
{
    const Function *function = &lab_function(lab, models, name).items[0].function;
    Liveness liveness = liveness_build(function, LANES_APART, lab->arena);
    LengthChanges changes = {
        vector_lengths_shorten(&liveness, TIES_BLOCK_DEMAND, lab->arena).changes,
        vector_lengths_shorten(&liveness, TIES_PASS_DEMAND, lab->arena).changes,
        lab_count_emitted(lab, assembly, name, "vset?(i)vli")};
    note_text(lab, name);
    note_count(lab, changes.blocked);
    note_count(lab, changes.passed);
    note_count(lab, changes.emitted);
    return changes;
}

static void study_lengths(Lab *lab, LlcRun run)
{
    Module models = lab_read(lab, "lengths.ra");
    const char *assembly = lab_assembly(lab, run);
    note_table(lab, "Changes of the vector length (vsetvli)",
               "function|ties block demand|demand flows through|llc emits");
    LengthChanges dead = count_changes(lab, models, assembly, "tail_dead");
    LengthChanges live = count_changes(lab, models, assembly, "tail_live");
    note_code(lab, "The tie that kept the extension at full length",
              lab_function(lab, models, "tail_dead"));
    note_finding(lab, dead.passed < dead.blocked,
                 "with a dead tail, demand that flows through the tie saves a change of length");
    note_finding(lab, live.passed == live.blocked, "with a live tail it saves none");
    note_llc_finding(lab, dead.emitted == dead.passed && live.emitted == live.passed,
                     "llc emits as many as when demand flows through");
}

typedef struct {
    Measure least, without_ties, with_overlap;
} CopyCounts;

static CopyCounts price_constraints(Lab *lab, Module module, const char *name)
{
    Module phases = lab_function(lab, module, name);
    Measure llvm = lab_measure(lab, name, phases, (Entrant){"llvm-greedy", true, NULL});
    Ours ours = lab_measure_ours(lab, name, phases, NULL);
    CopyCounts prices = {.least = ours.ilp};
    prices.without_ties = lab_measure(lab, name, phases, (Entrant){"ilp", false, "no-ties"});
    prices.with_overlap = lab_measure(lab, name, phases, (Entrant){"ilp", false, "rvv-overlap"});
    note_text(lab, name);
    note_count(lab, llvm.copies);
    note_ours(lab, ours);
    note_count(lab, prices.without_ties.copies);
    note_count(lab, prices.with_overlap.copies);
    return prices;
}

static void study_choice(Lab *lab, Module module)
{
    static const char *const FUNCTIONS[] = {"states_agnostic", "states_undisturbed"};
    Measure llvm[2];
    Ours ours[2];
    note_table(lab, "Copies where the allocator may choose between vmacc and vmadd",
               "function|llvm-greedy|" OUR_HEADINGS "|ilp if no-forms");
    for (uint32_t f = 0; f < 2; f++) {
        Module phases = lab_function(lab, module, FUNCTIONS[f]);
        llvm[f] = lab_measure(lab, FUNCTIONS[f], phases, (Entrant){"llvm-greedy", true, NULL});
        ours[f] = lab_measure_ours(lab, FUNCTIONS[f], phases, NULL);
        note_text(lab, FUNCTIONS[f]);
        note_count(lab, llvm[f].copies);
        note_ours(lab, ours[f]);
        note_count(
            lab,
            lab_measure(lab, FUNCTIONS[f], phases, (Entrant){"ilp", false, "no-forms"}).copies);
    }
    note_finding(lab, llvm[0].copies && !ours[0].greedy.copies,
                 "with agnostic tails, greedy ties the factors that die, and saves LLVM's copy");
    note_finding(lab, !ours[1].ilp.form && ours[1].ilp.copies,
                 "with undisturbed tails there is no other form, and the copies stay");
}

static void study_llvm_code(Lab *lab, LlcRun run)
{
    Module module = lab_import(lab, "rvv_tied_ternary.llvm-greedy", run, "llvm-greedy");
    note_table(lab, "Copies in LLVM's code",
               "function|llvm-greedy|" OUR_HEADINGS "|ilp if no-ties|ilp if rvv-overlap");
    price_constraints(lab, module, "tail_dead");
    price_constraints(lab, module, "tail_live");
    CopyCounts all_live = price_constraints(lab, module, "all_live");
    CopyCounts overlap = price_constraints(lab, module, "high_half_overlap");
    note_explanation(lab, "A multiply-add whose inputs all outlive it", all_live.least);
    note_explanation(lab, "Widening v9 into v8-v9", overlap.least);
    note_finding(lab, measure_is_forced_by(all_live.least, "tie") && !all_live.without_ties.copies,
                 "with all three inputs live, the tie alone forces a copy of the group");
    note_finding(
        lab, measure_is_forced_by(overlap.least, "early-clobber") && !overlap.with_overlap.copies,
        "widening v9 into v8-v9 costs a copy under early-clobber, and none under the "
        "ISA's rule");
    study_choice(lab, module);
}

static void run(Lab *lab)
{
    LlcRun llc = {lab_path(lab, "rvv_tied_ternary.ll"), NULL};
    study_passthrus(lab);
    study_lengths(lab, llc);
    study_llvm_code(lab, llc);
}

const Study TIED_PASSTHRU = {
    .name = "tied-passthru",
    .summary = "an RVV result tied to its passthru forces copies and hides a dead tail",
    .account =
        "An RVV result is tied to a passthru that supplies its tail. An undefined passthru ties\n"
        "nothing, but an agnostic tail is not an undefined one. The passthru of a multiply-add is\n"
        "also a source, so it cannot say 'tail undefined', and that kept LLVM from shortening the\n"
        "instruction that feeds it. The cure is to compute backwards how many elements of each\n"
        "value are demanded, through ties too.",
    .run = run,
};
