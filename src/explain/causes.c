#include "explain/causes.h"

#include "explain/rules.h"
#include "ir/forms.h"

typedef struct {
    Facts facts;
    Trails *trails;
    const Allocation *allocation;
    Arena *arena;
    Cause *causes;
    const char **variables; /* by value */
} Explainer;

const char *cause_kind_name(CauseKind kind)
{
    static const char *const NAMES[CAUSE_KINDS] = {
        [CAUSE_ABI] = "abi",
        [CAUSE_FIXED_REGISTER] = "fixed-register",
        [CAUSE_TIE] = "tie",
        [CAUSE_EARLY_CLOBBER] = "early-clobber",
        [CAUSE_REPEATED_LANE] = "repeated-lane",
        [CAUSE_TUPLE_PLACEMENT] = "tuple-placement",
        [CAUSE_DISJOINT_CLASSES] = "disjoint-classes",
        [CAUSE_CALL] = "call",
        [CAUSE_PRESSURE] = "pressure",
        [CAUSE_MERGE] = "merge",
        [CAUSE_PRIMING] = "priming",
        [CAUSE_UNUSED] = "unused",
        [CAUSE_CHOICE] = "choice",
    };
    return NAMES[kind];
}

static LaneId lane_of(const Target *target, RegId reg, uint32_t lane)
{
    return reg == NO_REG ? NO_LANE : target->registers[reg].lanes[lane];
}

static Journey follow(Explainer *explainer, uint32_t index, uint32_t lane, Touch reader)
{
    Facts *facts = &explainer->facts;
    const Edit *edit = &explainer->allocation->edits.items[index];
    Journey journey = {
        .facts = facts,
        .allocation = explainer->allocation,
        .arena = explainer->arena,
        .edit = edit,
        .from = lane_of(facts->function->target, edit->from, lane),
        .to = lane_of(facts->function->target, edit->to, lane),
        .writer = trail_writer(explainer->trails, index, lane),
        .reader = reader,
        .successor = trail_successor(explainer->trails, index, lane),
        .read = facts_value(facts, reader.operand, reader.lane),
    };
    if (journey.successor.edit != NONE)
        journey.successor =
            trail_reader(explainer->trails, journey.successor.edit, journey.successor.lane);
    journey.written = facts_value(facts, journey.writer.operand, journey.writer.lane);
    uint32_t named = journey.writer.operand != NONE ? journey.writer.operand : reader.operand;
    bool by_reader = journey_operand(&journey, named)->flags & OPERAND_PHYSICAL &&
                     journey_operand(&journey, reader.operand)->lane_count == 1;
    journey.name = operand_name(facts->function, by_reader ? reader.operand : named, facts->arena);
    return journey;
}

/* The edit's first lane that is read speaks for all of them. */
static Cause explain_transfer(Explainer *explainer, uint32_t index)
{
    const Facts *facts = &explainer->facts;
    const Register *reg =
        &facts->function->target
             ->registers[edit_register(&explainer->allocation->edits.items[index])];
    Cause cause = {.kind = CAUSE_UNUSED,
                   .text = "what it carries is undefined, or never read",
                   .instruction = NONE,
                   .narrowing_operand = NONE,
                   .definition = NONE};
    for (uint32_t lane = 0; lane < reg->lane_count; lane++) {
        Touch reader = trail_reader(explainer->trails, index, lane);
        if (facts_value(facts, reader.operand, reader.lane) == NONE) {
            cause.idle_lanes++;
        } else if (cause.kind == CAUSE_UNUSED) {
            Journey journey = follow(explainer, index, lane, reader);
            rules_apply(&journey, &cause);
            cause.definition = facts->liveness.values[journey.read].operand;
            cause.variable = explainer->variables[journey.read];
        }
    }
    return cause;
}

static bool is_conversion(const Edit *edit)
{
    return edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME;
}

static bool overlap(const Target *target, RegId a, RegId b)
{
    return a != NO_REG && registers_overlap(&target->registers[a], &target->registers[b]);
}

/* A conversion serves the next edit of its place on its lanes, or, if it primes, the last one. */
static Cause explain_conversion(const Explainer *explainer, uint32_t index)
{
    const Target *target = explainer->facts.function->target;
    const Edit *edits = explainer->allocation->edits.items;
    uint32_t step = edits[index].kind == EDIT_PRIME ? (uint32_t)-1 : 1;
    for (uint32_t e = index + step;
         e < explainer->allocation->edits.count && edits[e].place == edits[index].place;
         e += step) {
        if (is_conversion(&edits[e]) || !(overlap(target, edits[e].from, edits[index].to) ||
                                          overlap(target, edits[e].to, edits[index].to)))
            continue;
        Cause cause = explainer->causes[e];
        cause.idle_lanes = 0;
        cause.text =
            arena_printf(explainer->arena, "a primed register cannot be moved, and %s", cause.text);
        return cause;
    }
    return (Cause){.kind = CAUSE_PRIMING,
                   .text = "the accumulator is needed in the other state",
                   .instruction = NONE,
                   .narrowing_operand = NONE,
                   .definition = NONE};
}

/* A copy's destination does not count: that may be the start of another variable. */
static const char **name_values(const Facts *facts, Arena *scratch)
{
    const Function *function = facts->function;
    const char **variables = arena_zeros(scratch, const char *, facts->liveness.value_count);
    for (uint32_t o = 0; o < function->operands.count; o++) {
        const Operand *operand = &function->operands.items[o];
        if (operand->flags & OPERAND_PHYSICAL ||
            (operand->flags & OPERAND_DEF &&
             function->instructions.items[facts->instruction_of[o]].kind == INSTRUCTION_RENAME))
            continue;
        for (uint32_t lane = 0; lane < operand->lane_count; lane++) {
            ValueId value = facts_value(facts, o, lane);
            if (value != NONE && !variables[value])
                variables[value] = function->virtuals.items[operand->reg].variable;
        }
    }
    return variables;
}

Cause *causes_find(const Function *function, const Allocation *allocation, Arena *arena,
                   Arena *scratch)
{
    Explainer explainer = {.allocation = allocation,
                           .arena = arena,
                           .causes = arena_array(arena, Cause, allocation->edits.count)};
    if (!allocation->edits.count)
        return explainer.causes;
    ArenaMark mark = arena_mark(scratch);
    Function formed = function_in_forms(function, allocation, scratch);
    facts_gather(&explainer.facts, &formed, scratch);
    explainer.variables = name_values(&explainer.facts, scratch);
    explainer.trails = trails_build(&explainer.facts.liveness, allocation, scratch);
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        if (!is_conversion(&allocation->edits.items[e]))
            explainer.causes[e] = explain_transfer(&explainer, e);
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        if (is_conversion(&allocation->edits.items[e]))
            explainer.causes[e] = explain_conversion(&explainer, e);
    arena_rewind(scratch, mark);
    return explainer.causes;
}
