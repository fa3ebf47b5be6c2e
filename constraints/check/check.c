#include "constraints/check/check.h"

#include <stdarg.h>
#include <stdio.h>

void check_report(Check *check, ViolationKind kind, Site site, const char *format, ...)
{
    if (check_is_full(check))
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *message = arena_string(check->arena, text, strlen(text));
    vec_push(check->arena, &check->violations,
             (Violation){kind, site.place, site.edit, site.operand, message});
}

const char *describe_operand(const Check *check, uint32_t operand)
{
    const Operand *named = &check->function->operands.items[operand];
    if (named->flags & OPERAND_PHYSICAL)
        return arena_printf(check->scratch, "$%s", check_register(check, (RegId)named->reg)->name);
    const VirtualRegister *virtual = &check->function->virtuals.items[named->reg];
    const char *name = virtual->name ? arena_printf(check->scratch, "%%%s", virtual->name)
                                     : arena_printf(check->scratch, "%%%u", named->reg);
    const RegisterClass *cls = &check->target->classes[virtual->cls];
    if (named->lane_count == cls->lane_count)
        return name;
    for (uint32_t s = 0; s < cls->subregister_count; s++) {
        const Subregister *part = &cls->subregisters[s];
        if (part->first_lane == named->first_lane &&
            check->target->classes[part->cls].lane_count == named->lane_count)
            return arena_printf(check->scratch, "%s.%s", name, part->name);
    }
    return arena_printf(check->scratch, "lanes %u to %u of %s", named->first_lane,
                        named->first_lane + named->lane_count - 1U, name);
}

static const char *describe_block(const Check *check, uint32_t block)
{
    const char *name = check->function->blocks.items[block].name;
    return name ? name : arena_printf(check->scratch, "bb.%u", block);
}

const char *describe_instruction(const Check *check, uint32_t instruction)
{
    const Instruction *named = &check->function->instructions.items[instruction];
    if (named->line)
        return arena_printf(check->scratch, "%s (line %u)", named->opcode, named->line);
    uint32_t block = place_block(check->function, instruction);
    return arena_printf(check->scratch, "%s (instruction %u of %s)", named->opcode,
                        instruction - check->function->blocks.items[block].first_instruction + 1,
                        describe_block(check, block));
}

static const char *describe_place(const Check *check, Place place)
{
    const Function *function = check->function;
    if (place < place_at_end(function, 0))
        return arena_printf(check->scratch, "before %s", describe_instruction(check, place));
    if (place < place_on_edge(function, 0))
        return arena_printf(check->scratch, "at the end of %s",
                            describe_block(check, place_block(function, place)));
    const Edge *edge = &function->edges.items[place - place_on_edge(function, 0)];
    return arena_printf(check->scratch, "on the edge from %s to %s",
                        describe_block(check, edge->from), describe_block(check, edge->to));
}

const char *describe_edit(const Check *check, uint32_t edit)
{
    const Edit *named = &check->allocation->edits.items[edit];
    const char *reg = check_register(check, edit_register(named))->name;
    const char *place = describe_place(check, named->place);
    Arena *scratch = check->scratch;
    switch ((EditKind)named->kind) {
    case EDIT_MOVE:
        return arena_printf(scratch, "the move of $%s to $%s %s",
                            check_register(check, named->from)->name, reg, place);
    case EDIT_SPILL:
        return arena_printf(scratch, "the spill of $%s to slot %u %s", reg, named->slot, place);
    case EDIT_RELOAD:
        return arena_printf(scratch, "the reload of $%s from slot %u %s", reg, named->slot, place);
    case EDIT_REMAT:
        return arena_printf(scratch, "the rematerialization of %s in $%s %s",
                            describe_instruction(check, named->instruction), reg, place);
    case EDIT_PRIME:
        return arena_printf(scratch, "the priming of $%s %s", reg, place);
    case EDIT_UNPRIME:
        break;
    }
    return arena_printf(scratch, "the de-priming of $%s %s", reg, place);
}

const char *describe_result(const Check *check, uint32_t operand)
{
    const Instruction *instructions = check->function->instructions.items;
    uint32_t owner = 0;
    while (operand - instructions[owner].first_operand >= instructions[owner].operand_count)
        owner++;
    return arena_printf(check->scratch, "%s, the result of %s", describe_operand(check, operand),
                        describe_instruction(check, owner));
}
