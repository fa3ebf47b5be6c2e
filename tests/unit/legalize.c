/* The legalize stage, on homes given by hand and at random. The checker runs on every result. */
#include "alloc/legalize/legalize.h"
#include "alloc/realize/realize.h"
#include "gen/generate.h"
#include "support/random.h"
#include "support/view.h"
#include "target/load.h"

enum {
    R0 = 0,
    R1 = 1,
    R2 = 2,
    R5 = 5,
    V0 = 8,
    V1 = 9,
    V2 = 10
};

typedef struct {
    Problem problem;
    Pieces homes;
} Draft;

static Draft draft_of(const Function *function)
{
    AllocatorOptions *options = arena_zeros(test_arena(), AllocatorOptions, 1);
    options->weights = weights_default();
    return (Draft){.problem = problem_make(function, options, test_arena(), test_scratch())};
}

static void house_between(Draft *draft, ValueId value, LaneId lane, Point from, Point to)
{
    const Liveness *liveness = problem_liveness(&draft->problem);
    for (uint32_t i = liveness->first_interval[value]; i < liveness->first_interval[value + 1];
         i++) {
        Interval live = liveness->intervals[i];
        Piece home = {value, from > live.from ? from : live.from, to < live.to ? to : live.to,
                      lane};
        if (home.from < home.to)
            vec_push(test_arena(), &draft->homes, home);
    }
}

static Trial finish(Draft *draft)
{
    Problem *problem = &draft->problem;
    Trial trial = {.function = problem->function};
    Placement placement;
    if (!legalize_function(problem, draft->homes.items, draft->homes.count, &placement,
                           &trial.outcome))
        return trial;
    const Allocation *allocation = &trial.outcome.allocation;
    trial.outcome.allocation = placement_realize(problem, problem->liveness, &placement);
    Violations found = check_allocation(trial.function, allocation, test_arena(), test_scratch());
    if (found.count)
        cr_fatal("%s: %s", trial.function->name, found.items[0].message);
    trial.score =
        cost_of_allocation(trial.function, allocation, &problem->options->weights, test_scratch());
    return trial;
}

/* The nth value to be defined has the nth lane as its home, for all its life. */
static Trial legalize_toy(const char *body, const LaneId *lanes, uint32_t count)
{
    Draft draft = draft_of(toy_function(body));
    for (ValueId value = 0; value < count; value++)
        if (lanes[value] != NO_LANE)
            house_between(&draft, value, lanes[value], 0, NONE);
    return finish(&draft);
}

#define LANES(...) (const LaneId[]){__VA_ARGS__}, sizeof((LaneId[]){__VA_ARGS__}) / sizeof(LaneId)

static void expect_edits(Trial trial, uint32_t copies, uint32_t spills, uint32_t reloads)
{
    cr_assert(eq(int, trial.outcome.status, OUTCOME_ALLOCATED), "%s", trial.outcome.message);
    cr_expect(eq(u32, trial.score.copies, copies));
    cr_expect(eq(u32, trial.score.spills, spills));
    cr_expect(eq(u32, trial.score.reloads, reloads));
}

static const char TIE[] = "%a:gpr = LOAD\n%b:gpr = INC %a(tied-def 0)\nSTORE %b\n";

Test(legalize, homes_that_serve_are_kept_as_they_are)
{
    Trial trial = legalize_toy(TIE, LANES(R2, R2));
    expect_edits(trial, 0, 0, 0);
    cr_assert(eq(str, (char *)register_of(&trial, "STORE", 0)->name, "r2"));
}

Test(legalize, a_tie_between_two_homes_costs_one_copy)
{
    expect_edits(legalize_toy(TIE, LANES(R1, R2)), 1, 0, 0);
}

Test(legalize, a_value_steps_aside_for_a_fixed_operand_and_returns)
{
    const char *body = "%a:gpr = LOAD\n%b:gpr = LOAD\n$r0 = COPY %a\nUSE $r0\nSTORE %b\n";
    Trial trial = legalize_toy(body, LANES(R1, R0));
    expect_edits(trial, 3, 0, 0);
    cr_assert(eq(str, (char *)register_of(&trial, "STORE", 0)->name, "r0"));
}

Test(legalize, a_clobbered_value_waits_in_memory_unless_a_saved_register_is_paid_for)
{
    const char *body = "%a:gpr = LOAD\nCALL clobber(call)\nUSE %a\n%b:gpr = LOAD\nSTORE %b\n";
    expect_edits(legalize_toy(body, LANES(R0, R0)), 0, 1, 1);
    expect_edits(legalize_toy(body, LANES(R0, R5)), 2, 0, 0);
}

