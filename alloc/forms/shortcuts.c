#include "alloc/forms/shortcuts.h"

#include "constraints/edit.h"

enum {
    MOST_EDITS_APART = 16 /* between an instruction and an edit that it takes over */
};

bool spots_overlap(const Target *target, Spot a, Spot b)
{
    if (a.reg == NO_REG || b.reg == NO_REG)
        return a.reg == b.reg && a.slot == b.slot;
    return registers_overlap(&target->registers[a.reg], &target->registers[b.reg]);
}

bool spots_coincide(const Target *target, Spot a, Spot b)
{
    if (a.reg == NO_REG || b.reg == NO_REG)
        return a.reg == b.reg && a.slot == b.slot;
    return registers_coincide(&target->registers[a.reg], &target->registers[b.reg]);
}

static Spot in_register(RegId reg)
{
    return (Spot){reg, NONE};
}

static Spot destination_of(const Edit *edit)
{
    return edit->kind == EDIT_SPILL ? (Spot){NO_REG, edit->slot} : in_register(edit->to);
}

/* Not for a rematerialization. */
static Spot source_of(const Edit *edit)
{
    if (edit->kind == EDIT_RELOAD)
        return (Spot){NO_REG, edit->slot};
    return in_register(edit->kind == EDIT_MOVE || edit->kind == EDIT_SPILL ? edit->from : edit->to);
}

void shortcut_drop_edit(const Shortcut *shortcut)
{
    Edit *edit = shortcut->edit;
    edit->to = edit->from = edit_register(edit);
    edit->kind = EDIT_MOVE;
}

static bool edit_writes(const Shortcuts *shortcuts, const Edit *edit, Spot spot)
{
    const Target *target = shortcuts->function->target;
    return !edit_is_identity(target, edit) && spots_overlap(target, destination_of(edit), spot);
}

static bool edit_touches(const Shortcuts *shortcuts, const Edit *edit, Spot spot)
{
    const Function *function = shortcuts->function;
    if (edit->kind != EDIT_REMAT)
        return edit_writes(shortcuts, edit, spot) ||
               (!edit_is_identity(function->target, edit) &&
                spots_overlap(function->target, source_of(edit), spot));
    const Instruction *original = &function->instructions.items[edit->instruction];
    const RegId *chosen = shortcuts->allocation->remat_registers.items + edit->first_register;
    for (uint32_t n = 0; n < original->operand_count; n++) {
        RegId reg = operand_register(&instruction_operands(function, original)[n], chosen[n]);
        if (spots_overlap(function->target, in_register(reg), spot))
            return true;
    }
    return false;
}

/* The operands of this role that are in `own`. It is 0 if one of them cannot go to `other`: it has
 * only part of the register, is fixed or primed, or has a width that the slot does not suit. */
static uint64_t operands_in(const Shortcuts *shortcuts, uint8_t role, Spot own, Spot other)
{
    const Target *target = shortcuts->function->target;
    uint64_t positions = 0;
    for (uint32_t n = 0; n < shortcuts->instruction->operand_count; n++) {
        const Operand *operand = &shortcuts->operands[n];
        if ((operand->flags & OPERAND_DEF) != role ||
            !spots_overlap(target, shortcuts->spots[n], own))
            continue;
        if (operand->flags & (OPERAND_PHYSICAL | OPERAND_PRIMED) ||
            !spots_coincide(target, shortcuts->spots[n], own))
            return 0;
        uint32_t width = target->classes[operand->cls].width;
        uint32_t room = target->registers[own.reg].width;
        if (other.reg == NO_REG && (role ? width != room : width > room))
            return 0;
        positions |= (uint64_t)1 << n;
    }
    return spots_overlap(target, own, other) ? 0 : positions;
}

static const LaneFlow *flow_of(Shortcuts *shortcuts)
{
    if (!shortcuts->flow.words)
        shortcuts->flow =
            lane_flow_build(shortcuts->function, shortcuts->allocation,
                            shortcuts->function->target->lane_count, shortcuts->scratch);
    return &shortcuts->flow;
}

