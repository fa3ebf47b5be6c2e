/* The checker against the interpreter, on mutants of real allocations. RALAB_MUTATED_FUNCTIONS sets
 * how many functions there are, and `--verbose` shows the counts. */
#include "gen/generate.h"
#include "support/interpreter.h"
#include "support/mutate.h"
#include "support/text.h"
#include "target/load.h"

#include <stdlib.h>

enum {
    FUNCTIONS = 3000,
    TRIES_OF_EACH_MUTATION = 3,
    PATHS = 24,
    PATHS_IN_A_DISPUTE = 20000
};

typedef struct {
    uint32_t wrong[MUTATION_COUNT], right[MUTATION_COUNT];
    uint32_t kinds[VIOLATION_UNDEFINED_READ + 1];
} Counts;

static uint32_t kind_bit(ViolationKind kind)
{
    bool unencodable = kind == VIOLATION_ALIGNMENT || kind == VIOLATION_NON_CONSECUTIVE;
    return 1U << (unencodable ? VIOLATION_CLASS : kind);
}

/* The checker's findings, in the interpreter's terms. */
static Faults faults_reported(const Mutant *mutant, Violations violations, Arena *arena)
{
    const Function *function = &mutant->function;
    Faults faults = {arena_zeros(arena, uint32_t, function->operands.count),
                     arena_zeros(arena, uint32_t, mutant->allocation.edits.count)};
    for (const Violation *v = violations.items; v != violations.items + violations.count; v++) {
        cr_assert(v->kind != VIOLATION_MALFORMED, "%s", v->message);
        if (v->edit != NONE) {
            cr_assert(v->place == mutant->allocation.edits.items[v->edit].place);
            faults.at_edit[v->edit] |= kind_bit(v->kind);
        } else {
            const Instruction *instruction = &function->instructions.items[v->place];
            cr_assert(v->operand - instruction->first_operand < instruction->operand_count);
            faults.at_operand[v->operand] |= kind_bit(v->kind);
        }
    }
    return faults;
}

/* A use can be wrong in several ways, by lane and by path, and the checker names one of them. */
static bool sites_agree(const uint32_t *reported, const uint32_t *seen, uint32_t count)
{
    uint32_t of_values = 1U << VIOLATION_WRONG_VALUE | 1U << VIOLATION_CALL_CLOBBER |
                         1U << VIOLATION_PRIMING | 1U << VIOLATION_UNDEFINED_READ;
    for (uint32_t s = 0; s < count; s++) {
        uint32_t missed = seen[s] & ~reported[s];
        if ((reported[s] & ~seen[s]) || (missed & ~(reported[s] & of_values ? of_values : 0)))
            return false;
    }
    return true;
}

static bool agree(const Mutant *mutant, Faults reported, Faults seen)
{
    return sites_agree(reported.at_operand, seen.at_operand, mutant->function.operands.count) &&
           sites_agree(reported.at_edit, seen.at_edit, mutant->allocation.edits.count);
}

static void show_dispute(const Mutant *mutant, Violations violations, Faults seen)
{
    text_print_header(stderr);
    text_print_function(stderr, &mutant->function, &mutant->allocation);
    for (uint32_t v = 0; v < violations.count; v++)
        fprintf(stderr, "; checker: operand %d: %s: %s\n", (int)violations.items[v].operand,
                violation_kind_name(violations.items[v].kind), violations.items[v].message);
    for (ViolationKind kind = 0; kind <= VIOLATION_UNDEFINED_READ; kind++) {
        for (uint32_t o = 0; o < mutant->function.operands.count; o++)
            if (seen.at_operand[o] >> kind & 1)
                fprintf(stderr, "; interpreter: operand %u: %s\n", o, violation_kind_name(kind));
        for (uint32_t e = 0; e < mutant->allocation.edits.count; e++)
            if (seen.at_edit[e] >> kind & 1)
                fprintf(stderr, "; interpreter: edit %u: %s\n", e, violation_kind_name(kind));
    }
}

static Violations judge(const Mutant *mutant, Arena *arena)
{
    const Function *function = &mutant->function;
    Violations violations = check_allocation(function, &mutant->allocation, arena, test_scratch());
    Faults reported = faults_reported(mutant, violations, arena);
    Faults seen = interpret(function, &mutant->allocation, PATHS, arena);
    if (!agree(mutant, reported, seen))
        seen = interpret(function, &mutant->allocation, PATHS_IN_A_DISPUTE, arena);
    if (!agree(mutant, reported, seen)) {
        show_dispute(mutant, violations, seen);
        cr_fatal("the checker and the interpreter differ on %s", function->name);
    }
    return violations;
}

