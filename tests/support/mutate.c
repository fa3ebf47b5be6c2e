#include "support/mutate.h"

typedef struct {
    Mutant *mutant;
    const Function *function;
    Allocation *allocation;
    Random *random;
    Arena *arena;
} Mutator;

static const Register *register_of(const Mutator *mutator, RegId reg)
{
    return &mutator->function->target->registers[reg];
}

/* An operand with a register, with all of `flags` and at least so many lanes; or NONE. */
static uint32_t pick_operand(Mutator *mutator, uint8_t flags, uint32_t lane_count)
{
    uint32_t count = mutator->function->operands.count;
    uint32_t start = random_below(mutator->random, count);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t o = (start + n) % count;
        const Operand *operand = &mutator->function->operands.items[o];
        if (mutator->allocation->registers[o] != NO_REG && (operand->flags & flags) == flags &&
            operand->lane_count >= lane_count)
            return o;
    }
    return NONE;
}

static Edit *pick_edit(Mutator *mutator)
{
    uint32_t count = mutator->allocation->edits.count;
    return count ? &mutator->allocation->edits.items[random_below(mutator->random, count)] : NULL;
}

/* Moves `reg` to other lanes: mostly near ones, where the allocation keeps its values. */
static bool change_register(Mutator *mutator, RegId *reg)
{
    const Target *target = mutator->function->target;
    const Register *old = register_of(mutator, *reg);
    const RegisterFile *file = &target->files[old->file];
    uint32_t base = old->lanes[0] + random_below(mutator->random, 9) - 4;
    if (base - file->first_lane >= file->lane_count || base == old->lanes[0])
        return false;
    *reg = target_register_at(target, (LaneId)base, old->lane_count, old->width);
    return *reg != NO_REG && register_of(mutator, *reg)->width == old->width;
}

static bool change_operand(Mutator *mutator)
{
    uint32_t o = mutator->mutant->operand = pick_operand(mutator, 0, 1);
    return o != NONE && change_register(mutator, &mutator->allocation->registers[o]);
}

static bool change_remat(Mutator *mutator, Edit *edit)
{
    const Instruction *original = &mutator->function->instructions.items[edit->instruction];
    uint32_t o = random_below(mutator->random, original->operand_count);
    RegId *reg = &mutator->allocation->remat_registers.items[edit->first_register + o];
    if (!change_register(mutator, reg))
        return false;
    if (instruction_operands(mutator->function, original)[o].flags & OPERAND_DEF)
        edit->to = *reg;
    return true;
}

static RegId *stored_register(Edit *edit)
{
    if (edit->kind == EDIT_SPILL)
        return &edit->from;
    return edit->kind == EDIT_RELOAD ? &edit->to : NULL;
}

static bool change_slot(Mutator *mutator, Edit *edit)
{
    Edit *other = pick_edit(mutator);
    if (!stored_register(other) || other->slot == edit->slot)
        return false;
    const Register *a = register_of(mutator, *stored_register(edit));
    const Register *b = register_of(mutator, *stored_register(other));
    edit->slot = other->slot;
    return a->file == b->file && a->lane_count == b->lane_count && a->width == b->width;
}

static bool change_edit(Mutator *mutator)
{
    Edit *edit = pick_edit(mutator);
    bool either = random_chance(mutator->random, 50);
    if (!edit)
        return false;
    if (edit->kind == EDIT_REMAT)
        return change_remat(mutator, edit);
    if (stored_register(edit))
        return either ? change_slot(mutator, edit)
                      : change_register(mutator, stored_register(edit));
    return change_register(mutator, edit->kind == EDIT_MOVE && either ? &edit->from : &edit->to);
}

static bool drop_edit(Mutator *mutator)
{
    Edit *edit = pick_edit(mutator);
    if (!edit)
        return false;
    const Edit *last = &mutator->allocation->edits.items[--mutator->allocation->edits.count];
    memmove(edit, edit + 1, (size_t)(last - edit) * sizeof *edit);
    return true;
}

static bool move_edit(Mutator *mutator)
{
    Edit *edit = pick_edit(mutator);
    if (!edit)
        return false;
    uint32_t places = place_count(mutator->function);
    Place place = random_chance(mutator->random, 75)
                      ? edit->place + random_below(mutator->random, 7) - 3
                      : random_below(mutator->random, places);
    if (place >= places || place == edit->place)
        return false;
    edit->place = place;
    return true;
}

/* A tuple operand all of whose class is consecutive, with bases that are multiples of `alignment`.
 */
static uint32_t pick_tuple(Mutator *mutator, uint32_t alignment)
{
    const Target *target = mutator->function->target;
    uint32_t o = pick_operand(mutator, 0, 2);
    if (o == NONE || mutator->function->operands.items[o].cls == NO_CLASS)
        return NONE;
    const RegisterClass *cls = &target->classes[mutator->function->operands.items[o].cls];
    for (uint32_t m = 0; m < cls->member_count; m++)
        if ((register_of(mutator, cls->members[m])->lanes[0] -
             target->files[cls->file].first_lane) %
            alignment)
            return NONE;
    return cls->shape_count == 1 && cls->shapes[0].consecutive ? o : NONE;
}

