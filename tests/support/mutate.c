#include "support/mutate.h"

#include "ir/forms.h"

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

static uint32_t instruction_of(const Function *function, uint32_t operand)
{
    const Instruction *instructions = function->instructions.items;
    uint32_t i = 0;
    while (operand - instructions[i].first_operand >= instructions[i].operand_count)
        i++;
    return i;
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
    Function formed = function_in_forms(mutator->function, mutator->allocation, mutator->arena);
    if (o == NONE || formed.operands.items[o].cls == NO_CLASS)
        return NONE;
    const RegisterClass *cls = &target->classes[formed.operands.items[o].cls];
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
    const Register *primed = register_of(mutator, mutator->allocation->registers[o]);
    LaneId lane = primed->lanes[random_below(mutator->random, primed->lane_count)];
    vec_push(mutator->arena, &mutator->allocation->edits,
             (Edit){.place = instruction_of(mutator->function, o),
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
    for (uint32_t o = 0; o < mutator->function->operands.count; o++)
        if (allocation_slot(mutator->allocation, o) == model->slot)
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

/* Whether the operands that are in memory may stay there. */
static bool allows_slots(const Mutator *mutator, const Instruction *instruction, uint32_t form)
{
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand operand = operand_in_form(mutator->function, instruction, form, n);
        uint32_t slot = allocation_slot(mutator->allocation, instruction->first_operand + n);
        if (slot != NONE && (!(operand.flags & OPERAND_MEMORY) ||
                             (operand.tied != NOT_TIED &&
                              allocation_slot(mutator->allocation,
                                              instruction->first_operand + operand.tied) != slot)))
            return false;
    }
    return true;
}

static bool change_form(Mutator *mutator)
{
    uint32_t count = mutator->function->instructions.count;
    uint32_t start = random_below(mutator->random, count);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t i = (start + n) % count;
        const Instruction *instruction = &mutator->function->instructions.items[i];
        uint32_t form = random_below(mutator->random, instruction->form_count + 1U);
        if (form == allocation_form(mutator->allocation, i) ||
            !allows_slots(mutator, instruction, form))
            continue;
        allocation_take_form(mutator->allocation, mutator->function, i, form, mutator->arena);
        return true;
    }
    return false;
}

/* The operand and the one that is tied to it, if any. */
typedef struct {
    uint32_t ends[2];
    const RegisterClass *classes[2];
} MemoryOperand;

static bool pick_memory_operand(Mutator *mutator, bool in_memory, MemoryOperand *found)
{
    Function formed = function_in_forms(mutator->function, mutator->allocation, mutator->arena);
    uint32_t start = random_below(mutator->random, formed.operands.count);
    for (uint32_t n = 0; n < formed.operands.count; n++) {
        uint32_t o = (start + n) % formed.operands.count;
        const Operand *operand = &formed.operands.items[o];
        if (!(operand->flags & OPERAND_MEMORY) ||
            (in_memory && allocation_slot(mutator->allocation, o) == NONE))
            continue;
        uint32_t first = formed.instructions.items[instruction_of(&formed, o)].first_operand;
        *found =
            (MemoryOperand){.ends = {o, operand->tied == NOT_TIED ? o : first + operand->tied}};
        for (uint32_t end = 0; end < 2; end++)
            found->classes[end] =
                &formed.target->classes[formed.operands.items[found->ends[end]].cls];
        return true;
    }
    return false;
}

static bool fold(Mutator *mutator)
{
    MemoryOperand operand;
    Edit *model = pick_edit(mutator);
    if (!model || !stored_register(model) || !pick_memory_operand(mutator, false, &operand) ||
        allocation_slot(mutator->allocation, operand.ends[0]) == model->slot)
        return false;
    const Register *stored = register_of(mutator, *stored_register(model));
    for (uint32_t end = 0; end < 2; end++) {
        const RegisterClass *cls = operand.classes[end];
        if (cls->file != stored->file || cls->lane_count != stored->lane_count ||
            cls->width > stored->width)
            return false;
        allocation_put_in_slot(mutator->allocation, mutator->function, operand.ends[end],
                               model->slot, mutator->arena);
    }
    return true;
}

static bool unfold(Mutator *mutator)
{
    MemoryOperand operand;
    if (!pick_memory_operand(mutator, true, &operand))
        return false;
    uint32_t member = random_below(mutator->random, operand.classes[0]->member_count);
    for (uint32_t end = 0; end < 2; end++) {
        const RegisterClass *cls = operand.classes[end];
        mutator->allocation->slots[operand.ends[end]] = NONE;
        mutator->allocation->registers[operand.ends[end]] =
            cls->members[member % cls->member_count];
    }
    return true;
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
    case MUTATE_FORM:
        return change_form(mutator);
    case MUTATE_FOLD:
        return fold(mutator);
    case MUTATE_UNFOLD:
        return unfold(mutator);
    default:
        return erase(mutator);
    }
}

bool mutate(const Function *function, const Allocation *allocation, Mutation mutation,
            Random *random, Arena *arena, Mutant *mutant)
{
    *mutant = (Mutant){*function, allocation_copy(function, allocation, arena), NONE};
    Allocation *copy = &mutant->allocation;
    if (!apply(&(Mutator){mutant, function, copy, random, arena}, mutation))
        return false;
    allocation_sort_edits(copy, function, arena);
    return true;
}
