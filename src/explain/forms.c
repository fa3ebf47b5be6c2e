/* An edit needs no more than another form if forms_settle drops it from a copy of the allocation.
 * One that is due to a tie also goes if some form ties no source that lives on, but then the result
 * lands in another register, and the code after it would have to follow. */
#include "explain/forms.h"

#include "alloc/forms/settle.h"
#include "constraints/cost.h"
#include "constraints/edit.h"
#include "explain/facts.h"

static const double ROUNDING = 1e-9;

static double cost_of_form(const Function *function, const Allocation *allocation,
                           const Prices *prices, uint32_t index)
{
    const Instruction *instruction = &function->instructions.items[index];
    double price = price_form(prices, function, instruction, allocation_form(allocation, index));
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        const Operand *operand = &instruction_operands(function, instruction)[n];
        if (allocation_slot(allocation, instruction->first_operand + n) != NONE)
            price += price_memory_operand(
                &prices->files[function->target->classes[operand->cls].file], operand);
    }
    return price;
}

double *form_costs_find(const Function *function, const Allocation *allocation,
                        const Weights *weights, Arena *arena)
{
    Prices prices = prices_make(function, weights);
    double *costs = arena_array(arena, double, function->instructions.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t i = block->first_instruction;
             i < block->first_instruction + block->instruction_count; i++)
            costs[i] = block->frequency * cost_of_form(function, allocation, &prices, i);
    }
    return costs;
}

typedef struct {
    const Function *function;
    const Allocation *allocation;
    Prices prices;
    Allocation settled;
    Facts facts;
    Arena *arena;
} Advisor;

static bool emits_code(const Advisor *advisor, uint32_t index)
{
    return advisor->function->instructions.items[index].kind == INSTRUCTION_ORDINARY &&
           !advisor->allocation->erased[index];
}

/* LLVM's copies stand at their renamings, and forms_settle looks just before an instruction. */
static Place place_before_code(const Advisor *advisor, Place place)
{
    const Function *function = advisor->function;
    while (place < function->instructions.count && !emits_code(advisor, place))
        place = place_after(function, place_block(function, place), place);
    return place;
}

/* The last instruction of the place's block that emits code before it, or NONE. */
static uint32_t code_before(const Advisor *advisor, Place place)
{
    const Block *block = &advisor->function->blocks.items[place_block(advisor->function, place)];
    uint32_t end = block->first_instruction + block->instruction_count;
    for (uint32_t i = place < end ? place : end; i-- > block->first_instruction;)
        if (emits_code(advisor, i))
            return i;
    return NONE;
}

/* Returns which edits are still there. Only a repeat uses `instruction`, and none is dropped. */
static bool *settle_a_copy(Advisor *advisor, Arena *scratch)
{
    const Allocation *own = advisor->allocation;
    Allocation *copy = &advisor->settled;
    *copy = allocation_copy(advisor->function, own, scratch);
    bool *stays = arena_zeros(scratch, bool, own->edits.count);
    for (uint32_t e = 0; e < own->edits.count; e++) {
        Edit *edit = &copy->edits.items[e];
        edit->place = place_before_code(advisor, edit->place);
        stays[e] = edit->kind == EDIT_REMAT;
        edit->instruction = stays[e] ? edit->instruction : e;
    }
    allocation_sort_edits(copy, advisor->function, scratch);
    forms_settle(advisor->function, &advisor->prices, copy, scratch, scratch);
    for (uint32_t e = 0; e < copy->edits.count; e++)
        if (copy->edits.items[e].kind != EDIT_REMAT)
            stays[copy->edits.items[e].instruction] = true;
    return stays;
}

/* The instruction's operand of this role that has left `reg` in the settled copy, or NONE. */
static uint32_t operand_that_left(const Advisor *advisor, uint32_t index, uint8_t role, RegId reg)
{
    const Function *function = advisor->function;
    const Instruction *instruction = &function->instructions.items[index];
    const Register *registers = function->target->registers;
    for (uint32_t o = instruction->first_operand;
         reg != NO_REG && o < instruction->first_operand + instruction->operand_count; o++) {
        RegId before = advisor->allocation->registers[o];
        RegId after = advisor->settled.registers[o];
        if ((function->operands.items[o].flags & OPERAND_DEF) == role && before != NO_REG &&
            registers_coincide(&registers[before], &registers[reg]) &&
            (after == NO_REG || !registers_coincide(&registers[after], &registers[reg])))
            return o;
    }
    return NONE;
}

