#include "alloc/postpone/choice.h"

#include "alloc/postpone/on_demand.h"
#include "alloc/postpone/unhoist.h"
#include "alloc/spill/spill.h"

const Parameter UNHOIST =
    SWITCH_PARAMETER("unhoist", "compute cheap values that crowd the registers at their uses");
const Parameter ON_DEMAND = SWITCH_PARAMETER(
    "on-demand", "where a block runs out of registers, compute values just before their first use");

enum {
    SEVERAL = NONE - 1
};

static Making *note_making(Making *makings, const Function *original, const FileView *view,
                           IndexVec values, Making making, Arena *arena)
{
    if (values.count && !makings)
        makings = arena_zeros(arena, Making, original->virtuals.count);
    for (uint32_t n = 0; n < values.count; n++) {
        const Value *value = &view->liveness->values[values.items[n]];
        makings[view->function->operands.items[value->operand].reg] = making;
    }
    return makings;
}

const Making *makings_choose(const Function *original, FileView *views, uint32_t view_count,
                             Arena *arena)
{
    Making *makings = NULL;
    for (FileView *view = views; view < views + view_count; view++) {
        bool on_demand = parameter_is_wanted(view->configuration, &ON_DEMAND);
        bool unhoists = parameter_is_wanted(view->configuration, &UNHOIST);
        const uint32_t *crowded_before = on_demand || unhoists ? spill_count_crowded(view) : NULL;
        if (crowded_before && on_demand)
            makings = note_making(makings, original, view, on_demand_find(view, crowded_before),
                                  MADE_AT_FIRST_USE, arena);
        if (crowded_before && unhoists)
            makings = note_making(makings, original, view, unhoist_find(view, crowded_before),
                                  MADE_AT_USES, arena);
    }
    return makings;
}

typedef struct {
    uint32_t instruction; /* NONE, or SEVERAL if it cannot go to its uses */
    uint32_t block;
} Definition;

/* A copy cannot go before a PHI, nor where a file is closed. */
static bool can_be_copied_to(const Flow *flow, Definition definition, const Instruction *user,
                             uint32_t index, uint32_t block)
{
    return !user->no_edit_before && user->kind != INSTRUCTION_PHI &&
           (definition.block == block
                ? definition.instruction < index
                : flow_reaches(flow, block) && flow_dominates(flow, definition.block, block));
}

/* Visits the definitions of the chosen virtuals, or with `flow` their uses. */
static void check_operands(const Function *function, const Making *makings, const Flow *flow,
                           Definition *definitions)
{
    for (uint32_t b = 0, i = 0; b < function->blocks.count; b++) {
        for (uint32_t end = i + function->blocks.items[b].instruction_count; i < end; i++) {
            const Instruction *instruction = &function->instructions.items[i];
            const Operand *operands = instruction_operands(function, instruction);
            for (const Operand *operand = operands; operand < operands + instruction->operand_count;
                 operand++) {
                if ((operand->flags & (OPERAND_PHYSICAL | OPERAND_DEF)) !=
                        (flow ? 0 : OPERAND_DEF) ||
                    makings[operand->reg] == MADE_IN_PLACE)
                    continue;
                Definition *known = &definitions[operand->reg];
                if (!flow)
                    *known = (Definition){known->instruction == NONE ? i : SEVERAL, b};
                else if (makings[operand->reg] == MADE_AT_USES &&
                         !can_be_copied_to(flow, *known, instruction, i, b))
                    known->instruction = SEVERAL;
            }
        }
    }
}

/* Gives each instruction of the block that waits for its first use the one before which it goes.
 * `wanted` is by virtual: the first instruction after the one in hand that reads it. */
static void plan_first_uses(const Function *function, const Block *block, const bool *waits,
                            uint32_t *wanted, uint32_t *plan)
{
    uint32_t end = block->first_instruction + block->instruction_count;
    for (uint32_t i = end; i-- > block->first_instruction;) {
        const Instruction *instruction = &function->instructions.items[i];
        const Operand *operands = instruction_operands(function, instruction);
        uint32_t due = waits[i] ? wanted[operands->reg] : NONE;
        bool is_postponed = i < due && due < end && !instruction[1].no_edit_before &&
                            !function->instructions.items[due].no_edit_before;
        if (is_postponed)
            plan[i] = due;
        uint32_t reads_at = is_postponed ? due : i;
        for (const Operand *use = operands; use < operands + instruction->operand_count; use++)
            if (!(use->flags & (OPERAND_DEF | OPERAND_PHYSICAL)) &&
                (wanted[use->reg] > reads_at || wanted[use->reg] < block->first_instruction))
                wanted[use->reg] = reads_at;
    }
}

uint32_t *makings_add_to_plan(const Function *function, const Making *makings, uint32_t *plan,
                              Arena *arena)
{
    Definition *definitions = arena_nones(arena, Definition, function->virtuals.count);
    Flow flow = flow_build(function, arena);
    check_operands(function, makings, NULL, definitions);
    check_operands(function, makings, &flow, definitions);
    plan = plan ? plan : arena_nones(arena, uint32_t, function->instructions.count);
    bool *waits = arena_zeros(arena, bool, function->instructions.count);
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        uint32_t index = definitions[v].instruction;
        if (index >= SEVERAL ||
            !instruction_can_be_postponed(function, &function->instructions.items[index]))
            continue;
        if (makings[v] == MADE_AT_USES)
            plan[index] = AT_USES;
        else
            waits[index] = plan[index] == NONE;
    }
    uint32_t *wanted = arena_nones(arena, uint32_t, function->virtuals.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        plan_first_uses(function, &function->blocks.items[b], waits, wanted, plan);
    return plan;
}
