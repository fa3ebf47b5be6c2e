/* Gives lanes to a step's results, and registers to the uses that can wait for that. */
#include "alloc/linear_scan/scan.h"
#include "constraints/edit.h"

static void define(Scan *scan, uint32_t index, RegId reg)
{
    scan->registers[index] = reg;
    if (reg == NO_REG) {
        scan->needs_legalizing = true;
        return;
    }
    const Register *lanes = &scan->function->target->registers[reg];
    const ValueId *values = operand_values(scan->liveness, index);
    for (uint32_t n = 0; n < lanes->lane_count; n += scan->values[values[n]].lanes) {
        uint32_t lane = lanes->lanes[n] - scan->first_lane;
        if (!mask_has_run(scan->vacant, lane, scan->values[values[n]].lanes))
            scan_vacate(scan, lane, scan->values[values[n]].lanes, write_point(scan->step));
        scan_define_value(scan, values[n], lane);
    }
}

/* Results that have no choice go first. Returns whether any other is left. */
static bool define_bound_results(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    bool any_left = false;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *result = &operands[n];
        if (!(result->flags & OPERAND_DEF) || !operand_is_scanned(scan, index))
            continue;
        RegId source = result->tied == NOT_TIED
                           ? NO_REG
                           : scan->registers[instruction->first_operand + result->tied];
        if (source != NO_REG)
            define(scan, index, register_like(scan, result, source));
        else if (result->flags & OPERAND_PHYSICAL)
            define(scan, index, (RegId)result->reg);
        else
            any_left = true;
    }
    return any_left;
}

static void define_free_results(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (!(operands[n].flags & OPERAND_DEF) || scan->registers[index] != NO_REG ||
            operands[n].flags & OPERAND_PHYSICAL || !operand_is_scanned(scan, index))
            continue;
        if (operands[n].flags & OPERAND_EARLY_CLOBBER)
            scan_lock_uses(scan, instruction);
        RegId reg = scan_choose_for_result(scan, index);
        if (operands[n].flags & OPERAND_EARLY_CLOBBER)
            scan_unlock(scan);
        define(scan, index, reg);
    }
}

void scan_define_results(Scan *scan, const Instruction *instruction)
{
    if (define_bound_results(scan, instruction))
        define_free_results(scan, instruction);
}

/* Whether a use in `reg` is apart from the early-clobber results that it is not tied to. */
static bool is_clear_of_early_results(const Scan *scan, const Instruction *instruction,
                                      const Operand *use, RegId reg)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    const Register *registers = scan->function->target->registers;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        RegId result = scan->registers[instruction->first_operand + n];
        if (operands[n].flags & OPERAND_EARLY_CLOBBER && n != use->tied && result != NO_REG &&
            registers_overlap(&registers[result], &registers[reg]))
            return false;
    }
    return true;
}

static RegId register_for_undefined_use(Scan *scan, const Instruction *instruction,
                                        const Operand *use, bool beside_early_clobber)
{
    if (use->tied != NOT_TIED) {
        RegId result = scan->registers[instruction->first_operand + use->tied];
        return result == NO_REG ? NO_REG : register_like(scan, use, result);
    }
    const Shape *shape = scan->function->target->classes[use->cls].shapes;
    FOR_EACH_PREFERRED (base, &scan->order, view_shape_mask(scan->view, use->cls, 0))
        if (!beside_early_clobber ||
            is_clear_of_early_results(scan, instruction, use, shape->at_base[base]))
            return shape->at_base[base];
    return NO_REG;
}

void scan_finish_uses(Scan *scan, const Instruction *instruction, bool beside_early_clobber)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        RegId *reg = &scan->registers[instruction->first_operand + n];
        if ((*reg != NO_REG && !beside_early_clobber) || operands[n].flags & OPERAND_DEF ||
            !operand_is_scanned(scan, instruction->first_operand + n))
            continue;
        if (*reg == NO_REG)
            *reg =
                register_for_undefined_use(scan, instruction, &operands[n], beside_early_clobber);
        scan->needs_legalizing |=
            *reg == NO_REG || (beside_early_clobber &&
                               !is_clear_of_early_results(scan, instruction, &operands[n], *reg));
    }
}
