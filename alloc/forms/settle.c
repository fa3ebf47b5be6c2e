#include "alloc/forms/settle.h"

#include "alloc/forms/readers.h"
#include "constraints/cost.h"
#include "constraints/edit.h"

enum {
    MOST_SHORTCUTS = 4,
    MOST_EDITS_APART = 16 /* between an instruction and an edit that it takes over */
};

/* A register or, if that is NO_REG, a slot. */
typedef struct {
    RegId reg;
    uint32_t slot;
} Spot;

/* An edit that is not needed if these operands go straight to its other end. */
typedef struct {
    Edit *edit;
    uint64_t operands; /* a bit for each position */
    Spot spot;
    double price;
} Shortcut;

typedef struct {
    double price;
    int edits, bytes;
} Merit;

typedef struct {
    const Function *function;
    const Target *target;
    const Prices *prices;
    Allocation *allocation;
    Arena *arena;
    Readers readers;
    /* The instruction in hand */
    uint32_t block, index;
    const Instruction *instruction;
    const Operand *operands;
    Spot spots[MAX_FORM_OPERANDS];
    Shortcut shortcuts[MOST_SHORTCUTS];
    uint32_t shortcut_count;
} Settler;

static const Register *register_of(const Settler *settler, RegId reg)
{
    return &settler->target->registers[reg];
}

static bool spots_overlap(const Settler *settler, Spot a, Spot b)
{
    if (a.reg == NO_REG || b.reg == NO_REG)
        return a.reg == b.reg && a.slot == b.slot;
    return registers_overlap(register_of(settler, a.reg), register_of(settler, b.reg));
}

static bool spots_coincide(const Settler *settler, Spot a, Spot b)
{
    if (a.reg == NO_REG || b.reg == NO_REG)
        return a.reg == b.reg && a.slot == b.slot;
    return registers_coincide(register_of(settler, a.reg), register_of(settler, b.reg));
}

static bool result_is_apart(const Settler *settler, const Operand *result, uint32_t position,
                            const Spot *spots)
{
    for (uint32_t n = 0; n < settler->instruction->operand_count; n++) {
        uint8_t flags = settler->operands[n].flags;
        bool must = flags & OPERAND_DEF
                        ? n != position
                        : result->flags & OPERAND_EARLY_CLOBBER && n != result->tied;
        if (must && !(flags & result->flags & OPERAND_PHYSICAL) &&
            spots_overlap(settler, spots[position], spots[n]))
            return false;
    }
    return true;
}

/* The register of the operand's class that is on the same lanes, or NO_REG. */
static RegId register_in_class(const Settler *settler, const Operand *operand, RegId reg)
{
    return operand->flags & OPERAND_PHYSICAL || class_has_register(settler->target, operand->cls, reg)
               ? reg
               : class_register_on(settler->target, operand->cls, register_of(settler, reg)->lanes);
}

static bool form_fits(const Settler *settler, uint32_t form, const Spot *spots)
{
    for (uint32_t n = 0; n < settler->instruction->operand_count; n++) {
        Operand operand = operand_in_form(settler->function, settler->instruction, form, n);
        if (spots[n].reg == NO_REG ? !(operand.flags & OPERAND_MEMORY)
                                   : register_in_class(settler, &operand, spots[n].reg) == NO_REG)
            return false;
        if (!(operand.flags & OPERAND_DEF))
            continue;
        if (operand.tied != NOT_TIED && !spots_coincide(settler, spots[n], spots[operand.tied]))
            return false;
        bool is_unchanged = spots[n].reg == settler->spots[n].reg && spots[n].reg != NO_REG;
        if ((operand.flags & OPERAND_EARLY_CLOBBER || !is_unchanged) &&
            !result_is_apart(settler, &operand, n, spots))
            return false;
    }
    return true;
}

static bool edit_touches(const Settler *settler, const Edit *edit, Spot spot, bool or_reads)
{
    if (spot.reg == NO_REG)
        return edit->slot == spot.slot &&
               (edit->kind == EDIT_SPILL || (or_reads && edit->kind == EDIT_RELOAD));
    const Register *reg = register_of(settler, spot.reg);
    return lanes_written_by_edit(&settler->readers, edit, reg) ||
           (or_reads && lanes_read_by_edit(&settler->readers, edit, reg));
}

/* The operands of this role that are in the register, or 0 if one of them is tied to it in some
 * other way: by part of it, by being fixed or primed, or by a width that `spot` does not have. */
