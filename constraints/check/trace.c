#include "constraints/check/trace.h"

#include "constraints/check/machine.h"

typedef struct {
    Trace *trace;
    const Check *check;
    Machine machine;
    uint32_t *first_edit; /* by place, and one more */
    uint32_t block;
} Tracer;

static CellId variable_of(const Tracer *tracer, const Operand *operand, uint32_t lane)
{
    return cells_variable(&tracer->trace->cells, tracer->check->target, operand, lane);
}

/* Whether a use reads anything that is followed: reserved registers are not. */
static bool matters(const Tracer *tracer, const Operand *use, uint32_t lane)
{
    if (use->flags & (OPERAND_DEF | OPERAND_UNDEF))
        return false;
    return !(use->flags & OPERAND_PHYSICAL) ||
           !lane_set_has(&tracer->check->function->reserved,
                         check_register(tracer->check, (RegId)use->reg)->lanes[lane]);
}

static Content value_of(const Tracer *tracer, const Operand *use, uint32_t lane)
{
    if (!matters(tracer, use, lane))
        return content_whole(tracer->trace->undefined);
    return machine_get(&tracer->machine, variable_of(tracer, use, lane));
}

static uint8_t width_of(const Tracer *tracer, const Operand *operand)
{
    const Target *target = tracer->check->target;
    return operand->flags & OPERAND_PHYSICAL ? target->registers[operand->reg].width
                                             : target->classes[operand->cls].width;
}

static uint8_t narrower(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

static uint8_t variable_width(const Tracer *tracer, const Operand *operand)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return width_of(tracer, operand);
    ClassId cls = tracer->check->function->virtuals.items[operand->reg].cls;
    return tracer->check->target->classes[cls].width;
}

/* A renaming passes on only the bytes that both its variables have. The rest become undefined. */
static Content renamed(const Tracer *tracer, Content content, const Operand *from,
                       const Operand *to)
{
    content.width =
        narrower(content.width, narrower(variable_width(tracer, from), variable_width(tracer, to)));
    return content;
}

static void forget_other_lanes(Tracer *tracer, const Operand *definition)
{
    uint32_t flags = definition->flags & (OPERAND_DEF | OPERAND_UNDEF | OPERAND_PHYSICAL);
    if (flags != (OPERAND_DEF | OPERAND_UNDEF))
        return;
    const CellId *first = &tracer->trace->cells.of_virtual[definition->reg];
    for (CellId cell = first[0]; cell < first[1]; cell++)
        machine_set(&tracer->machine, cell, content_whole(tracer->trace->undefined));
}

static void assign(Tracer *tracer, const Operand *definition, const Content *contents)
{
    for (uint32_t k = 0; k < definition->lane_count; k++)
        machine_set(&tracer->machine, variable_of(tracer, definition, k), contents[k]);
}

static void run_rename(Tracer *tracer, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(tracer->check->function, instruction);
    Content contents[MAX_REGISTER_LANES];
    for (uint32_t k = 0; k < operands[0].lane_count; k++)
        contents[k] = content_whole(tracer->trace->undefined);
    for (const Operand *use = operands + 1; use < operands + instruction->operand_count; use++)
        for (uint32_t k = 0; k < use->lane_count; k++)
            contents[use->into_lane + k] = renamed(tracer, value_of(tracer, use, k), use, operands);
    forget_other_lanes(tracer, &operands[0]);
    assign(tracer, &operands[0], contents);
}

/* A repeat yields the original's value only once the original has been passed, so that fact is an
 * input like any other. */
static TermId input_of_having_run(Tracer *tracer, uint32_t index, bool is_repeat)
{
    Trace *trace = tracer->trace;
    CellId cell = trace->cells.has_run[index];
    if (cell == NONE)
        return NONE;
    if (!is_repeat)
        machine_set(&tracer->machine, cell, content_whole(trace->has_run));
    TermId fact = machine_get(&tracer->machine, cell).term;
    return terms_shared(&trace->terms, (Term){.kind = TERM_INPUTS, .a = fact, .b = NONE});
}

