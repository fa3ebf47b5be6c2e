#include "constraints/check/rules.h"

/* An instruction as it runs: the original, or a repeat with registers of its own. */
typedef struct {
    uint32_t index;
    const Instruction *instruction;
    const Operand *operands;
    const RegId *chosen;
    Site site;
} Occurrence;

typedef struct {
    Check *check;
    uint32_t occurrence_count;
    /* By lane: the last occurrence that defined it, and through which operand and lane of that. */
    struct Definer {
        uint32_t occurrence;
        uint16_t position, lane;
    } *definers;
    bool lanes_match;
} Rules;

static const Register *register_at(const Check *check, const Occurrence *at, uint32_t position)
{
    return check_register(check, operand_register(&at->operands[position], at->chosen[position]));
}

/* "%5 in $x3" */
static const char *describe_choice(const Check *check, const Occurrence *at, uint32_t position)
{
    const char *operand = describe_operand(check, at->instruction->first_operand + position);
    RegId reg = operand_register(&at->operands[position], at->chosen[position]);
    if ((at->operands[position].flags & OPERAND_PHYSICAL) && reg == at->operands[position].reg)
        return operand;
    return arena_printf(check->scratch, "%s in $%s", operand, check_register(check, reg)->name);
}

static void report(Check *check, ViolationKind kind, const Occurrence *at, uint32_t position,
                   const char *fault, const char *subject)
{
    Site site = at->site;
    site.operand = at->instruction->first_operand + position;
    check_report(check, kind, site, "%s: %s %s%s",
                 site.edit == NONE ? describe_instruction(check, at->index)
                                   : describe_edit(check, site.edit),
                 describe_choice(check, at, position), fault, subject);
}

static bool has_reserved_lane(const Check *check, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (lane_set_has(&check->function->reserved, reg->lanes[k]))
            return true;
    return false;
}

static bool has_shape(const Register *reg, const Shape *shape)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (reg->lanes[k] - reg->lanes[0] != shape->offsets[k])
            return false;
    return true;
}

/* Whether the register starts where no member could, however far the class were extended. */
static bool is_misaligned(const Check *check, const RegisterClass *cls, const Register *reg)
{
    uint32_t origin = check->target->files[cls->file].first_lane;
    uint32_t bits_in_use = 0;
    for (uint32_t m = 0; m < cls->member_count; m++)
        bits_in_use |= check_register(check, cls->members[m])->lanes[0] - origin;
    uint32_t alignment = 1;
    while (alignment < cls->lane_count && !(bits_in_use & alignment))
        alignment *= 2;
    return (reg->lanes[0] - origin) % alignment != 0;
}

static void report_outside_class(Check *check, const Occurrence *at, uint32_t position)
{
    const RegisterClass *cls = &check->target->classes[at->operands[position].cls];
    const Register *reg = register_at(check, at, position);
    bool comparable = reg->file == cls->file && reg->lane_count == cls->lane_count;
    bool shaped = false;
    for (uint32_t s = 0; comparable && s < cls->shape_count; s++)
        shaped |= has_shape(reg, &cls->shapes[s]);
    if (comparable && !shaped)
        report(check, VIOLATION_NON_CONSECUTIVE, at, position,
               cls->shapes[0].consecutive ? "does not have the consecutive lanes of class "
                                          : "does not have the stride of class ",
               cls->name);
    else if (comparable && is_misaligned(check, cls, reg))
        report(check, VIOLATION_ALIGNMENT, at, position, "is not aligned for class ", cls->name);
    else
        report(check, VIOLATION_CLASS, at, position, "is not in class ", cls->name);
}

static void check_operand(Rules *rules, const Occurrence *at, uint32_t position)
{
    Check *check = rules->check;
    const Operand *operand = &at->operands[position];
    const Register *reg = register_at(check, at, position);
    rules->lanes_match &= reg->lane_count == operand->lane_count;
    if (operand->flags & OPERAND_PHYSICAL) {
        const Register *fixed = check_register(check, (RegId)operand->reg);
        if (!registers_coincide(reg, fixed) || reg->width != fixed->width)
            report(check, VIOLATION_FIXED_REGISTER, at, position, "is fixed in $", fixed->name);
    } else if (has_reserved_lane(check, reg)) {
        report(check, VIOLATION_RESERVED_REGISTER, at, position, "takes a reserved register", "");
    } else if (!class_has_register(check->target, operand->cls, at->chosen[position])) {
        report_outside_class(check, at, position);
    }
    if (operand->tied != NOT_TIED && (operand->flags & OPERAND_DEF) &&
        !registers_coincide(reg, register_at(check, at, operand->tied)))
        report(check, VIOLATION_TIE, at, position, "is tied to ",
               describe_choice(check, at, operand->tied));
}

static bool are_both_physical(const Operand *a, const Operand *b)
{
    return a->flags & b->flags & OPERAND_PHYSICAL;
}

/* An instruction may name one lane of a variable in two definitions, as LLVM's implicit ones do. */
static bool is_one_variable(const Operand *a, uint32_t a_lane, const Operand *b, uint32_t b_lane)
{
    if ((a->flags | b->flags) & OPERAND_PHYSICAL)
        return are_both_physical(a, b);
    return a->reg == b->reg && a->first_lane + a_lane == b->first_lane + b_lane;
}

