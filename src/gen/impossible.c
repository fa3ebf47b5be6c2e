#include "gen/generator.h"

static Operand define_new(Generator *generator, ClassId cls)
{
    Operand definition = whole_operand(generator, add_virtual(generator, cls), OPERAND_DEF);
    append_instruction(generator, "LOAD", INSTRUCTION_ORDINARY, &definition, 1);
    return whole_operand(generator, definition.reg, 0);
}

/* One operand more than the class has members, all of which must differ. */
static void demand_too_many(Generator *generator, ClassId cls, bool by_early_clobber)
{
    uint32_t count = generator->target->classes[cls].member_count + 1U;
    Operand *operands = arena_array(generator->scratch, Operand, count);
    for (uint32_t o = by_early_clobber; o < count; o++)
        operands[o] = define_new(generator, cls);
    if (by_early_clobber)
        operands[0] = whole_operand(generator, add_virtual(generator, cls),
                                    OPERAND_DEF | OPERAND_EARLY_CLOBBER);
    append_instruction(generator, "IMPOSSIBLE", INSTRUCTION_ORDINARY, operands, count);
}

/* A value must outlive a call that keeps nothing, and cannot be saved. */
static void demand_survival(Generator *generator, ClassId cls)
{
    Function *function = generator->function;
    uint8_t *keeps = arena_zeros(generator->arena, uint8_t, generator->target->lane_count);
    vec_push(generator->arena, &function->clobbers, (Clobber){"nothing", keeps});
    Operand use = define_new(generator, cls);
    Instruction *call = append_instruction(generator, "IMPOSSIBLE", INSTRUCTION_ORDINARY, NULL, 0);
    call->clobber = (uint16_t)(function->clobbers.count - 1);
    call->no_edit_before = ALL_FILES;
    append_instruction(generator, "STORE", INSTRUCTION_ORDINARY, &use, 1);
}

void generate_impossible(Generator *generator)
{
    ClassId cls = generator->variables[pick(generator, generator->variable_count)].cls;
    generator->closed = 0;
    generator->first_impossible = generator->function->instructions.count;
    uint32_t way = pick(generator, 3);
    if (way == 0)
        demand_survival(generator, cls);
    else
        demand_too_many(generator, cls, way == 1);
    generator->impossible_count =
        generator->function->instructions.count - generator->first_impossible;
}