/* The inputs of a rematerializable instruction: its variables or, for a repeat, its registers. */
static TermId formula_inputs(Tracer *tracer, uint32_t index, const RegId *repeat)
{
    const Instruction *instruction = &tracer->check->function->instructions.items[index];
    const Operand *operands = instruction_operands(tracer->check->function, instruction);
    TermId inputs = input_of_having_run(tracer, index, repeat);
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *use = &operands[o];
        if (use->flags & OPERAND_DEF)
            continue;
        Content held[MAX_REGISTER_LANES];
        if (repeat)
            machine_read(&tracer->machine,
                         check_register(tracer->check, operand_register(use, repeat[o])),
                         use->flags & OPERAND_PRIMED, held);
        for (uint32_t k = 0; k < use->lane_count; k++) {
            if (!matters(tracer, use, k))
                continue;
            Term list = {.kind = TERM_INPUTS, .width = width_of(tracer, use), .b = inputs};
            if (repeat) {
                list.a = content_read(tracer->trace, held[k], list.width);
            } else {
                Content value = value_of(tracer, use, k);
                list.a = value.term;
                list.width = narrower(list.width, value.width);
            }
            inputs = terms_shared(&tracer->trace->terms, list);
        }
    }
    return inputs;
}

/* Fills `contents` with what operand `index` of the function receives. */
static void compute(Tracer *tracer, const Instruction *instruction, uint32_t index, TermId inputs,
                    Content *contents)
{
    Terms *terms = &tracer->trace->terms;
    bool repeatable = instruction->flags & INSTRUCTION_REMAT;
    for (uint32_t k = 0; k < tracer->check->function->operands.items[index].lane_count; k++) {
        Term term = {repeatable ? TERM_FORMULA : TERM_RESULT, (uint8_t)k, 0, 1, index, inputs};
        contents[k] =
            content_whole(repeatable ? terms_shared(terms, term) : terms_fresh(terms, term));
    }
}

static void read_slot(Tracer *tracer, CellId first, uint32_t lane_count, Content *contents)
{
    for (uint32_t k = 0; k < lane_count; k++) {
        contents[k] = machine_get(&tracer->machine, first + k);
        contents[k].slot = tracer->check->function->private_slots ? first + k : 0;
    }
}

static void write_result(Tracer *tracer, uint32_t instruction, uint32_t index,
                         const Content *contents)
{
    const Check *check = tracer->check;
    const Operand *definition = &check->function->operands.items[index];
    if (!is_in_memory(check, index)) {
        RegId reg = operand_register(definition, check->allocation->registers[index]);
        machine_write(&tracer->machine, check_register(check, reg),
                      definition->flags & OPERAND_PRIMED, contents, (Writer){instruction, NONE});
        return;
    }
    for (uint32_t k = 0; k < definition->lane_count; k++)
        machine_set(&tracer->machine, tracer->trace->cells.slot_of_operand[index] + k,
                    content_narrowed(contents[k], width_of(tracer, definition),
                                     check->allocation->edits.count + instruction, false));
}

static void read_use(Tracer *tracer, uint32_t instruction, uint32_t index)
{
    const Check *check = tracer->check;
    const Operand *use = &check->function->operands.items[index];
    RegId reg = operand_register(use, check->allocation->registers[index]);
    Content held[MAX_REGISTER_LANES];
    if (is_in_memory(check, index))
        read_slot(tracer, tracer->trace->cells.slot_of_operand[index], use->lane_count, held);
    else
        machine_read(&tracer->machine, check_register(check, reg), use->flags & OPERAND_PRIMED,
                     held);
    for (uint32_t k = 0; k < use->lane_count; k++) {
        Content want = value_of(tracer, use, k);
        if (want.term == tracer->trace->undefined)
            continue;
        uint32_t width = narrower(width_of(tracer, use), want.width);
        EntryClaim claim = {want.term, content_read(tracer->trace, held[k], width), tracer->block,
                            width, held[k].slot};
        if (claim.have != claim.want || claim.slot)
            vec_push(check->scratch, &tracer->trace->readings,
                     (Reading){claim, instruction, index, k});
    }
}

