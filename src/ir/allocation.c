#include "ir/allocation.h"

Allocation allocation_empty(const Function *function, Arena *arena)
{
    return (Allocation){
        .registers = arena_nones(arena, RegId, function->operands.count),
        .erased = arena_zeros(arena, bool, function->instructions.count),
    };
}

static void *copy_of(const void *items, size_t size, Arena *arena)
{
    return items ? memcpy(arena_alloc(arena, size), items, size) : NULL;
}

Allocation allocation_copy(const Function *function, const Allocation *allocation, Arena *arena)
{
    Allocation copy = *allocation;
    copy.registers = copy_of(copy.registers, function->operands.count * sizeof(RegId), arena);
    copy.forms = copy_of(copy.forms, function->instructions.count, arena);
    copy.slots = copy_of(copy.slots, function->operands.count * sizeof(uint32_t), arena);
    copy.erased = copy_of(copy.erased, function->instructions.count * sizeof(bool), arena);
    copy.edits.items = copy_of(copy.edits.items, copy.edits.count * sizeof(Edit), arena);
    copy.edits.capacity = copy.edits.count;
    copy.remat_registers.items =
        copy_of(copy.remat_registers.items, copy.remat_registers.count * sizeof(RegId), arena);
    copy.remat_registers.capacity = copy.remat_registers.count;
    return copy;
}

void allocation_take_form(Allocation *allocation, const Function *function, uint32_t instruction,
                          uint32_t form, Arena *arena)
{
    if (!allocation->forms && form)
        allocation->forms = arena_zeros(arena, uint8_t, function->instructions.count);
    if (allocation->forms)
        allocation->forms[instruction] = (uint8_t)form;
}

void allocation_put_in_slot(Allocation *allocation, const Function *function, uint32_t operand,
                            uint32_t slot, Arena *arena)
{
    if (!allocation->slots)
        allocation->slots = arena_nones(arena, uint32_t, function->operands.count);
    allocation->slots[operand] = slot;
    allocation->registers[operand] = NO_REG;
}

uint32_t *allocation_index_edits(const Allocation *allocation, const Function *function,
                                 Arena *arena)
{
    uint32_t places = place_count(function);
    uint32_t *first = arena_array(arena, uint32_t, places + 1);
    uint32_t e = 0;
    for (Place place = 0; place <= places; place++) {
        while (e < allocation->edits.count && allocation->edits.items[e].place < place)
            e++;
        first[place] = e;
    }
    return first;
}

static bool edits_are_sorted(const Allocation *allocation)
{
    for (uint32_t e = 1; e < allocation->edits.count; e++)
        if (allocation->edits.items[e - 1].place > allocation->edits.items[e].place)
            return false;
    return true;
}

void allocation_sort_edits(Allocation *allocation, const Function *function, Arena *scratch)
{
    if (edits_are_sorted(allocation))
        return;
    uint32_t count = allocation->edits.count;
    uint32_t places = place_count(function);
    uint32_t *next = arena_zeros(scratch, uint32_t, places + 1);
    Edit *unsorted = arena_array(scratch, Edit, count);
    memcpy(unsorted, allocation->edits.items, count * sizeof *unsorted);
    for (uint32_t e = 0; e < count; e++)
        next[unsorted[e].place + 1]++;
    for (uint32_t place = 0; place < places; place++)
        next[place + 1] += next[place];
    for (uint32_t e = 0; e < count; e++)
        allocation->edits.items[next[unsorted[e].place]++] = unsorted[e];
}
