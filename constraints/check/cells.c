#include "constraints/check/cells.h"

const Accumulator *cells_accumulator_on(const Cells *cells, const Register *reg)
{
    for (uint32_t a = 0; a < cells->accumulators.count; a++)
        if (registers_coincide(cells->accumulators.items[a].reg, reg))
            return &cells->accumulators.items[a];
    return NULL;
}

uint8_t cells_kept_width(const Cells *cells, const Clobber *clobber, CellId cell)
{
    const Accumulator *accumulator = cells->accumulators.items;
    if (!accumulator || cell < accumulator->first)
        return clobber->keeps[cell];
    while (cell >= accumulator->first + accumulator->reg->lane_count)
        accumulator++;
    uint8_t kept = KEEPS_ALL;
    for (uint32_t k = 0; k < accumulator->reg->lane_count; k++)
        if (clobber->keeps[accumulator->reg->lanes[k]] < kept)
            kept = clobber->keeps[accumulator->reg->lanes[k]];
    return kept;
}

static void add_accumulator(Cells *cells, const Check *check, RegId id)
{
    const Register *reg = check_register(check, id);
    if (cells_accumulator_on(cells, reg))
        return;
    vec_push(check->scratch, &cells->accumulators, (Accumulator){reg, cells->count});
    cells->count += reg->lane_count;
    for (uint32_t k = 0; k < reg->lane_count; k++)
        lane_set_add(&cells->beneath_accumulators, reg->lanes[k]);
}

static void add_primed_operands(Cells *cells, const Check *check, const Instruction *instruction,
                                const RegId *chosen)
{
    const Operand *operands = instruction_operands(check->function, instruction);
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (operands[o].flags & OPERAND_PRIMED)
            add_accumulator(cells, check, operand_register(&operands[o], chosen[o]));
}

static void number_accumulators(Cells *cells, const Check *check)
{
    const Allocation *allocation = check->allocation;
    const Instruction *instructions = check->function->instructions.items;
    for (uint32_t i = 0; i < check->function->instructions.count; i++)
        if (instructions[i].kind == INSTRUCTION_ORDINARY && !allocation->erased[i])
            add_primed_operands(cells, check, &instructions[i],
                                allocation->registers + instructions[i].first_operand);
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Edit *edit = &allocation->edits.items[e];
        if (edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME)
            add_accumulator(cells, check, edit->to);
        else if (edit->kind == EDIT_REMAT)
            add_primed_operands(cells, check, &instructions[edit->instruction],
                                allocation->remat_registers.items + edit->first_register);
    }
}

static CellId number_slot(Cells *cells, const Check *check, HashTable *firsts, uint32_t slot,
                          uint32_t lane_count)
{
    uint64_t *first = hash_table_at(firsts, slot, 0, check->scratch);
    if (!*first) {
        *first = cells->count;
        cells->count += lane_count;
    }
    return (CellId)*first;
}

/* Slot numbers come from the allocation, and may be sparse and huge. */
static void number_slots(Cells *cells, const Check *check)
{
    HashTable firsts = {0};
    cells->first_slot = cells->count;
    cells->slot_of_edit = arena_array(check->scratch, CellId, check->allocation->edits.count);
    for (uint32_t e = 0; e < check->allocation->edits.count; e++) {
        const Edit *edit = &check->allocation->edits.items[e];
        if (edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD)
            cells->slot_of_edit[e] =
                number_slot(cells, check, &firsts, edit->slot,
                            check_register(check, edit_register(edit))->lane_count);
    }
    if (!check->allocation->slots)
        return;
    cells->slot_of_operand = arena_array(check->scratch, CellId, check->function->operands.count);
    for (uint32_t o = 0; o < check->function->operands.count; o++)
        if (is_in_memory(check, o))
            cells->slot_of_operand[o] =
                number_slot(cells, check, &firsts, check->allocation->slots[o],
                            check->function->operands.items[o].lane_count);
}

static void number_variables(Cells *cells, const Check *check)
{
    const Function *function = check->function;
    cells->first_variable = cells->count;
    cells->count += check->target->lane_count;
    cells->of_virtual = arena_array(check->scratch, CellId, function->virtuals.count + 1);
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        cells->of_virtual[v] = cells->count;
        cells->count += check->target->classes[function->virtuals.items[v].cls].lane_count;
    }
    cells->of_virtual[function->virtuals.count] = cells->count;
}

static void number_repeated(Cells *cells, const Check *check)
{
    cells->has_run = arena_nones(check->scratch, CellId, check->function->instructions.count);
    for (uint32_t e = 0; e < check->allocation->edits.count; e++) {
        const Edit *edit = &check->allocation->edits.items[e];
        if (edit->kind == EDIT_REMAT && cells->has_run[edit->instruction] == NONE)
            cells->has_run[edit->instruction] = cells->count++;
    }
}

Cells cells_number(const Check *check)
{
    Cells cells = {.count = check->target->lane_count};
    number_accumulators(&cells, check);
    number_slots(&cells, check);
    number_variables(&cells, check);
    number_repeated(&cells, check);
    return cells;
}