static void run_ordinary(Tracer *tracer, uint32_t index)
{
    const Check *check = tracer->check;
    const Instruction *instruction = &check->function->instructions.items[index];
    const Operand *operands = check->function->operands.items;
    uint32_t end = instruction->first_operand + instruction->operand_count;
    bool runs = !check->allocation->erased[index];
    for (uint32_t o = instruction->first_operand; runs && o < end; o++)
        if (!(operands[o].flags & OPERAND_DEF))
            read_use(tracer, index, o);
    TermId inputs =
        instruction->flags & INSTRUCTION_REMAT ? formula_inputs(tracer, index, NULL) : NONE;
    if (instruction->clobber != NO_CLOBBER)
        machine_call(&tracer->machine, &check->function->clobbers.items[instruction->clobber],
                     index);
    for (uint32_t o = instruction->first_operand; o < end; o++)
        forget_other_lanes(tracer, &operands[o]);
    for (uint32_t o = instruction->first_operand; o < end; o++) {
        if (!(operands[o].flags & OPERAND_DEF))
            continue;
        Content contents[MAX_REGISTER_LANES];
        compute(tracer, instruction, o, inputs, contents);
        assign(tracer, &operands[o], contents);
        if (runs)
            write_result(tracer, index, o, contents);
    }
}

static void run_remat(Tracer *tracer, const Edit *edit, Writer writer)
{
    const Check *check = tracer->check;
    const Instruction *original = &check->function->instructions.items[edit->instruction];
    const Operand *operands = instruction_operands(check->function, original);
    const RegId *repeat = check->allocation->remat_registers.items + edit->first_register;
    TermId inputs = formula_inputs(tracer, edit->instruction, repeat);
    for (uint32_t o = 0; o < original->operand_count; o++) {
        if (!(operands[o].flags & OPERAND_DEF))
            continue;
        Content contents[MAX_REGISTER_LANES];
        compute(tracer, original, original->first_operand + o, inputs, contents);
        machine_write(&tracer->machine,
                      check_register(check, operand_register(&operands[o], repeat[o])),
                      operands[o].flags & OPERAND_PRIMED, contents, writer);
    }
}

/* Every edit but a rematerialization carries contents from one place to another. */
static void run_transfer(Tracer *tracer, const Edit *edit, Writer writer)
{
    Machine *machine = &tracer->machine;
    const Register *reg = check_register(tracer->check, edit_register(edit));
    const CellId *slot = &tracer->trace->cells.slot_of_edit[writer.edit];
    Content contents[MAX_REGISTER_LANES];
    if (edit->kind == EDIT_RELOAD) {
        read_slot(tracer, *slot, reg->lane_count, contents);
    } else {
        const Register *from =
            edit->kind == EDIT_MOVE ? check_register(tracer->check, edit->from) : reg;
        machine_read(machine, from, edit->kind == EDIT_UNPRIME, contents);
        machine_touch(machine, from, writer);
    }
    for (uint32_t k = 0; k < reg->lane_count; k++)
        contents[k] = content_narrowed(contents[k], reg->width, writer.edit, false);
    if (edit->kind != EDIT_SPILL) {
        machine_write(machine, reg, edit->kind == EDIT_PRIME, contents, writer);
        return;
    }
    for (uint32_t k = 0; k < reg->lane_count; k++)
        machine_set(machine, *slot + k, contents[k]);
}

static void run_edits(Tracer *tracer, Place place)
{
    for (uint32_t e = tracer->first_edit[place]; e < tracer->first_edit[place + 1]; e++) {
        const Edit *edit = &tracer->check->allocation->edits.items[e];
        if (edit->kind == EDIT_REMAT)
            run_remat(tracer, edit, (Writer){NONE, e});
        else if (!edit_is_identity(tracer->check->target, edit))
            run_transfer(tracer, edit, (Writer){NONE, e});
    }
}

static void run_block(Tracer *tracer, uint32_t index)
{
    const Function *function = tracer->check->function;
    const Block *block = &function->blocks.items[index];
    tracer->block = index;
    for (uint32_t n = 0; n < block->instruction_count; n++) {
        uint32_t i = block->first_instruction + n;
        run_edits(tracer, i);
        if (function->instructions.items[i].kind == INSTRUCTION_ORDINARY)
            run_ordinary(tracer, i);
        else if (function->instructions.items[i].kind == INSTRUCTION_RENAME)
            run_rename(tracer, &function->instructions.items[i]);
    }
    run_edits(tracer, place_at_end(function, index));
    machine_finish(&tracer->machine,
                   block->successor_count ? &tracer->trace->block_effects[index] : NULL);
}