static const char *name_form(const Advisor *advisor, uint32_t index, uint32_t form)
{
    const Instruction *instruction = &advisor->function->instructions.items[index];
    const char *taken =
        form_opcode(advisor->function, instruction, allocation_form(advisor->allocation, index));
    if (form == allocation_form(advisor->allocation, index))
        return taken;
    return arena_printf(advisor->arena, "%s, as %s (form %u),", taken,
                        form_opcode(advisor->function, instruction, form), form);
}

/* What is left of the edit's price once the instruction has changed to this form. */
static double saving(const Advisor *advisor, const Edit *edit, uint32_t index, uint32_t form)
{
    const Function *function = advisor->function;
    const Instruction *instruction = &function->instructions.items[index];
    uint32_t taken = allocation_form(advisor->allocation, index);
    return price_of_edit(function, &advisor->prices, edit) +
           price_form_difference(&advisor->prices, function, instruction, taken) -
           price_form_difference(&advisor->prices, function, instruction, form);
}

static OtherForm describe_takeover(const Advisor *advisor, const Edit *edit)
{
    const Function *function = advisor->function;
    uint32_t index = place_before_code(advisor, edit->place);
    uint32_t operand = index < function->instructions.count
                           ? operand_that_left(advisor, index, 0, edit->to)
                           : NONE;
    bool reads = operand != NONE;
    if (!reads) {
        index = code_before(advisor, edit->place);
        operand = index == NONE ? NONE : operand_that_left(advisor, index, OPERAND_DEF, edit->from);
    }
    if (operand == NONE)
        return (OtherForm){0};
    uint32_t form = allocation_form(&advisor->settled, index);
    if (edit->kind == EDIT_MOVE && (form == allocation_form(advisor->allocation, index) ||
                                    saving(advisor, edit, index, form) <= ROUNDING))
        return (OtherForm){0};
    const char *spot =
        edit->kind == EDIT_MOVE
            ? arena_printf(advisor->arena, "$%s",
                           function->target->registers[reads ? edit->from : edit->to].name)
            : arena_printf(advisor->arena, "slot.%u", edit->slot);
    return (OtherForm){arena_printf(advisor->arena, "%s could %s %s %s %s",
                                    name_form(advisor, index, form), reads ? "read" : "write",
                                    operand_name(function, operand, advisor->facts.arena),
                                    reads ? "from" : "to", spot),
                       index, form};
}

/* Whether the form takes the sources where they are, and overwrites none that is still needed. */
static bool spares_live_sources(const Advisor *advisor, uint32_t index, uint32_t form)
{
    const Function *function = advisor->function;
    const Instruction *instruction = &function->instructions.items[index];
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand use = operand_in_form(function, instruction, form, n);
        uint32_t o = instruction->first_operand + n;
        RegId reg = advisor->allocation->registers[o];
        if (use.flags & OPERAND_DEF)
            continue;
        if (!(use.flags & OPERAND_PHYSICAL) &&
            !(reg == NO_REG ? use.flags & OPERAND_MEMORY && use.tied == NOT_TIED
                            : class_has_register(function->target, use.cls, reg)))
            return false;
        for (uint32_t lane = 0; use.tied != NOT_TIED && lane < use.lane_count; lane++)
            if (facts_outlives(&advisor->facts, facts_value(&advisor->facts, o, lane), index))
                return false;
    }
    return true;
}

static OtherForm find_other_tie(const Advisor *advisor, const Edit *edit, uint32_t index)
{
    double most = ROUNDING;
    uint32_t best = NONE;
    for (uint32_t form = 0; form <= advisor->function->instructions.items[index].form_count;
         form++) {
        double saved = saving(advisor, edit, index, form);
        if (saved > most && spares_live_sources(advisor, index, form)) {
            most = saved;
            best = form;
        }
    }
    if (best == NONE)
        return (OtherForm){0};
    return (OtherForm){arena_printf(advisor->arena, "%s would overwrite no source that lives on",
                                    name_form(advisor, index, best)),
                       index, best};
}

OtherForm *other_forms_find(const Function *function, const Allocation *allocation,
                            const Cause *causes, const Weights *weights, Arena *arena,
                            Arena *scratch)
{
    OtherForm *found = arena_zeros(arena, OtherForm, allocation->edits.count);
    if (!allocation->edits.count)
        return found;
    ArenaMark mark = arena_mark(scratch);
    Advisor advisor = {function, allocation, prices_make(function, weights), .arena = arena};
    facts_gather(&advisor.facts, function, scratch);
    const bool *stays = settle_a_copy(&advisor, scratch);
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Edit *edit = &allocation->edits.items[e];
        if (!stays[e])
            found[e] = describe_takeover(&advisor, edit);
        else if (causes[e].kind == CAUSE_TIE)
            found[e] = find_other_tie(&advisor, edit, causes[e].instruction);
    }
    arena_rewind(scratch, mark);
    return found;
}
