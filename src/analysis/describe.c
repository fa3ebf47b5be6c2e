#include "analysis/describe.h"

const char *describe_operand_lanes(const Function *function, uint32_t operand_index,
                                   uint32_t operand_lane, uint32_t lane_count, Arena *arena)
{
    const Operand *operand = &function->operands.items[operand_index];
    const char *whole = NULL;
    uint32_t whole_lanes = operand->lane_count;
    if (operand->flags & OPERAND_PHYSICAL) {
        whole = arena_printf(arena, "$%s", function->target->registers[operand->reg].name);
    } else {
        const VirtualRegister *reg = &function->virtuals.items[operand->reg];
        whole = reg->name ? arena_printf(arena, "%%%s", reg->name)
                          : arena_printf(arena, "%%%u", operand->reg);
        whole_lanes = function->target->classes[reg->cls].lane_count;
    }
    uint32_t first = operand->first_lane + operand_lane;
    if (lane_count == whole_lanes)
        return whole;
    return lane_count == 1 ? arena_printf(arena, "%s[%u]", whole, first)
                           : arena_printf(arena, "%s[%u:%u]", whole, first, first + lane_count - 1);
}

/* A merge has no operand. It goes by the name that its first reader calls it, or else by the name
 * of an argument. */
static const char *name_merge(const Liveness *liveness, ValueId merge, const char **names,
                              Arena *arena)
{
    const Value *value = &liveness->values[merge];
    if (liveness->first_use[merge] < liveness->first_use[merge + 1]) {
        const Use *use = &liveness->uses[liveness->first_use[merge]];
        return describe_operand_lanes(liveness->function, use->operand, use->operand_lane,
                                      value->lane_count, arena);
    }
    const Block *block = &liveness->function->blocks.items[liveness->steps[value->step].block];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        ValueId argument = liveness->arguments[value->first_argument + nth];
        if (argument < merge)
            return names[argument];
    }
    return "merge";
}

const char **describe_value_names(const Liveness *liveness, Arena *arena)
{
    const char **names = arena_array(arena, const char *, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++) {
        const Value *value = &liveness->values[v];
        names[v] = value->operand == NONE
                       ? name_merge(liveness, v, names, arena)
                       : describe_operand_lanes(liveness->function, value->operand,
                                                value->operand_lane, value->lane_count, arena);
    }
    return names;
}

uint32_t *describe_pressure(const Liveness *liveness, FileId file, Arena *arena)
{
    uint32_t *change = arena_zeros(arena, uint32_t, read_point(liveness->step_count) + 1);
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        const Value *value = &liveness->values[interval->value];
        if (value->file == file) {
            change[interval->from] += value->lane_count;
            change[interval->to] -= value->lane_count;
        }
    }
    uint32_t *pressure = arena_array(arena, uint32_t, liveness->step_count);
    uint32_t writing = 0;
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        uint32_t reading = writing + change[read_point(step)];
        writing = reading + change[write_point(step)];
        pressure[step] = reading > writing ? reading : writing;
    }
    return pressure;
}

const char *describe_affinity_kind(AffinityKind kind)
{
    static const char *const NAMES[] = {
        [AFFINITY_MERGE] = "merge", [AFFINITY_TIE] = "tie", [AFFINITY_TUPLE] = "tuple"};
    return NAMES[kind];
}
