#include "gen/draft.h"

void draft_start(Draft *draft, const char *opcode, uint32_t fixed_percent)
{
    draft->opcode = opcode;
    draft->flags = 0;
    draft->fixed_percent = fixed_percent;
    draft->clobber = NULL;
    draft->count = 0;
}

static void constrain(Generator *generator, Operand *operand, uint32_t variable)
{
    if (generator->variables[variable].primed)
        operand->flags |= OPERAND_PRIMED;
    else if (roll(generator, KNOB_CLASSES))
        operand->cls = class_like(generator, operand->cls);
}

static bool add(Generator *generator, Draft *draft, Operand operand, uint32_t variable, RegId reg)
{
    if (reg == NO_REG)
        return false;
    bool fixed = random_chance(&generator->random, draft->fixed_percent);
    draft->operands[draft->count++] = (DraftOperand){operand, variable, reg, fixed};
    return true;
}

bool draft_use(Generator *generator, Draft *draft, uint32_t variable)
{
    Operand use = operand_reading(generator, variable);
    constrain(generator, &use, variable);
    if (roll(generator, KNOB_UNDEFINED) && pick(generator, 2))
        use.flags |= OPERAND_UNDEF;
    return add(generator, draft, use, variable, witness_use(&generator->witness, &use));
}

static bool is_being_defined(const Draft *draft, uint32_t variable)
{
    for (uint32_t o = 0; o < draft->count; o++)
        if ((draft->operands[o].operand.flags & OPERAND_DEF) &&
            draft->operands[o].variable == variable)
            return true;
    return false;
}

bool draft_define_tied(Generator *generator, Draft *draft, uint32_t position, bool primed)
{
    DraftOperand *use = &draft->operands[position];
    uint32_t variable = use->variable;
    Operand definition = use->operand;
    definition.flags = OPERAND_DEF;
    if (primed != generator->variables[variable].primed || !roll(generator, KNOB_COALESCED)) {
        variable = variable_like(generator, use->operand.cls, primed);
        if (variable == NONE)
            return false;
        definition = operand_writing(generator, variable, true);
        if (!class_has_register(generator->target, definition.cls, use->reg))
            definition.cls = use->operand.cls;
    }
    const RegisterClass *classes = generator->target->classes;
    if (is_being_defined(draft, variable) ||
        classes[definition.cls].width > classes[generator->variables[variable].cls].width ||
        !witness_define_in(&generator->witness, use->reg))
        return false;
    /* No other use shares lanes that could be defined, so a tied definition may be early. */
    definition.flags |= (primed ? OPERAND_PRIMED : 0) |
                        (roll(generator, KNOB_EARLY_CLOBBERS) ? OPERAND_EARLY_CLOBBER : 0);
    definition.tied = (uint16_t)position;
    use->operand.tied = (uint16_t)draft->count;
    draft->operands[draft->count++] = (DraftOperand){definition, variable, use->reg, use->fixed};
    return true;
}

bool draft_define(Generator *generator, Draft *draft, uint32_t variable, bool whole)
{
    if (is_being_defined(draft, variable))
        return false;
    Operand definition = operand_writing(generator, variable, whole);
    constrain(generator, &definition, variable);
    bool early = draft->count && roll(generator, KNOB_EARLY_CLOBBERS);
    definition.flags |= early ? OPERAND_EARLY_CLOBBER : 0;
    return add(generator, draft, definition, variable,
               witness_define(&generator->witness, definition.cls, early));
}

static Operand physical_operand(const DraftOperand *drafted, uint8_t flags)
{
    return (Operand){.reg = drafted->reg,
                     .cls = NO_CLASS,
                     .tied = NOT_TIED,
                     .lane_count = drafted->operand.lane_count,
                     .flags = flags | OPERAND_PHYSICAL};
}

static void append_fixing_copy(Generator *generator, const DraftOperand *drafted)
{
    Operand variable = drafted->operand;
    variable.tied = NOT_TIED;
    variable.flags &= OPERAND_DEF | OPERAND_UNDEF;
    bool defines = variable.flags & OPERAND_DEF;
    Operand physical = physical_operand(drafted, defines ? 0 : OPERAND_DEF);
    Operand operands[] = {defines ? variable : physical, defines ? physical : variable};
    append_instruction(generator, "COPY", INSTRUCTION_RENAME, operands, 2);
}

static bool is_definition(const DraftOperand *drafted)
{
    return drafted->operand.flags & OPERAND_DEF;
}

void draft_emit(Generator *generator, const Draft *draft)
{
    Operand operands[MOST_DRAFT_OPERANDS];
    uint32_t last = draft->count - 1;
    /* Reversed, the definitions come first. */
    for (uint32_t o = 0; o < draft->count; o++) {
        const DraftOperand *drafted = &draft->operands[o];
        Operand operand = drafted->operand;
        if (drafted->fixed && !is_definition(drafted))
            append_fixing_copy(generator, drafted);
        if (drafted->fixed)
            operand = physical_operand(drafted, operand.flags & (uint8_t)~OPERAND_UNDEF);
        if (drafted->operand.tied != NOT_TIED)
            operand.tied = (uint16_t)(last - drafted->operand.tied);
        operands[last - o] = operand;
    }
    Instruction *instruction =
        append_instruction(generator, draft->opcode, INSTRUCTION_ORDINARY, operands, draft->count);
    instruction->flags = draft->flags;
    if (draft->clobber)
        instruction->clobber = (uint16_t)(draft->clobber - generator->function->clobbers.items);
    if (draft->flags & INSTRUCTION_LIVE_INS) {
        instruction->no_edit_before = ALL_FILES;
        generator->closed = 0;
    } else {
        generator->closed = random_forbidden_files(generator);
    }
    for (uint32_t o = 0; o < draft->count; o++) {
        const DraftOperand *drafted = &draft->operands[o];
        if (!is_definition(drafted))
            continue;
        generator->current[drafted->variable] = drafted->operand.reg;
        witness_pin(&generator->witness, &drafted->operand, drafted->reg);
        if (drafted->fixed)
            append_fixing_copy(generator, drafted);
    }
}
