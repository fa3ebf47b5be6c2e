#include "constraints/check/owners.h"

/* Nodes are this one, the virtual registers, and the operands that define physical registers. */
enum {
    UNKNOWN_FAMILY = 0, /* of a physical register that flows in from another block */
    FIRST_VIRTUAL
};

static uint32_t family_of(const Owners *owners, uint32_t node)
{
    while (owners->parents[node] != node)
        node = owners->parents[node] = owners->parents[owners->parents[node]];
    return node;
}

static void join(Owners *owners, uint32_t a, uint32_t b)
{
    owners->parents[family_of(owners, a)] = family_of(owners, b);
}

/* `definers` has, by lane, the last operand that defined it; the block's start at `first`. */
static void find_node(Owners *owners, uint32_t index, uint32_t *definers, uint32_t first)
{
    const Function *function = owners->check->function;
    const Operand *operand = &function->operands.items[index];
    if (!(operand->flags & OPERAND_PHYSICAL)) {
        owners->of_operand[index] = FIRST_VIRTUAL + operand->reg;
        return;
    }
    uint32_t node = owners->of_operand[index] = FIRST_VIRTUAL + function->virtuals.count + index;
    const Register *reg = check_register(owners->check, (RegId)operand->reg);
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        uint32_t *definer = &definers[reg->lanes[k]];
        if (operand->flags & OPERAND_DEF)
            *definer = index;
        else
            join(owners, node,
                 *definer != NONE && *definer >= first ? owners->of_operand[*definer]
                                                       : UNKNOWN_FAMILY);
    }
}

static void join_operands(Owners *owners, const Instruction *instruction, uint32_t *definers,
                          uint32_t first)
{
    const Operand *operands = instruction_operands(owners->check->function, instruction);
    const uint32_t *nodes = owners->of_operand + instruction->first_operand;
    for (uint32_t defines = 0; defines <= OPERAND_DEF; defines++)
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if ((operands[o].flags & OPERAND_DEF) == defines)
                find_node(owners, instruction->first_operand + o, definers, first);
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        if (instruction->kind != INSTRUCTION_ORDINARY)
            join(owners, nodes[o], nodes[0]);
        else if (operands[o].tied != NOT_TIED)
            join(owners, nodes[o], nodes[operands[o].tied]);
    }
}

Owners owners_start(Check *check, const Cells *cells)
{
    const Function *function = check->function;
    uint32_t node_count = FIRST_VIRTUAL + function->virtuals.count + function->operands.count;
    Owners owners = {check, arena_array(check->scratch, uint32_t, node_count),
                     arena_array(check->scratch, uint32_t, function->operands.count),
                     arena_nones(check->scratch, uint32_t, cells->first_variable)};
    for (uint32_t node = 0; node < node_count; node++)
        owners.parents[node] = node;
    uint32_t *definers = arena_nones(check->scratch, uint32_t, check->target->lane_count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            const Instruction *code = function->instructions.items + block->first_instruction;
            join_operands(&owners, &code[n], definers, code->first_operand);
        }
    }
    return owners;
}

void owners_note(Owners *owners, CellId slot, uint32_t instruction, uint32_t operand)
{
    uint32_t family = family_of(owners, owners->of_operand[operand]);
    if (family == family_of(owners, UNKNOWN_FAMILY))
        return;
    uint32_t earlier = owners->readers[slot];
    owners->readers[slot] = operand;
    if (earlier != NONE && family != family_of(owners, owners->of_operand[earlier]))
        check_report(
            owners->check, VIOLATION_WRONG_VALUE, (Site){instruction, NONE, operand},
            "%s reads %s by way of a slot that also holds %s, in a function that returns twice",
            describe_instruction(owners->check, instruction),
            describe_operand(owners->check, operand), describe_operand(owners->check, earlier));
}