/* `arguments` has the operand that each PHI at the edge's end takes from it. */
static void run_edge(Tracer *tracer, uint32_t edge, const Instruction *phis, uint32_t phi_count,
                     const uint32_t *arguments)
{
    const Function *function = tracer->check->function;
    Place place = place_on_edge(function, edge);
    if (phi_count == 0 && tracer->first_edit[place] == tracer->first_edit[place + 1])
        return;
    run_edits(tracer, place);
    for (uint32_t p = 0; p < phi_count; p++)
        forget_other_lanes(tracer, instruction_operands(function, &phis[p]));
    for (uint32_t p = 0; p < phi_count; p++) {
        /* PHIs read at once, so each reads what its variable held when the edge began. */
        const Operand *use = &function->operands.items[arguments[p]];
        const Operand *definition = instruction_operands(function, &phis[p]);
        Content contents[MAX_REGISTER_LANES];
        for (uint32_t k = 0; k < definition->lane_count; k++) {
            TermId term =
                matters(tracer, use, k) ? variable_of(tracer, use, k) : tracer->trace->undefined;
            contents[k] = renamed(tracer, content_whole(term), use, definition);
        }
        assign(tracer, definition, contents);
    }
    tracer->trace->edge_effects[edge] = arena_array(tracer->check->scratch, Effect, 1);
    machine_finish(&tracer->machine, tracer->trace->edge_effects[edge]);
}

/* `positions` is room for a number by block. */
static void run_incoming_edges(Tracer *tracer, const Block *block, uint32_t *positions)
{
    const Function *function = tracer->check->function;
    const Instruction *phis = function->instructions.items + block->first_instruction;
    uint32_t phi_count = 0;
    while (phi_count < block->instruction_count && phis[phi_count].kind == INSTRUCTION_PHI)
        phi_count++;
    for (uint32_t n = 0; n < block->predecessor_count; n++)
        positions[function->edges.items[block_incoming(function, block, n)].from] = n;
    uint32_t *arguments =
        arena_array(tracer->check->scratch, uint32_t, (size_t)phi_count * block->predecessor_count);
    for (uint32_t p = 0; p < phi_count; p++) {
        for (uint32_t n = 1; n < phis[p].operand_count; n++) {
            uint32_t o = phis[p].first_operand + n;
            arguments[positions[function->operands.items[o].from_block] * phi_count + p] = o;
        }
    }
    for (uint32_t n = 0; n < block->predecessor_count; n++)
        run_edge(tracer, block_incoming(function, block, n), phis, phi_count,
                 arguments + (size_t)n * phi_count);
}

static bool *find_reachable(const Function *function, Arena *scratch)
{
    bool *reachable = arena_zeros(scratch, bool, function->blocks.count);
    uint32_t *stack = arena_array(scratch, uint32_t, function->blocks.count);
    uint32_t depth = 1;
    stack[0] = 0;
    reachable[0] = true;
    while (depth) {
        const Block *block = &function->blocks.items[stack[--depth]];
        for (uint32_t s = 0; s < block->successor_count; s++) {
            uint32_t to = function->edges.items[block->first_successor + s].to;
            if (!reachable[to])
                stack[depth++] = to;
            reachable[to] = true;
        }
    }
    return reachable;
}

Trace trace_function(Check *check)
{
    const Function *function = check->function;
    Arena *scratch = check->scratch;
    Trace trace = {
        .check = check,
        .cells = cells_number(check),
        .reachable = find_reachable(function, scratch),
        .block_effects = arena_zeros(scratch, Effect, function->blocks.count),
        .edge_effects = arena_zeros(scratch, Effect *, function->edges.count),
    };
    trace.terms = (Terms){.cell_count = trace.cells.count, .arena = scratch};
    vec_reserve(scratch, &trace.terms.items, function->instructions.count);
    trace.undefined = terms_shared(&trace.terms, (Term){.kind = TERM_UNDEFINED});
    trace.has_run = terms_shared(&trace.terms, (Term){.kind = TERM_HAS_RUN});
    Tracer tracer = {
        .trace = &trace,
        .check = check,
        .machine = {.trace = &trace, .contents = arena_zeros(scratch, Content, trace.cells.count)},
        .first_edit = allocation_index_edits(check->allocation, function, scratch),
    };
    uint32_t *positions = arena_array(scratch, uint32_t, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        if (!trace.reachable[b])
            continue;
        run_incoming_edges(&tracer, &function->blocks.items[b], positions);
        run_block(&tracer, b);
    }
    return trace;
}