static void check_definition_is_apart(Rules *rules, const Occurrence *at, uint32_t position)
{
    const Operand *operand = &at->operands[position];
    const Register *reg = register_at(rules->check, at, position);
    uint32_t reported = NONE;
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        struct Definer *definer = &rules->definers[reg->lanes[k]];
        if (definer->occurrence == rules->occurrence_count) {
            const Operand *other = &at->operands[definer->position];
            bool early = (operand->flags | other->flags) & OPERAND_EARLY_CLOBBER;
            if (definer->position != reported &&
                !is_one_variable(operand, k, other, definer->lane)) {
                reported = definer->position;
                report(rules->check, early ? VIOLATION_EARLY_CLOBBER : VIOLATION_WRONG_VALUE, at,
                       position, "overlaps the definition of ",
                       describe_choice(rules->check, at, reported));
            }
            if (other->flags & OPERAND_EARLY_CLOBBER)
                continue;
        }
        *definer = (struct Definer){rules->occurrence_count, (uint16_t)position, (uint16_t)k};
    }
}

static void check_use_is_apart(Rules *rules, const Occurrence *at, uint32_t position)
{
    const Register *reg = register_at(rules->check, at, position);
    uint32_t reported = NONE;
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        const struct Definer *definer = &rules->definers[reg->lanes[k]];
        if (definer->occurrence != rules->occurrence_count || definer->position == reported)
            continue;
        const Operand *definition = &at->operands[definer->position];
        if ((definition->flags & OPERAND_EARLY_CLOBBER) && definition->tied != position &&
            !are_both_physical(definition, &at->operands[position])) {
            reported = definer->position;
            report(rules->check, VIOLATION_EARLY_CLOBBER, at, reported,
                   "is early-clobber, but overlaps the use of ",
                   describe_choice(rules->check, at, position));
        }
    }
}

static bool is_in_slot(const Check *check, const Occurrence *at, uint32_t position)
{
    return at->site.edit == NONE && is_in_memory(check, at->instruction->first_operand + position);
}

static void check_slot_is_apart(Check *check, const Occurrence *at, uint32_t position)
{
    const uint32_t *slots = check->allocation->slots + at->instruction->first_operand;
    const Operand *operand = &at->operands[position];
    bool early = operand->flags & OPERAND_EARLY_CLOBBER;
    for (uint32_t o = 0; operand->flags & OPERAND_DEF && o < at->instruction->operand_count; o++) {
        bool clashes =
            at->operands[o].flags & OPERAND_DEF ? o < position : early && o != operand->tied;
        if (clashes && slots[o] == slots[position])
            check_report(check, early ? VIOLATION_EARLY_CLOBBER : VIOLATION_WRONG_VALUE,
                         (Site){at->index, NONE, at->instruction->first_operand + position},
                         "%s: %s shares slot %u with %s", describe_instruction(check, at->index),
                         describe_operand(check, at->instruction->first_operand + position),
                         slots[o], describe_operand(check, at->instruction->first_operand + o));
    }
}

static void check_occurrence(Rules *rules, uint32_t index, const RegId *chosen, Site site)
{
    const Function *function = site.edit == NONE ? rules->check->function : rules->check->written;
    const Instruction *instruction = &function->instructions.items[index];
    Occurrence at = {index, instruction, instruction_operands(function, instruction), chosen, site};
    rules->occurrence_count++;
    uint32_t flags = 0;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        if (is_in_slot(rules->check, &at, o)) {
            check_slot_is_apart(rules->check, &at, o);
            continue;
        }
        check_operand(rules, &at, o);
        if (at.operands[o].flags & OPERAND_DEF)
            check_definition_is_apart(rules, &at, o);
        flags |= at.operands[o].flags;
    }
    for (uint32_t o = 0; (flags & OPERAND_EARLY_CLOBBER) && o < instruction->operand_count; o++)
        if (!(at.operands[o].flags & OPERAND_DEF) && !is_in_slot(rules->check, &at, o))
            check_use_is_apart(rules, &at, o);
}

static void check_edit(Rules *rules, uint32_t index)
{
    Check *check = rules->check;
    const Edit *edit = &check->allocation->edits.items[index];
    const Register *reg = check_register(check, edit_register(edit));
    Site site = {edit->place, index, NONE};
    if (files_forbidden_at(check->function, edit->place) >> reg->file & 1)
        check_report(check, VIOLATION_FORBIDDEN_EDIT, site,
                     "%s is where no edit of the file %s may go", describe_edit(check, index),
                     check->target->files[reg->file].name);
    if (edit->kind == EDIT_REMAT)
        check_occurrence(rules, edit->instruction,
                         check->allocation->remat_registers.items + edit->first_register, site);
    else if (has_reserved_lane(check, reg) ||
             (edit->kind == EDIT_MOVE &&
              has_reserved_lane(check, check_register(check, edit->from))))
        check_report(check, VIOLATION_RESERVED_REGISTER, site, "%s touches a reserved register",
                     describe_edit(check, index));
}

bool rules_check_constraints(Check *check)
{
    const Allocation *allocation = check->allocation;
    Rules rules = {
        .check = check,
        .definers = arena_zeros(check->scratch, struct Definer, check->target->lane_count),
        .lanes_match = true,
    };
    for (uint32_t i = 0; i < check->function->instructions.count && !check_is_full(check); i++) {
        const Instruction *instruction = &check->function->instructions.items[i];
        if (instruction->kind == INSTRUCTION_ORDINARY && !allocation->erased[i])
            check_occurrence(&rules, i, allocation->registers + instruction->first_operand,
                             (Site){i, NONE, NONE});
    }
    for (uint32_t e = 0; e < allocation->edits.count && !check_is_full(check); e++)
        check_edit(&rules, e);
    return rules.lanes_match && !check_is_full(check);
}