static uint64_t operands_in(const Settler *settler, uint8_t role, RegId reg, Spot spot)
{
    const Register *own = register_of(settler, reg);
    uint64_t positions = 0;
    for (uint32_t n = 0; n < settler->instruction->operand_count; n++) {
        const Operand *operand = &settler->operands[n];
        if ((operand->flags & OPERAND_DEF) != role ||
            !lanes_shared_with(settler->target, settler->spots[n].reg, own))
            continue;
        if (operand->flags & (OPERAND_PHYSICAL | OPERAND_PRIMED) ||
            !registers_coincide(register_of(settler, settler->spots[n].reg), own))
            return 0;
        uint32_t width = settler->target->classes[operand->cls].width;
        if (spot.reg == NO_REG && (role ? width != own->width : width > own->width))
            return 0;
        positions |= (uint64_t)1 << n;
    }
    return positions;
}

static void add_shortcut(Settler *settler, Edit *edit, uint64_t operands, Spot spot)
{
    settler->shortcuts[settler->shortcut_count++] =
        (Shortcut){edit, operands, spot, price_of_edit(settler->function, settler->prices, edit)};
}

static bool is_overwritten(const Settler *settler, const Register *reg)
{
    uint64_t lanes = 0;
    for (uint32_t n = 0; n < settler->instruction->operand_count; n++)
        if (settler->operands[n].flags & OPERAND_DEF)
            lanes |= lanes_shared_with(settler->target, settler->spots[n].reg, reg);
    return (uint32_t)__builtin_popcountll(lanes) == reg->lane_count;
}

static void find_shortcuts_of_sources(Settler *settler)
{
    Readers *readers = &settler->readers;
    Edit *edits = settler->allocation->edits.items;
    uint32_t end = readers->first_edit[settler->index + 1];
    Place after = place_after(settler->function, settler->block, settler->index);
    for (uint32_t e = end; e-- > readers->first_edit[settler->index] &&
                           end - e <= MOST_EDITS_APART && settler->shortcut_count < MOST_SHORTCUTS;) {
        if (edits[e].kind != EDIT_MOVE && edits[e].kind != EDIT_RELOAD)
            continue;
        Spot from = edits[e].kind == EDIT_MOVE ? (Spot){edits[e].from, NONE}
                                               : (Spot){NO_REG, edits[e].slot};
        Spot to = {edits[e].to, NONE};
        uint64_t operands = spots_overlap(settler, from, to) ? 0 : operands_in(settler, 0, to.reg, from);
        for (uint32_t later = e + 1; operands && later < end; later++)
            if (edit_touches(settler, &edits[later], to, true) ||
                edit_touches(settler, &edits[later], from, false))
                operands = 0;
        const Register *reg = register_of(settler, to.reg);
        if (operands &&
            (is_overwritten(settler, reg) ||
             !register_may_be_read(readers, reg, settler->block, after, readers->first_edit[after])))
            add_shortcut(settler, &edits[e], operands, from);
    }
}

/* The first place after the instruction that has edits, or that comes before other code. */
static Place gap_after_instruction(const Settler *settler)
{
    const Function *function = settler->function;
    const uint32_t *first_edit = settler->readers.first_edit;
    Place place = place_after(function, settler->block, settler->index);
    while (place < function->instructions.count && first_edit[place] == first_edit[place + 1] &&
           (function->instructions.items[place].kind == INSTRUCTION_RENAME ||
            settler->allocation->erased[place]))
        place = place_after(function, settler->block, place);
    return place;
}

static void find_shortcuts_of_results(Settler *settler)
{
    Readers *readers = &settler->readers;
    Edit *edits = settler->allocation->edits.items;
    Place place = gap_after_instruction(settler);
    uint32_t first = readers->first_edit[place];
    for (uint32_t e = first; e < readers->first_edit[place + 1] && e - first < MOST_EDITS_APART &&
                             settler->shortcut_count < MOST_SHORTCUTS;
         e++) {
        if (edits[e].kind != EDIT_MOVE && edits[e].kind != EDIT_SPILL)
            continue;
        Spot from = {edits[e].from, NONE};
        Spot to =
            edits[e].kind == EDIT_MOVE ? (Spot){edits[e].to, NONE} : (Spot){NO_REG, edits[e].slot};
        uint64_t operands =
            spots_overlap(settler, from, to) ? 0 : operands_in(settler, OPERAND_DEF, from.reg, to);
        for (uint32_t earlier = first; operands && earlier < e; earlier++)
            if (edit_touches(settler, &edits[earlier], to, true) ||
                edit_touches(settler, &edits[earlier], from, true))
                operands = 0;
        if (operands && !register_may_be_read(readers, register_of(settler, from.reg),
                                              settler->block, place, e + 1))
            add_shortcut(settler, &edits[e], operands, to);
    }
}

static bool is_better(Merit a, Merit b)
{
    if (a.price < b.price - 1e-9 || a.price > b.price + 1e-9)
        return a.price < b.price;
    return a.edits != b.edits ? a.edits < b.edits : a.bytes < b.bytes;
}