/* Whether nothing after the instruction reads what these uses do. */
static bool are_last_uses(Shortcuts *shortcuts, uint64_t positions)
{
    uint32_t first = (uint32_t)__builtin_ctzll(positions);
    for (uint32_t n = 0; n < shortcuts->instruction->operand_count; n++)
        if (shortcuts->operands[n].flags & OPERAND_DEF &&
            spots_coincide(shortcuts->function->target, shortcuts->spots[n],
                           shortcuts->spots[first]))
            return true;
    const bool *ends = flow_of(shortcuts)->operand_ends + shortcuts->instruction->first_operand;
    for (; positions; positions &= positions - 1)
        if (ends[__builtin_ctzll(positions)])
            return true;
    return false;
}

static void find_before(Shortcuts *shortcuts)
{
    Edit *edits = shortcuts->allocation->edits.items;
    uint32_t first = shortcuts->first_edit[shortcuts->index];
    uint32_t end = shortcuts->first_edit[shortcuts->index + 1];
    for (uint32_t e = end;
         e-- > first && end - e <= MOST_EDITS_APART && shortcuts->count < MOST_SHORTCUTS;) {
        if (edits[e].kind != EDIT_MOVE && edits[e].kind != EDIT_RELOAD)
            continue;
        Spot from = source_of(&edits[e]);
        Spot to = destination_of(&edits[e]);
        uint64_t uses = operands_in(shortcuts, 0, to, from);
        for (uint32_t later = e + 1; uses && later < end; later++)
            if (edit_touches(shortcuts, &edits[later], to) ||
                edit_writes(shortcuts, &edits[later], from))
                uses = 0;
        if (uses && are_last_uses(shortcuts, uses))
            shortcuts->items[shortcuts->count++] = (Shortcut){&edits[e], uses, from};
    }
}

/* The first place after the instruction that has edits, or that comes before other code. */
static Place gap_after_instruction(const Shortcuts *shortcuts, uint32_t block)
{
    const Function *function = shortcuts->function;
    const uint32_t *first_edit = shortcuts->first_edit;
    Place place = place_after(function, block, shortcuts->index);
    while (place < function->instructions.count && first_edit[place] == first_edit[place + 1] &&
           (function->instructions.items[place].kind == INSTRUCTION_RENAME ||
            shortcuts->allocation->erased[place]))
        place = place_after(function, block, place);
    return place;
}

static void find_after(Shortcuts *shortcuts, Place place)
{
    Edit *edits = shortcuts->allocation->edits.items;
    uint32_t first = shortcuts->first_edit[place];
    for (uint32_t e = first; e < shortcuts->first_edit[place + 1] && e - first < MOST_EDITS_APART &&
                             shortcuts->count < MOST_SHORTCUTS;
         e++) {
        if (edits[e].kind != EDIT_MOVE && edits[e].kind != EDIT_SPILL)
            continue;
        Spot from = source_of(&edits[e]);
        Spot to = destination_of(&edits[e]);
        uint64_t results = operands_in(shortcuts, OPERAND_DEF, from, to);
        for (uint32_t earlier = first; results && earlier < e; earlier++)
            if (edit_touches(shortcuts, &edits[earlier], to) ||
                edit_touches(shortcuts, &edits[earlier], from))
                results = 0;
        if (results && flow_of(shortcuts)->edit_ends[e])
            shortcuts->items[shortcuts->count++] = (Shortcut){&edits[e], results, to};
    }
}

void shortcuts_find(Shortcuts *shortcuts, uint32_t block, uint32_t instruction)
{
    const Function *function = shortcuts->function;
    shortcuts->index = instruction;
    shortcuts->instruction = &function->instructions.items[instruction];
    shortcuts->operands = instruction_operands(function, shortcuts->instruction);
    for (uint32_t n = 0; n < shortcuts->instruction->operand_count; n++) {
        uint32_t index = shortcuts->instruction->first_operand + n;
        shortcuts->spots[n] = (Spot){
            operand_register(&shortcuts->operands[n], shortcuts->allocation->registers[index]),
            allocation_slot(shortcuts->allocation, index)};
    }
    shortcuts->count = 0;
    find_after(shortcuts, gap_after_instruction(shortcuts, block));
    find_before(shortcuts);
}
