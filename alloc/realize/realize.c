#include "alloc/realize/realize.h"

#include "alloc/realize/realizer.h"

const Stage REALIZER = {"min-cut", "edits where pieces start, with stores at a minimum cut",
                        PARAMETERS(&STORE_AT_ONCE, &LONG_STORE_AT_ONCE, &SPLIT_EDGE_STORE,
                                   &FRAMELESS_STORE, &HOIST_SHARE)};

static void fill_in_physical_operands(Realizer *realizer)
{
    const Function *function = realizer->function;
    const Operand *operands = function->operands.items;
    RegId *registers = realizer->allocation.registers;
    for (const Instruction *instruction = function->instructions.items,
                           *end = instruction + function->instructions.count;
         instruction < end; instruction++) {
        uint32_t stop = instruction->first_operand + instruction->operand_count;
        for (uint32_t index = instruction->first_operand;
             instruction->kind == INSTRUCTION_ORDINARY && index < stop; index++)
            if (operands[index].flags & OPERAND_PHYSICAL)
                registers[index] = (RegId)operands[index].reg;
    }
}

static void need_slots_for_memory_uses(Realizer *realizer)
{
    uint32_t count = realizer->placement->memory_uses.count;
    realizer->memory_slots = arena_array(realizer->scratch, Location, count);
    for (uint32_t u = 0; u < count; u++) {
        const MemoryUse *use = &realizer->placement->memory_uses.items[u];
        realizer->memory_slots[u] = (Location){use->value, AT_SLOT};
        realizer->is_read_by_edit[use->value] = true;
        vec_push(realizer->scratch, &realizer->slot_needs, {use->value, read_point(use->step)});
    }
}

static bool original_is_read(const Realizer *realizer, ValueId v)
{
    Point born = write_point(realizer->liveness->values[v].step);
    uint32_t piece = realizer_piece_at(realizer, v, born, NO_LANE);
    return piece != NONE && realizer->required[piece];
}

static bool serves_only_erased(const Realizer *realizer, ValueId v)
{
    const Liveness *liveness = realizer->liveness;
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++)
        if (!realizer->allocation.erased[liveness->steps[liveness->uses[u].step].instruction])
            return false;
    return liveness->first_use[v] < liveness->first_use[v + 1] && liveness->first_feed[v] == NONE &&
           !realizer->is_read_by_edit[v];
}

static bool is_unread(const Realizer *realizer, ValueId v)
{
    uint32_t first = realizer->first_piece[v];
    if (first == realizer->first_piece[v + 1] && realizer->only_lane[v] != NO_LANE)
        return false;
    return (realizer->only_lane[v] == NO_LANE ? !original_is_read(realizer, v)
                                              : !realizer->required[first]) ||
           serves_only_erased(realizer, v);
}

/* Backward, so that a chain goes as a whole. */
static void erase_unread_originals(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    for (ValueId v = liveness->first_merge[0]; v-- > 0;) {
        if (!liveness->values[v].repeatable || !is_unread(realizer, v) ||
            value_rematerializable(liveness, v) == REMAT_NEVER)
            continue;
        uint32_t index = liveness->steps[liveness->values[v].step].instruction;
        const Instruction *instruction = &realizer->function->instructions.items[index];
        realizer->allocation.erased[index] = true;
        for (uint32_t n = 0; n < instruction->operand_count; n++)
            realizer->allocation.registers[instruction->first_operand + n] = NO_REG;
    }
}

Allocation placement_derive_edits(Problem *problem, const Liveness *liveness, Placement *placement)
{
    const Function *function = liveness->function;
    Realizer realizer = {
        .liveness = liveness,
        .function = function,
        .placement = placement,
        .prices = &problem->prices,
        .configuration = &problem->configuration,
        .arena = problem->arena,
        .scratch = arena_borrow(problem->scratch),
        .allocation = {.registers = placement->registers,
                       .erased = arena_zeros(problem->arena, bool, function->instructions.count)},
    };
    realizer.is_read_by_edit = arena_zeros(realizer.scratch, bool, liveness->value_count);
    memcpy(realizer.gaps, placement->gaps, sizeof realizer.gaps);
    fill_in_physical_operands(&realizer);
    realizer_index_pieces(&realizer);
    if (placement->sinks)
        realizer_sink_definitions(&realizer);
    realizer_fill_used_pieces(&realizer);
    need_slots_for_memory_uses(&realizer);
    if (realizer.transfers.count || realizer.slot_needs.count)
        realizer_find_gaps(&realizer);
    if (realizer.slot_needs.count)
        realizer_place_stores(&realizer);
    if (realizer.transfers.count)
        realizer_emit(&realizer);
    for (uint32_t u = 0; u < placement->memory_uses.count; u++)
        allocation_put_in_slot(&realizer.allocation, function,
                               placement->memory_uses.items[u].operand,
                               realizer.memory_slots[u].index, problem->arena);
    erase_unread_originals(&realizer);
    arena_give_back(problem->scratch);
    return realizer.allocation;
}

Allocation placement_realize(Problem *problem, const Liveness *liveness, Placement *placement)
{
    Allocation allocation = placement_derive_edits(problem, liveness, placement);
    allocation_sort_edits(&allocation, liveness->function, problem->scratch);
    return allocation;
}