static bool has_violation(Violations violations, ViolationKind kind, uint32_t operand)
{
    for (uint32_t v = 0; v < violations.count; v++)
        if (violations.items[v].kind == kind && violations.items[v].operand == operand)
            return true;
    return false;
}

/* A form or a fold that does no harm stays, so that later mutants have some that no allocator
 * takes. */
static void try_mutants(const Function *function, Allocation allocation, Random *random,
                        Counts *counts, Arena *arena)
{
    for (uint32_t n = 0; n < MUTATION_COUNT * TRIES_OF_EACH_MUTATION; n++) {
        Mutation mutation = n % MUTATION_COUNT;
        Mutant mutant;
        if (!mutate(function, &allocation, mutation, random, arena, &mutant))
            continue;
        Violations violations = judge(&mutant, arena);
        (violations.count ? counts->wrong : counts->right)[mutation]++;
        for (uint32_t v = 0; v < violations.count; v++)
            counts->kinds[violations.items[v].kind]++;
        if (!violations.count && (mutation == MUTATE_FORM || mutation == MUTATE_FOLD))
            allocation = mutant.allocation;
        if (mutation == MUTATE_MISALIGN)
            cr_assert(has_violation(violations, VIOLATION_ALIGNMENT, mutant.operand));
        if (mutation == MUTATE_SWAP_LANES)
            cr_assert(has_violation(violations, VIOLATION_NON_CONSECUTIVE, mutant.operand));
    }
}

static void check_counts(const Counts *counts)
{
    static const char *const names[MUTATION_COUNT] = {
        "change an operand", "change an edit", "drop an edit",    "move an edit",
        "misalign a tuple",  "swap lanes",     "touch primed",    "narrow a spill",
        "erase an original", "change a form",  "fold an operand", "unfold an operand"};
    for (Mutation m = 0; m < MUTATION_COUNT; m++) {
        cr_log_info("%s: %u wrong, %u still right", names[m], counts->wrong[m], counts->right[m]);
        cr_expect(counts->wrong[m] >= 50, "too few mutants: %s", names[m]);
    }
    for (ViolationKind kind = VIOLATION_CLASS; kind <= VIOLATION_UNDEFINED_READ; kind++) {
        cr_log_info("%s: %u", violation_kind_name(kind), counts->kinds[kind]);
        cr_expect(counts->kinds[kind] >= 10, "too few of %s", violation_kind_name(kind));
    }
}

Test(mutation, checker_rejects_just_what_the_interpreter_finds_wrong)
{
    const char *asked = getenv("RALAB_MUTATED_FUNCTIONS");
    uint64_t function_count = asked ? strtoull(asked, NULL, 10) : FUNCTIONS;
    Diagnostic diagnostic;
    const Target *built_in[] = {target_load("ppc64le", test_arena(), &diagnostic),
                                target_load("aarch64", test_arena(), &diagnostic),
                                target_load("riscv64", test_arena(), &diagnostic)};
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe.knobs[KNOB_SIZE] = (KnobRange){8, 40};
    /* The checker holds dead code to the local rules, and the interpreter never gets there. */
    recipe_set(&recipe, KNOB_UNREACHABLE, 0);
    Counts counts = {0};
    Arena *arena = test_arena();
    for (uint64_t seed = 0; seed < function_count; seed++) {
        ArenaMark mark = arena_mark(arena);
        const Target *target =
            seed % 7 < 3 ? built_in[seed % 7] : generate_target(seed, false, arena);
        Function function =
            generate_function(target, &recipe, seed, arena, test_scratch()).function;
        Trial trial = attempt_function(seed % 2 ? "greedy" : "linear-scan", &function);
        if (trial.outcome.status == OUTCOME_ALLOCATED) {
            Random random = random_stream(seed, 3);
            judge(&(Mutant){function, trial.outcome.allocation, NONE}, arena);
            try_mutants(&function, trial.outcome.allocation, &random, &counts, arena);
        }
        arena_rewind(arena, mark);
    }
    check_counts(&counts);
}