/* `taken` has a bit for each shortcut. */
static Merit take_shortcuts(const Settler *settler, uint32_t taken, Spot *spots)
{
    Merit merit = {0};
    memcpy(spots, settler->spots, settler->instruction->operand_count * sizeof *spots);
    for (; taken; taken &= taken - 1) {
        const Shortcut *shortcut = &settler->shortcuts[__builtin_ctz(taken)];
        merit.price -= shortcut->price;
        merit.edits--;
        for (uint64_t rest = shortcut->operands; rest; rest &= rest - 1) {
            const Operand *operand = &settler->operands[__builtin_ctzll(rest)];
            spots[__builtin_ctzll(rest)] = shortcut->spot;
            if (shortcut->spot.reg == NO_REG)
                merit.price += price_memory_operand(
                    &settler->prices->files[settler->target->classes[operand->cls].file], operand);
        }
    }
    return merit;
}

static void apply(Settler *settler, uint32_t form, uint32_t taken)
{
    const Function *function = settler->function;
    const Instruction *instruction = settler->instruction;
    Spot spots[MAX_FORM_OPERANDS];
    take_shortcuts(settler, taken, spots);
    for (; taken; taken &= taken - 1)
        settler->shortcuts[__builtin_ctz(taken)].edit->kind = EDIT_DROPPED;
    allocation_take_form(settler->allocation, function, settler->index, form, settler->arena);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand operand = operand_in_form(function, instruction, form, n);
        uint32_t index = instruction->first_operand + n;
        if (spots[n].reg == NO_REG)
            allocation_put_in_slot(settler->allocation, function, index, spots[n].slot,
                                   settler->arena);
        else
            settler->allocation->registers[index] =
                register_in_class(settler, &operand, spots[n].reg);
    }
}

static void settle_instruction(Settler *settler)
{
    const Function *function = settler->function;
    const Instruction *instruction = settler->instruction;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        settler->spots[n] =
            (Spot){operand_register(&settler->operands[n], settler->allocation->registers[index]),
                   allocation_slot(settler->allocation, index)};
    }
    settler->shortcut_count = 0;
    if (instruction->clobber == NO_CLOBBER)
        find_shortcuts_of_results(settler);
    find_shortcuts_of_sources(settler);
    Merit best = {0};
    uint32_t best_form = NONE;
    uint32_t best_taken = 0;
    for (uint32_t taken = 0; taken < 1U << settler->shortcut_count; taken++) {
        Spot spots[MAX_FORM_OPERANDS];
        Merit base = take_shortcuts(settler, taken, spots);
        for (uint32_t form = 0; form <= instruction->form_count; form++) {
            Merit merit = base;
            merit.price += price_form_difference(settler->prices, function, instruction, form);
            merit.edits += form ? instruction_form(function, instruction, form)->moves : 0;
            merit.bytes = form ? instruction_form(function, instruction, form)->bytes : 0;
            if ((best_form == NONE || is_better(merit, best)) && form_fits(settler, form, spots)) {
                best = merit;
                best_form = form;
                best_taken = taken;
            }
        }
    }
    if (best_form != NONE)
        apply(settler, best_form, best_taken);
}

static bool has_choice(const Function *function, const Instruction *instruction)
{
    uint8_t flags = 0;
    for (uint32_t n = 0; !instruction->form_count && n < instruction->operand_count; n++)
        flags |= instruction_operands(function, instruction)[n].flags;
    return instruction->form_count || flags & OPERAND_MEMORY;
}

void forms_settle(const Function *function, const Prices *prices, Allocation *allocation,
                  Arena *arena, Arena *scratch)
{
    if (!function->forms.count && !allocation->slot_count)
        return;
    Settler settler = {.function = function,
                       .target = function->target,
                       .prices = prices,
                       .allocation = allocation,
                       .arena = arena};
    for (settler.block = 0; settler.block < function->blocks.count; settler.block++) {
        const Block *block = &function->blocks.items[settler.block];
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            settler.index = block->first_instruction + n;
            settler.instruction = &function->instructions.items[settler.index];
            if (!has_choice(function, settler.instruction) || allocation->erased[settler.index] ||
                settler.instruction->operand_count > MAX_FORM_OPERANDS)
                continue;
            if (!settler.readers.function)
                settler.readers = readers_index(function, allocation, scratch);
            settler.operands = instruction_operands(function, settler.instruction);
            settle_instruction(&settler);
        }
    }
    uint32_t kept = 0;
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        if (allocation->edits.items[e].kind != EDIT_DROPPED)
            allocation->edits.items[kept++] = allocation->edits.items[e];
    allocation->edits.count = kept;
}