static bool rearrange_tuple(Mutator *mutator, bool shifts)
{
    uint32_t o = mutator->mutant->operand = pick_tuple(mutator, shifts ? 2 : 1);
    if (o == NONE)
        return false;
    const Register *old = register_of(mutator, mutator->allocation->registers[o]);
    const RegisterFile *file = &mutator->function->target->files[old->file];
    uint32_t swapped = random_between(mutator->random, 1, old->lane_count - 1U);
    LaneId lanes[MAX_REGISTER_LANES];
    for (uint32_t k = 0; k < old->lane_count; k++) {
        uint32_t source = k == 0 ? swapped : (k == swapped ? 0 : k);
        lanes[k] = shifts ? old->lanes[k] + 1 : old->lanes[source];
        if (lanes[k] >= file->first_lane + file->lane_count ||
            lane_set_has(&mutator->function->reserved, lanes[k]))
            return false;
    }
    Target *extended = target_extensible_copy(mutator->function->target, mutator->arena);
    mutator->mutant->function.target = extended;
    mutator->allocation->registers[o] =
        target_add_lane_list(extended, lanes, old->lane_count, old->width, mutator->arena);
    return true;
}

static bool touch_primed(Mutator *mutator)
{
    uint32_t o = pick_operand(mutator, OPERAND_PRIMED, 1);
    if (o == NONE)
        return false;
    const Instruction *instructions = mutator->function->instructions.items;
    Place place = 0;
    while (o - instructions[place].first_operand >= instructions[place].operand_count)
        place++;
    const Register *primed = register_of(mutator, mutator->allocation->registers[o]);
    LaneId lane = primed->lanes[random_below(mutator->random, primed->lane_count)];
    vec_push(mutator->arena, &mutator->allocation->edits,
             (Edit){.place = place,
                    .kind = EDIT_SPILL,
                    .to = NO_REG,
                    .from = target_register_at(mutator->function->target, lane, 1, 1),
                    .slot = mutator->allocation->slot_count++});
    return true;
}

static bool narrow_spill(Mutator *mutator)
{
    Edit *model = pick_edit(mutator);
    if (!model || !stored_register(model))
        return false;
    for (uint32_t e = 0; e < mutator->allocation->edits.count; e++) {
        Edit *edit = &mutator->allocation->edits.items[e];
        RegId *reg = stored_register(edit);
        if (!reg || edit->slot != model->slot)
            continue;
        const Register *old = register_of(mutator, *reg);
        *reg = target_register_at(mutator->function->target, old->lanes[0], 1, 1);
        if (old->lane_count > 1 || register_of(mutator, *reg)->width == old->width)
            return false;
    }
    return true;
}

static bool erase(Mutator *mutator)
{
    uint32_t count = mutator->function->instructions.count;
    uint32_t start = random_below(mutator->random, count);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t i = (start + n) % count;
        if ((mutator->function->instructions.items[i].flags & INSTRUCTION_REMAT) &&
            !mutator->allocation->erased[i])
            return mutator->allocation->erased[i] = true;
    }
    return false;
}

static bool apply(Mutator *mutator, Mutation mutation)
{
    switch (mutation) {
    case MUTATE_OPERAND:
        return change_operand(mutator);
    case MUTATE_EDIT:
        return change_edit(mutator);
    case MUTATE_DROP_EDIT:
        return drop_edit(mutator);
    case MUTATE_MOVE_EDIT:
        return move_edit(mutator);
    case MUTATE_MISALIGN:
    case MUTATE_SWAP_LANES:
        return rearrange_tuple(mutator, mutation == MUTATE_MISALIGN);
    case MUTATE_TOUCH_PRIMED:
        return touch_primed(mutator);
    case MUTATE_NARROW_SPILL:
        return narrow_spill(mutator);
    default:
        return erase(mutator);
    }
}

static void *copy_of(const void *items, size_t size, Arena *arena)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, items, size) : copy;
}

bool mutate(const Function *function, const Allocation *allocation, Mutation mutation,
            Random *random, Arena *arena, Mutant *mutant)
{
    *mutant = (Mutant){*function, *allocation, NONE};
    Allocation *copy = &mutant->allocation;
    copy->registers = copy_of(copy->registers, function->operands.count * sizeof(RegId), arena);
    copy->erased = copy_of(copy->erased, function->instructions.count * sizeof(bool), arena);
    copy->edits.items = copy_of(copy->edits.items, copy->edits.count * sizeof(Edit), arena);
    copy->edits.capacity = copy->edits.count;
    copy->remat_registers.items =
        copy_of(copy->remat_registers.items, copy->remat_registers.count * sizeof(RegId), arena);
    if (!apply(&(Mutator){mutant, function, copy, random, arena}, mutation))
        return false;
    allocation_sort_edits(copy, function, arena);
    return true;
}
