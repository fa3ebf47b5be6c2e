/* Each form is the written one after a change or two. Nothing makes sure that the registers allow
 * it, as nothing does in real code: an allocator must do without those that they do not. */
#include "gen/draft.h"

enum {
    MOST_OTHER_FORMS = 3
};

typedef struct {
    Generator *generator;
    Operand operands[MOST_DRAFT_OPERANDS];
    uint32_t count;
    Form form;
} Variant;

static bool is_definition(const Operand *operand)
{
    return operand->flags & OPERAND_DEF;
}

static FileId file_of(const Variant *variant, const Operand *operand)
{
    const Target *target = variant->generator->target;
    return operand->flags & OPERAND_PHYSICAL ? target->registers[operand->reg].file
                                             : target->classes[operand->cls].file;
}

static void untie(Variant *variant, Operand *operand)
{
    if (operand->tied != NOT_TIED)
        variant->operands[operand->tied].tied = NOT_TIED;
    operand->tied = NOT_TIED;
}

/* Ties the first operand, if it is a result, to a use that has no tie. */
static bool tie_elsewhere(Variant *variant)
{
    Operand *result = &variant->operands[0];
    uint32_t start = pick(variant->generator, variant->count);
    for (uint32_t n = 0; is_definition(result) && n < variant->count; n++) {
        uint32_t position = (start + n) % variant->count;
        Operand *use = &variant->operands[position];
        if (is_definition(use) || use->tied != NOT_TIED || use->lane_count != result->lane_count ||
            file_of(variant, use) != file_of(variant, result) ||
            (use->flags ^ result->flags) & OPERAND_PRIMED)
            continue;
        variant->form.opcode = result->tied == NOT_TIED ? "TWO_ADDRESS" : "COMMUTED";
        untie(variant, result);
        result->tied = (uint16_t)position;
        use->tied = 0;
        return true;
    }
    return false;
}

/* For nothing as v_fma does, for bytes as lea does, or for a move as movprfx does. */
static bool drop_tie(Variant *variant)
{
    Operand *result = &variant->operands[0];
    if (!is_definition(result) || result->tied == NOT_TIED)
        return false;
    untie(variant, result);
    result->flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
    result->flags |= pick(variant->generator, 2) ? OPERAND_EARLY_CLOBBER : 0;
    variant->form.opcode = "UNTIED";
    variant->form.moves = (int16_t)(pick(variant->generator, 3) == 0);
    variant->form.bytes = (int16_t)(2 * pick(variant->generator, 3));
    return true;
}

static bool is_plain_virtual(const Operand *operand)
{
    return !(operand->flags & (OPERAND_PHYSICAL | OPERAND_PRIMED));
}

static bool change_classes(Variant *variant)
{
    bool changed = false;
    for (Operand *at = variant->operands; at < variant->operands + variant->count; at++) {
        if (!is_plain_virtual(at) || pick(variant->generator, 2))
            continue;
        ClassId cls = class_like(variant->generator, at->cls);
        changed |= cls != at->cls;
        if (at->tied != NOT_TIED && variant->operands[at->tied].cls == at->cls)
            variant->operands[at->tied].cls = cls;
        at->cls = cls;
    }
    variant->form.opcode = "OTHER_CLASS";
    return changed;
}

static bool shorten(Variant *variant)
{
    if (!(pick(variant->generator, 2) ? tie_elsewhere(variant) : change_classes(variant)))
        return false;
    variant->form.opcode = "SHORT";
    variant->form.moves = (int16_t)-(pick(variant->generator, 8) == 0);
    variant->form.bytes = -2;
    return true;
}

/* Both ends of a tie, or neither. */
static bool allow_memory(Generator *generator, Operand *operands, uint32_t count)
{
    bool changed = false;
    for (Operand *at = operands; at < operands + count; at++) {
        Operand *other = at->tied == NOT_TIED ? at : &operands[at->tied];
        if (other < at || !is_plain_virtual(at) || !is_plain_virtual(other) ||
            !roll(generator, KNOB_MEMORY))
            continue;
        at->flags |= OPERAND_MEMORY;
        other->flags |= OPERAND_MEMORY;
        changed = true;
    }
    return changed;
}

static bool vary(Variant *variant)
{
    static bool (*const CHANGES[])(Variant *) = {tie_elsewhere, drop_tie, change_classes, shorten};
    bool changed = false;
    for (uint32_t n = 1 + pick(variant->generator, 2); n > 0; n--)
        changed |= CHANGES[pick(variant->generator, sizeof CHANGES / sizeof *CHANGES)](variant);
    if (!changed)
        variant->form.opcode = "FOLDED";
    return allow_memory(variant->generator, variant->operands, variant->count) || changed;
}

static void add_form(Generator *generator, Instruction *instruction, Variant *variant)
{
    Function *function = generator->function;
    variant->form.first_constraint = function->constraints.count;
    for (uint32_t n = 0; n < variant->count; n++) {
        const Operand *operand = &variant->operands[n];
        bool keeps_class = operand->cls == instruction_operands(function, instruction)[n].cls;
        vec_push(generator->arena, &function->constraints,
                 {keeps_class ? NO_CLASS : operand->cls, operand->tied,
                  operand->flags & OPERAND_CONSTRAINTS});
    }
    vec_push(generator->arena, &function->forms, variant->form);
    instruction->form_count++;
}

static void generate_forms_of(Generator *generator, Instruction *instruction)
{
    Operand *written = generator->function->operands.items + instruction->first_operand;
    Variant witnessed = {generator, .count = instruction->operand_count, .form.opcode = "NEEDED"};
    memcpy(witnessed.operands, written, witnessed.count * sizeof *written);
    instruction->first_form = generator->function->forms.count;
    for (uint32_t n = 1 + pick(generator, MOST_OTHER_FORMS); n > 0; n--) {
        Variant variant = witnessed;
        if (!vary(&variant))
            continue;
        bool is_written = !instruction->form_count && roll(generator, KNOB_NEEDED_FORMS);
        if (is_written)
            memcpy(written, variant.operands, variant.count * sizeof *written);
        add_form(generator, instruction, is_written ? &witnessed : &variant);
    }
}

void generate_forms(Generator *generator)
{
    Function *function = generator->function;
    function->for_size = roll(generator, KNOB_FOR_SIZE);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        Instruction *instruction = &function->instructions.items[i];
        Operand *operands = function->operands.items + instruction->first_operand;
        if (instruction->kind != INSTRUCTION_ORDINARY || !instruction->operand_count ||
            instruction->flags & (uint16_t)~INSTRUCTION_NEEDS_FRAME ||
            operands[0].flags & OPERAND_MEMORY ||
            i - generator->first_impossible < generator->impossible_count)
            continue;
        if (roll(generator, KNOB_FORMS))
            generate_forms_of(generator, instruction);
        allow_memory(generator, operands, instruction->operand_count);
    }
}
