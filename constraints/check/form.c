#include "constraints/check/rules.h"
#include "support/hash_table.h"

static bool is_register(const Check *check, RegId reg)
{
    return reg < check->target->register_count;
}

static bool are_alike(const Register *a, const Register *b)
{
    return a->file == b->file && a->lane_count == b->lane_count && a->width == b->width;
}

static void check_registers(Check *check, uint32_t index, const RegId *chosen, Site site)
{
    const Instruction *instruction = &check->function->instructions.items[index];
    const Operand *operands = instruction_operands(check->function, instruction);
    for (uint32_t o = 0; o < instruction->operand_count && !check_is_full(check); o++) {
        if (is_register(check, operand_register(&operands[o], chosen[o])))
            continue;
        site.operand = instruction->first_operand + o;
        check_report(check, VIOLATION_MALFORMED, site, "%s has no register in %s%s",
                     describe_operand(check, site.operand), site.edit == NONE ? "" : "a repeat of ",
                     describe_instruction(check, index));
    }
}

static void check_instruction(Check *check, uint32_t index)
{
    const Instruction *instruction = &check->function->instructions.items[index];
    const Allocation *allocation = check->allocation;
    Site site = {index, NONE, NONE};
    if (allocation->erased[index] && !(instruction->flags & INSTRUCTION_REMAT))
        check_report(check, VIOLATION_MALFORMED, site, "%s is erased, but is not rematerializable",
                     describe_instruction(check, index));
    else if (instruction->kind == INSTRUCTION_ORDINARY && !allocation->erased[index])
        check_registers(check, index, allocation->registers + instruction->first_operand, site);
}

/* What is wrong with the edit's indices, or NULL. */
static const char *index_fault(const Check *check, const Edit *edit)
{
    const Allocation *allocation = check->allocation;
    if (edit->place >= place_count(check->function))
        return "is at a place that the function does not have";
    if (edit != allocation->edits.items && edit[-1].place > edit->place)
        return "is out of order: edits are sorted by place";
    if (edit->kind > EDIT_UNPRIME)
        return "is of no known kind";
    if (!is_register(check, edit_register(edit)) ||
        (edit->kind == EDIT_MOVE && !is_register(check, edit->from)))
        return "names a register that the target does not have";
    if ((edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD) &&
        edit->slot >= allocation->slot_count)
        return "names a slot that the allocation does not have";
    if (edit->kind != EDIT_REMAT)
        return NULL;
    if (edit->instruction >= check->function->instructions.count)
        return "repeats an instruction that the function does not have";
    uint32_t operand_count = check->function->instructions.items[edit->instruction].operand_count;
    if ((uint64_t)edit->first_register + operand_count > allocation->remat_registers.count)
        return "has no registers for the instruction that it repeats";
    return NULL;
}

static void check_remat(Check *check, const Edit *edit, Site site)
{
    const Instruction *original = &check->function->instructions.items[edit->instruction];
    if (!(original->flags & INSTRUCTION_REMAT)) {
        check_report(check, VIOLATION_MALFORMED, site,
                     "%s repeats an instruction that is not rematerializable",
                     describe_edit(check, site.edit));
        return;
    }
    const RegId *chosen = check->allocation->remat_registers.items + edit->first_register;
    const Operand *operands = instruction_operands(check->function, original);
    check_registers(check, edit->instruction, chosen, site);
    for (uint32_t o = 0; o < original->operand_count; o++)
        if ((operands[o].flags & OPERAND_DEF) && !(operands[o].flags & OPERAND_PHYSICAL) &&
            chosen[o] != edit->to)
            check_report(check, VIOLATION_MALFORMED, site,
                         "%s gives its definition another register",
                         describe_edit(check, site.edit));
}

/* `first_users` holds, by slot, one more than the first edit that names it. */
static void check_slot(Check *check, HashTable *first_users, const Edit *edit, Site site)
{
    uint64_t *first = hash_table_at(first_users, edit->slot, 0, check->scratch);
    if (!*first)
        *first = (uint64_t)site.edit + 1;
    uint32_t other = (uint32_t)(*first - 1);
    if (!are_alike(check_register(check, edit_register(edit)),
                   check_register(check, edit_register(&check->allocation->edits.items[other]))))
        check_report(check, VIOLATION_MALFORMED, site,
                     "%s differs in file, lane count or width from %s",
                     describe_edit(check, site.edit), describe_edit(check, other));
}

static void check_edit(Check *check, HashTable *first_users, uint32_t index)
{
    const Edit *edit = &check->allocation->edits.items[index];
    Site site = {edit->place < place_count(check->function) ? edit->place : 0, index, NONE};
    const char *fault = index_fault(check, edit);
    if (fault)
        check_report(check, VIOLATION_MALFORMED, site, "edit %u %s", index, fault);
    else if (edit->kind == EDIT_REMAT)
        check_remat(check, edit, site);
    else if (edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD)
        check_slot(check, first_users, edit, site);
    else if (edit->kind == EDIT_MOVE &&
             !are_alike(check_register(check, edit->to), check_register(check, edit->from)))
        check_report(check, VIOLATION_MALFORMED, site,
                     "%s joins registers that differ in file, lane count or width",
                     describe_edit(check, index));
}

bool rules_check_form(Check *check)
{
    const Function *function = check->function;
    const Allocation *allocation = check->allocation;
    if ((function->operands.count && !allocation->registers) ||
        (function->instructions.count && !allocation->erased)) {
        check_report(check, VIOLATION_MALFORMED, (Site){0, NONE, NONE}, "the allocation is empty");
        return false;
    }
    for (uint32_t i = 0; i < function->instructions.count && !check_is_full(check); i++)
        check_instruction(check, i);
    HashTable first_users = {0};
    for (uint32_t e = 0; e < allocation->edits.count && !check_is_full(check); e++)
        check_edit(check, &first_users, e);
    return check->violations.count == 0;
}
