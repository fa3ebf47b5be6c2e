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

static void check_memory_operand(Check *check, const Instruction *instruction, Site site)
{
    const Operand *operand = &check->function->operands.items[site.operand];
    uint32_t slot = allocation_slot(check->allocation, site.operand);
    const char *fault = NULL;
    if (!(operand->flags & OPERAND_MEMORY))
        fault = "but this form needs it in a register";
    else if (slot >= check->allocation->slot_count)
        fault = "which the allocation does not have";
    else if (check->allocation->registers[site.operand] != NO_REG)
        fault = "and in a register too";
    else if (operand->tied != NOT_TIED &&
             allocation_slot(check->allocation, instruction->first_operand + operand->tied) != slot)
        fault = "but the operand that is tied to it is not";
    if (fault)
        check_report(check, VIOLATION_MALFORMED, site, "%s: %s is in slot %u, %s",
                     describe_instruction(check, site.place), describe_operand(check, site.operand),
                     slot, fault);
}

static void check_registers(Check *check, uint32_t index, const RegId *chosen, Site site)
{
    const Instruction *instruction = &check->function->instructions.items[index];
    const Operand *operands = instruction_operands(check->function, instruction);
    for (uint32_t o = 0; o < instruction->operand_count && !check_is_full(check); o++) {
        site.operand = instruction->first_operand + o;
        if (site.edit == NONE && is_in_memory(check, site.operand)) {
            check_memory_operand(check, instruction, site);
            continue;
        }
        if (is_register(check, operand_register(&operands[o], chosen[o])))
            continue;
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
    else
        for (uint32_t n = 0; allocation->slots && n < instruction->operand_count; n++)
            if (is_in_memory(check, instruction->first_operand + n))
                check_report(check, VIOLATION_MALFORMED, site,
                             "%s emits no code, but has an operand in a slot",
                             describe_instruction(check, index));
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

/* A slot that no edit names gets its file and lane count from its first operand. */
static void check_slots_of_operands(Check *check, HashTable *first_users, uint32_t index)
{
    const Instruction *instruction = &check->function->instructions.items[index];
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t o = instruction->first_operand + n;
        if (!is_in_memory(check, o))
            continue;
        const Operand *operands = check->function->operands.items;
        const RegisterClass *cls = &check->target->classes[operands[o].cls];
        uint32_t slot = allocation_slot(check->allocation, o);
        uint64_t *edit = hash_table_at(first_users, slot, 0, check->scratch);
        bool fits = true;
        if (*edit) {
            const Register *reg =
                check_register(check, edit_register(&check->allocation->edits.items[*edit - 1]));
            fits = reg->file == cls->file && reg->lane_count == cls->lane_count &&
                   reg->width >= cls->width;
        } else {
            uint64_t *other = hash_table_at(first_users, slot, 1, check->scratch);
            *other = *other ? *other : (uint64_t)o + 1;
            const RegisterClass *first = &check->target->classes[operands[*other - 1].cls];
            fits = first->file == cls->file && first->lane_count == cls->lane_count;
        }
        if (!fits)
            check_report(check, VIOLATION_MALFORMED, (Site){index, NONE, o},
                         "%s: %s does not fit slot %u in file, lane count or width",
                         describe_instruction(check, index), describe_operand(check, o), slot);
    }
}

bool rules_check_forms_exist(Check *check)
{
    const Function *function = check->function;
    for (uint32_t i = 0; check->allocation->forms && i < function->instructions.count; i++)
        if (check->allocation->forms[i] > function->instructions.items[i].form_count)
            check_report(check, VIOLATION_MALFORMED, (Site){i, NONE, NONE}, "%s has no form %u",
                         describe_instruction(check, i), check->allocation->forms[i]);
    return check->violations.count == 0;
}

bool rules_check_well_formed(Check *check)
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
    for (uint32_t i = 0; allocation->slots && i < function->instructions.count; i++)
        if (!check->violations.count)
            check_slots_of_operands(check, &first_users, i);
    return check->violations.count == 0;
}
