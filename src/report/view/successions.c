#include "report/view/successions.h"

static void add(Successions *found, ValueId earlier, ValueId later, Arena *arena)
{
    if (earlier != NONE && later != NONE)
        vec_push(arena, found, {earlier, later});
}

/* `first` is the first operand of the definition's instruction, and `n` a position in it. */
static void add_from_operand(Successions *found, const Liveness *liveness, uint32_t result,
                             uint32_t first, uint32_t n, Arena *arena)
{
    const Operand *def = &liveness->function->operands.items[result];
    const Operand *use = &liveness->function->operands.items[first + n];
    bool redefines = use->reg == def->reg && !((use->flags | def->flags) & OPERAND_PHYSICAL);
    if (use->flags & OPERAND_DEF || liveness->operand_lanes[first + n] == NONE ||
        (def->tied != n && !redefines))
        return;
    const ValueId *results = operand_values(liveness, result);
    for (uint32_t lane = 0; lane < def->lane_count; lane += value_lanes(liveness, results[lane])) {
        uint32_t read = def->tied == n ? lane : def->first_lane + lane - use->first_lane;
        if (read < use->lane_count)
            add(found, operand_values(liveness, first + n)[read], results[lane], arena);
    }
}

Successions successions_find(const Liveness *liveness, Arena *arena)
{
    const Function *function = liveness->function;
    Successions found = {0};
    for (ValueId v = 0; v < liveness->value_count; v++) {
        const Value *value = &liveness->values[v];
        if (value->operand == NONE) {
            const Block *block = &function->blocks.items[liveness->steps[value->step].block];
            for (uint32_t nth = 0; nth < block->predecessor_count; nth++)
                add(&found, liveness->arguments[value->first_argument + nth], v, arena);
        } else if (value->operand_lane == 0) {
            const Instruction *instruction = step_instruction(liveness, value->step);
            for (uint32_t n = 0; n < instruction->operand_count; n++)
                add_from_operand(&found, liveness, value->operand, instruction->first_operand, n,
                                 arena);
        }
    }
    return found;
}