Test(legalize, a_tuple_is_gathered_round_the_part_that_lies_right)
{
    const char *body = "%a:vec = LOAD\n%b:vec = LOAD\nUSE %a\n"
                       "%p:pair = REG_SEQUENCE %a, sub0, %b, sub1\nSTORE %p\n";
    expect_edits(legalize_toy(body, LANES(V0, V1)), 0, 0, 0);
    expect_edits(legalize_toy(body, LANES(V0, V2)), 1, 0, 0);
    expect_edits(legalize_toy(body, LANES(V1, V2)), 2, 0, 0);
}

Test(legalize, a_value_with_no_home_is_stored_once_and_reloaded_for_its_use)
{
    const char *body = "%a:gpr = LOAD\nCALL clobber(call)\nSTORE %a\n";
    expect_edits(legalize_toy(body, LANES(NO_LANE)), 0, 1, 1);
}

Test(legalize, a_move_for_a_frozen_edge_goes_before_the_branch)
{
    Draft draft = draft_of(toy_function("bb.0:\n  successors: bb.1(no-edit), bb.2\n"
                                        "  %a:gpr = LOAD\n  BRANCH\n"
                                        "bb.1:\n  no-edit STORE %a\n"
                                        "bb.2:\n  RET\n"));
    Point border = block_start(problem_liveness(&draft.problem), 1);
    house_between(&draft, 0, R0, 0, border);
    house_between(&draft, 0, R1, border, NONE);
    Trial trial = finish(&draft);
    expect_edits(trial, 1, 0, 0);
    cr_assert(eq(str, (char *)register_of(&trial, "STORE", 0)->name, "r1"));
}

Test(legalize, two_values_in_one_lane_are_named)
{
    Trial trial = legalize_toy("%a:gpr = LOAD\n%b:gpr = LOAD\nSTORE %a, %b\n", LANES(R1, R1));
    cr_assert(eq(int, trial.outcome.status, OUTCOME_GAVE_UP));
    cr_assert(eq(str, (char *)trial.outcome.message,
                 "values 0 and 1 are both in lane 1 (r1) at point 5"));
}

/* Random lanes over random points, which heed nothing but each other. */
static void house_at_random(Draft *draft, Random *random)
{
    const Liveness *liveness = problem_liveness(&draft->problem);
    const Target *target = liveness->function->target;
    Point end = read_point(liveness->step_count);
    Occupancy taken = occupancy_empty(end, target->lane_count, test_arena());
    for (uint32_t n = 0; n < 3 * liveness->value_count; n++) {
        ValueId v = random_below(random, liveness->value_count);
        const Value *value = &liveness->values[v];
        const RegisterFile *file = &target->files[value->file];
        LaneId lane = (LaneId)(file->first_lane + random_below(random, file->lane_count));
        if (!home_fits(liveness, v, lane))
            continue;
        uint32_t kept = draft->homes.count;
        uint32_t first = kept;
        Point from = random_chance(random, 50) ? 0 : random_below(random, end);
        house_between(draft, v, lane, from,
                      random_chance(random, 50) ? end : random_between(random, from, end));
        for (uint32_t h = first; h < draft->homes.count; h++) {
            Piece home = draft->homes.items[h];
            if (!occupancy_is_free(&taken, lane, value->lane_count, home.from, home.to))
                continue;
            occupancy_take(&taken, lane, value->lane_count, home.from, home.to);
            draft->homes.items[kept++] = home;
        }
        draft->homes.count = kept;
    }
}

Test(legalize, whatever_the_homes_it_allocates_just_the_feasible_functions)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_INFEASIBLE, 5);
    Arena *arena = test_arena();
    const Target *ppc64le = target_load("ppc64le", arena, &(Diagnostic){0});
    for (uint64_t seed = 0; seed < 2000; seed++) {
        ArenaMark mark = arena_mark(arena);
        const Target *target = seed % 4 ? generate_target(seed, false, arena) : ppc64le;
        Generated made = generate_function(target, &recipe, seed, arena, test_scratch());
        Draft draft = draft_of(&made.function);
        Random random = random_stream(seed, 0);
        if (seed % 5)
            house_at_random(&draft, &random);
        Outcome outcome = finish(&draft).outcome;
        cr_assert(eq(int, outcome.status, made.feasible ? OUTCOME_ALLOCATED : OUTCOME_INFEASIBLE),
                  "%s: %s", made.function.name, outcome.message);
        arena_reset(test_scratch());
        arena_rewind(arena, mark);
    }
}
