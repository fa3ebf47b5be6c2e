#include "alloc/forms/settle.h"

#include "alloc/forms/choice.h"
#include "alloc/forms/shortcuts.h"
#include "constraints/cost.h"
#include "constraints/edit.h"

/* Compared in this order. Each is a difference from the instruction as written, with its edits. */
typedef struct {
    double price;
    int instructions, edits, bytes;
} Merit;

typedef struct {
    uint32_t form;
    uint32_t taken; /* a bit for each shortcut */
} Setting;

static bool result_is_apart(const Shortcuts *at, const Operand *result, uint32_t position,
                            const Spot *spots)
{
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        uint8_t flags = at->operands[n].flags;
        bool must = flags & OPERAND_DEF
                        ? n != position
                        : result->flags & OPERAND_EARLY_CLOBBER && n != result->tied;
        if (must && !(flags & result->flags & OPERAND_PHYSICAL) &&
            spots_overlap(at->function->target, spots[position], spots[n]))
            return false;
    }
    return true;
}

/* The register of the operand's class that is on the same lanes, or NO_REG. */
static RegId register_in_class(const Target *target, const Operand *operand, RegId reg)
{
    return operand->flags & OPERAND_PHYSICAL || class_has_register(target, operand->cls, reg)
               ? reg
               : class_register_on(target, operand->cls, target->registers[reg].lanes);
}

static bool form_fits(const Shortcuts *at, uint32_t form, const Spot *spots)
{
    const Target *target = at->function->target;
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        Operand operand = operand_in_form(at->function, at->instruction, form, n);
        if (spots[n].reg == NO_REG ? !(operand.flags & OPERAND_MEMORY) || spots[n].slot == NONE
                                   : register_in_class(target, &operand, spots[n].reg) == NO_REG)
            return false;
        if (!(operand.flags & OPERAND_DEF))
            continue;
        if (operand.tied != NOT_TIED && !spots_coincide(target, spots[n], spots[operand.tied]))
            return false;
        if ((operand.flags & OPERAND_EARLY_CLOBBER || spots[n].reg != at->spots[n].reg) &&
            !result_is_apart(at, &operand, n, spots))
            return false;
    }
    return true;
}

static bool is_better(Merit a, Merit b)
{
    if (a.price < b.price - 1e-9 || a.price > b.price + 1e-9)
        return a.price < b.price;
    if (a.instructions != b.instructions)
        return a.instructions < b.instructions;
    return a.edits != b.edits ? a.edits < b.edits : a.bytes < b.bytes;
}

static Merit take_shortcuts(const Shortcuts *at, const Prices *prices, uint32_t taken, Spot *spots)
{
    Merit merit = {0};
    memcpy(spots, at->spots, at->instruction->operand_count * sizeof *spots);
    for (; taken; taken &= taken - 1) {
        const Shortcut *shortcut = &at->items[__builtin_ctz(taken)];
        merit.price -= price_of_edit(at->function, prices, shortcut->edit);
        merit.instructions--;
        merit.edits--;
        for (uint64_t rest = shortcut->operands; rest; rest &= rest - 1) {
            const Operand *operand = &at->operands[__builtin_ctzll(rest)];
            spots[__builtin_ctzll(rest)] = shortcut->spot;
            if (shortcut->spot.reg == NO_REG)
                merit.price += price_memory_operand(
                    &prices->files[at->function->target->classes[operand->cls].file], operand);
        }
    }
    return merit;
}

/* Its form is NONE if the registers fit none. */
static Setting best_setting(const Shortcuts *at, const Prices *prices)
{
    Setting best = {NONE, 0};
    Merit least = {0};
    for (uint32_t taken = 0; taken < 1U << at->count; taken++) {
        Spot spots[MAX_FORM_OPERANDS];
        Merit base = take_shortcuts(at, prices, taken, spots);
        for (uint32_t form = 0; form <= at->instruction->form_count; form++) {
            Merit merit = base;
            if (form) {
                merit.price += price_form_difference(prices, at->function, at->instruction, form);
                merit.instructions += instruction_form(at->function, at->instruction, form)->moves;
                merit.bytes = instruction_form(at->function, at->instruction, form)->bytes;
            }
            if ((best.form == NONE || is_better(merit, least)) && form_fits(at, form, spots)) {
                least = merit;
                best = (Setting){form, taken};
            }
        }
    }
    return best;
}

static void apply(const Shortcuts *at, const Prices *prices, Setting setting, Arena *arena)
{
    allocation_take_form(at->allocation, at->function, at->index, setting.form, arena);
    Spot spots[MAX_FORM_OPERANDS];
    take_shortcuts(at, prices, setting.taken, spots);
    for (uint32_t taken = setting.taken; taken; taken &= taken - 1)
        shortcut_drop_edit(&at->items[__builtin_ctz(taken)]);
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        Operand operand = operand_in_form(at->function, at->instruction, setting.form, n);
        uint32_t index = at->instruction->first_operand + n;
        if (spots[n].reg == NO_REG)
            allocation_put_in_slot(at->allocation, at->function, index, spots[n].slot, arena);
        else
            at->allocation->registers[index] =
                register_in_class(at->function->target, &operand, spots[n].reg);
    }
}

static void remove_dropped_edits(const Target *target, Allocation *allocation)
{
    uint32_t kept = 0;
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        if (!edit_is_identity(target, &allocation->edits.items[e]))
            allocation->edits.items[kept++] = allocation->edits.items[e];
    allocation->edits.count = kept;
}

void forms_settle(const Function *function, const Prices *prices, Allocation *allocation,
                  Arena *arena, Arena *scratch)
{
    if (!allocation->slot_count &&
        (prices->form_byte > 0 ? !function->forms.count : forms_are_only_shorter(function)))
        return;
    Shortcuts at = {.function = function, .allocation = allocation, .scratch = scratch};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            uint32_t index = block->first_instruction + n;
            const Instruction *instruction = &function->instructions.items[index];
            if (!instruction_has_choice(function, instruction) || allocation->erased[index] ||
                instruction->operand_count > MAX_FORM_OPERANDS)
                continue;
            if (!at.first_edit)
                at.first_edit = allocation_index_edits(allocation, function, scratch);
            shortcuts_find(&at, b, index);
            Setting setting = best_setting(&at, prices);
            if (setting.form != NONE)
                apply(&at, prices, setting, arena);
        }
    }
    if (at.first_edit)
        remove_dropped_edits(function->target, allocation);
}
