#include "support/interpreter.h"

#include "support/random.h"

enum {
    LONGEST_PATH = 60, /* in blocks */
    LONGEST_TUPLE = MAX_REGISTER_LANES
};

typedef struct Datum Datum;

/* What a variable, a lane or a lane of a slot holds. */
typedef struct {
    const Datum *datum;    /* NULL: undefined in a variable, junk elsewhere */
    ViolationKind junk;    /* what it is to read it, if it is junk */
    uint8_t carried, kept; /* the bytes that edits or renamings, and that calls, have left */
    const Register *primed_in;
} Held;

/* One lane of one result. It is only ever equal to itself, unless it can be recomputed. */
struct Datum {
    const Operand *repeatable_definition;
    uint32_t lane, input_count;
    const Held *inputs;
    bool premature; /* repeated before the original ran */
};

typedef struct {
    const Function *function;
    const Target *target;
    const Allocation *allocation;
    Arena *arena;
    Faults faults;
    Operand *operands;                 /* under the constraints of the forms that are taken */
    uint32_t *first_edit, *first_lane; /* by place; by virtual register */
    Held *virtuals, *physicals, *lanes, **slots;
    bool *passed;
} Machine;

static const Held UNWRITTEN = {NULL, VIOLATION_UNDEFINED_READ, KEEPS_ALL, KEEPS_ALL, NULL};

static void fault(uint32_t *kinds, ViolationKind kind)
{
    *kinds |= 1U << kind;
}

static const Register *register_of(const Machine *machine, uint32_t reg)
{
    return &machine->target->registers[reg];
}

static const Operand *operands_of(const Machine *machine, const Instruction *instruction)
{
    return machine->operands + instruction->first_operand;
}

/* NONE for an operand in a register. */
static uint32_t slot_of_operand(const Machine *machine, const Operand *operand)
{
    return machine->allocation->slots ? machine->allocation->slots[operand - machine->operands]
                                      : NONE;
}

static bool same_lanes(const Register *a, const Register *b)
{
    return a->lane_count == b->lane_count &&
           memcmp(a->lanes, b->lanes, a->lane_count * sizeof *a->lanes) == 0;
}

static bool overlap(const Register *a, const Register *b)
{
    for (uint32_t i = 0; i < a->lane_count * b->lane_count; i++)
        if (a->lanes[i / b->lane_count] == b->lanes[i % b->lane_count])
            return true;
    return false;
}

static bool is_reserved(const Machine *machine, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (lane_set_has(&machine->function->reserved, reg->lanes[k]))
            return true;
    return false;
}

static Held cut_to(Held held, uint8_t bytes)
{
    held.carried = bytes < held.carried ? bytes : held.carried;
    return held;
}

static Held spoiled(Held held)
{
    return (Held){NULL, VIOLATION_PRIMING, held.carried, held.kept, NULL};
}

static Held *variable(const Machine *machine, const Operand *operand, uint32_t k)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return &machine->physicals[register_of(machine, operand->reg)->lanes[k]];
    return &machine->virtuals[machine->first_lane[operand->reg] + operand->first_lane + k];
}

static Held read_variable(const Machine *machine, const Operand *use, uint32_t k)
{
    return use->flags & OPERAND_UNDEF ? (Held){0} : *variable(machine, use, k);
}

static void write_variable(Machine *machine, const Operand *definition, const Held *values)
{
    if ((definition->flags & OPERAND_UNDEF) && !(definition->flags & OPERAND_PHYSICAL))
        for (uint32_t k = machine->first_lane[definition->reg];
             k < machine->first_lane[definition->reg + 1]; k++)
            machine->virtuals[k] = (Held){0};
    for (uint32_t k = 0; k < definition->lane_count; k++)
        *variable(machine, definition, k) = values[k];
}

/* Any access to a lane of a primed register ruins all of the register. */
static void disturb(Machine *machine, LaneId lane)
{
    const Register *primed = machine->lanes[lane].primed_in;
    for (uint32_t k = 0; primed && k < primed->lane_count; k++)
        machine->lanes[primed->lanes[k]] = spoiled(machine->lanes[primed->lanes[k]]);
}

static Held read_lane(const Machine *machine, const Register *reg, uint32_t k, bool primed)
{
    Held held = machine->lanes[reg->lanes[k]];
    if (primed ? !held.primed_in || !same_lanes(held.primed_in, reg) : held.primed_in != NULL)
        return spoiled(held);
    held.primed_in = NULL;
    return held;
}

static void write_register(Machine *machine, const Register *reg, const Held *values, bool primed)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        disturb(machine, reg->lanes[k]);
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        machine->lanes[reg->lanes[k]] = values[k];
        machine->lanes[reg->lanes[k]].primed_in = primed ? reg : NULL;
    }
}

static Held *slot_of(Machine *machine, uint32_t number, uint32_t lane_count)
{
    Held **slot = &machine->slots[number];
    if (!*slot) {
        *slot = arena_array(machine->arena, Held, lane_count);
        for (uint32_t k = 0; k < lane_count; k++)
            (*slot)[k] = UNWRITTEN;
    }
    return *slot;
}

static Held read_operand(Machine *machine, const Operand *use, RegId chosen, uint32_t k)
{
    uint32_t slot = slot_of_operand(machine, use);
    if (slot != NONE)
        return slot_of(machine, slot, use->lane_count)[k];
    return read_lane(machine, register_of(machine, chosen), k, use->flags & OPERAND_PRIMED);
}

/* All that is wrong with `have` where the input reads `want`, as a set of kinds. */
static uint32_t defects(Held have, Held want)
{
    if (!want.datum)
        return 0;
    uint32_t kinds = (have.carried < want.carried) << VIOLATION_WRONG_VALUE |
                     (have.kept < want.carried) << VIOLATION_CALL_CLOBBER;
    if (have.datum == want.datum)
        return kinds;
    if (!have.datum)
        return kinds | 1U << have.junk;
    if (!want.datum->repeatable_definition || have.datum->lane != want.datum->lane ||
        have.datum->repeatable_definition != want.datum->repeatable_definition)
        return kinds | 1U << VIOLATION_WRONG_VALUE;
    for (uint32_t i = 0; i < want.datum->input_count; i++)
        kinds |= defects(have.datum->inputs[i], want.datum->inputs[i]);
    return kinds | have.datum->premature << VIOLATION_WRONG_VALUE;
}

static uint8_t operand_width(const Machine *machine, const Operand *operand)
{
    return operand->flags & OPERAND_PHYSICAL ? register_of(machine, operand->reg)->width
                                             : machine->target->classes[operand->cls].width;
}

static void write_operand(Machine *machine, const Operand *definition, RegId chosen,
                          const Held *values)
{
    uint32_t slot = slot_of_operand(machine, definition);
    if (slot == NONE)
        write_register(machine, register_of(machine, chosen), values,
                       definition->flags & OPERAND_PRIMED);
    for (uint32_t k = 0; slot != NONE && k < definition->lane_count; k++)
        slot_of(machine, slot, definition->lane_count)[k] =
            cut_to(values[k], operand_width(machine, definition));
}

static void decode_register(Machine *machine, const Operand *operand, RegId chosen, uint32_t *kinds)
{
    const Register *reg = register_of(machine, chosen);
    if (operand->flags & OPERAND_PHYSICAL) {
        const Register *fixed = register_of(machine, operand->reg);
        if (!same_lanes(reg, fixed) || reg->width != fixed->width)
            fault(kinds, VIOLATION_FIXED_REGISTER);
    } else if (is_reserved(machine, reg)) {
        fault(kinds, VIOLATION_RESERVED_REGISTER);
    } else {
        const RegisterClass *cls = &machine->target->classes[operand->cls];
        uint32_t m = 0;
        while (m < cls->member_count && cls->members[m] != chosen)
            m++;
        if (m == cls->member_count)
            fault(kinds, VIOLATION_CLASS);
    }
}

/* Faults of the encoding, which show whatever the registers hold. */
static void decode(Machine *machine, const Instruction *instruction, const RegId *chosen,
                   uint32_t position, uint32_t *kinds)
{
    const Operand *operands = operands_of(machine, instruction);
    const Operand *operand = &operands[position];
    uint32_t slot = slot_of_operand(machine, operand);
    if (slot == NONE)
        decode_register(machine, operand, chosen[position], kinds);
    for (uint32_t o = 0; (operand->flags & OPERAND_DEF) && o < instruction->operand_count; o++) {
        if (slot_of_operand(machine, &operands[o]) != slot)
            continue;
        const Register *reg = slot == NONE ? register_of(machine, chosen[position]) : NULL;
        const Register *other = slot == NONE ? register_of(machine, chosen[o]) : NULL;
        bool defines = operands[o].flags & OPERAND_DEF;
        if (o == operand->tied && slot == NONE && !same_lanes(reg, other))
            fault(kinds, VIOLATION_TIE);
        if (o == operand->tied || (defines && o >= position) ||
            (slot == NONE && !overlap(reg, other)) ||
            (operand->flags & operands[o].flags & OPERAND_PHYSICAL))
            continue;
        if ((operand->flags | operands[o].flags * defines) & OPERAND_EARLY_CLOBBER)
            fault(kinds, VIOLATION_EARLY_CLOBBER);
        else if (defines)
            fault(kinds, VIOLATION_WRONG_VALUE);
    }
}

/* What the instruction reads: from its variables, or if `chosen` is given from those registers. */
static Datum gather_inputs(Machine *machine, const Instruction *instruction, const RegId *chosen)
{
    const Operand *operands = operands_of(machine, instruction);
    VEC(Held) inputs = {0};
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        for (uint32_t k = 0; !(operands[o].flags & OPERAND_DEF) && k < operands[o].lane_count; k++)
            vec_push(machine->arena, &inputs,
                     chosen ? read_operand(machine, &operands[o], chosen[o], k)
                            : cut_to(read_variable(machine, &operands[o], k),
                                     operand_width(machine, &operands[o])));
    }
    return (Datum){.input_count = inputs.count, .inputs = inputs.items};
}

static void compute(Machine *machine, const Instruction *instruction, const Operand *definition,
                    Datum inputs, Held *results)
{
    for (uint32_t k = 0; k < definition->lane_count; k++) {
        Datum *datum = arena_array(machine->arena, Datum, 1);
        *datum = inputs;
        datum->repeatable_definition = instruction->flags & INSTRUCTION_REMAT ? definition : NULL;
        datum->lane = k;
        results[k] = (Held){.datum = datum, .carried = KEEPS_ALL, .kept = KEEPS_ALL};
    }
}

static void compare_inputs(Machine *machine, const Instruction *instruction, Datum expected)
{
    const Operand *operands = operands_of(machine, instruction);
    const RegId *chosen = machine->allocation->registers + instruction->first_operand;
    const Held *have = gather_inputs(machine, instruction, chosen).inputs;
    const Held *want = expected.inputs;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        uint32_t *kinds = &machine->faults.at_operand[instruction->first_operand + o];
        decode(machine, instruction, chosen, o, kinds);
        for (uint32_t k = 0; !(operands[o].flags & OPERAND_DEF) && k < operands[o].lane_count;
             k++, have++, want++)
            *kinds |= defects(*have, *want);
    }
}

static void apply_clobber(Machine *machine, const Clobber *clobber)
{
    for (LaneId lane = 0; lane < machine->target->lane_count; lane++) {
        const Register *primed = machine->lanes[lane].primed_in;
        for (uint32_t k = 0; k < (primed ? primed->lane_count : 1U); k++) {
            Held *held = &machine->lanes[primed ? primed->lanes[k] : lane];
            if (clobber->keeps[lane] < held->kept)
                held->kept = clobber->keeps[lane];
        }
    }
}

static void run_ordinary(Machine *machine, uint32_t index)
{
    const Instruction *instruction = &machine->function->instructions.items[index];
    const Operand *operands = operands_of(machine, instruction);
    const RegId *chosen = machine->allocation->registers + instruction->first_operand;
    bool runs = !machine->allocation->erased[index];
    Datum inputs = gather_inputs(machine, instruction, NULL);
    machine->passed[index] = true;
    if (runs)
        compare_inputs(machine, instruction, inputs);
    if (instruction->clobber != NO_CLOBBER)
        apply_clobber(machine, &machine->function->clobbers.items[instruction->clobber]);
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        if (!(operands[o].flags & OPERAND_DEF))
            continue;
        /* Results are right even after a wrong input, so that each fault shows by itself. */
        Held results[LONGEST_TUPLE];
        compute(machine, instruction, &operands[o], inputs, results);
        write_variable(machine, &operands[o], results);
        if (runs)
            write_operand(machine, &operands[o], chosen[o], results);
    }
}

static void run_remat(Machine *machine, const Edit *edit, uint32_t *kinds)
{
    const Instruction *original = &machine->function->instructions.items[edit->instruction];
    const Operand *operands = operands_of(machine, original);
    const RegId *chosen = machine->allocation->remat_registers.items + edit->first_register;
    Datum inputs = gather_inputs(machine, original, chosen);
    inputs.premature = !machine->passed[edit->instruction];
    for (uint32_t o = 0; o < original->operand_count; o++) {
        decode(machine, original, chosen, o, kinds);
        if (!(operands[o].flags & OPERAND_DEF))
            continue;
        Held results[LONGEST_TUPLE];
        compute(machine, original, &operands[o], inputs, results);

        write_register(machine, register_of(machine, edit->to), results,
                       operands[o].flags & OPERAND_PRIMED);
    }
}

static void run_transfer(Machine *machine, const Edit *edit, uint32_t *kinds)
{
    const Register *to = register_of(machine, edit->kind == EDIT_SPILL ? edit->from : edit->to);
    const Register *from = edit->kind == EDIT_MOVE ? register_of(machine, edit->from) : to;
    if (is_reserved(machine, to) || is_reserved(machine, from))
        fault(kinds, VIOLATION_RESERVED_REGISTER);
    if (edit->kind == EDIT_MOVE && same_lanes(to, from))
        return;
    Held values[LONGEST_TUPLE];
    for (uint32_t k = 0; k < to->lane_count; k++)
        values[k] = cut_to(edit->kind == EDIT_RELOAD
                               ? slot_of(machine, edit->slot, to->lane_count)[k]
                               : read_lane(machine, from, k, edit->kind == EDIT_UNPRIME),
                           to->width);
    for (uint32_t k = 0; k < from->lane_count; k++)
        disturb(machine, from->lanes[k]);
    if (edit->kind == EDIT_SPILL)
        memcpy(slot_of(machine, edit->slot, to->lane_count), values,
               to->lane_count * sizeof *values);
    else
        write_register(machine, to, values, edit->kind == EDIT_PRIME);
}

static void run_edits(Machine *machine, Place place, FileMask forbidden)
{
    for (uint32_t e = machine->first_edit[place]; e < machine->first_edit[place + 1]; e++) {
        const Edit *edit = &machine->allocation->edits.items[e];
        uint32_t *kinds = &machine->faults.at_edit[e];
        if (forbidden >>
                register_of(machine, edit->kind == EDIT_SPILL ? edit->from : edit->to)->file &
            1)
            fault(kinds, VIOLATION_FORBIDDEN_EDIT);
        if (edit->kind == EDIT_REMAT)
            run_remat(machine, edit, kinds);
        else
            run_transfer(machine, edit, kinds);
    }
}

static uint8_t variable_width(const Machine *machine, const Operand *operand)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return operand_width(machine, operand);
    return machine->target->classes[machine->function->virtuals.items[operand->reg].cls].width;
}

/* What a renaming, or a PHI entered from `previous`, gives its definition. */
static Held *renamed(Machine *machine, const Instruction *instruction, uint32_t previous)
{
    const Operand *operands = operands_of(machine, instruction);
    Held *values = arena_zeros(machine->arena, Held, operands[0].lane_count);
    for (const Operand *use = operands + 1; use < operands + instruction->operand_count; use++) {
        if (instruction->kind == INSTRUCTION_PHI && use->from_block != previous)
            continue;
        for (uint32_t k = 0; k < use->lane_count; k++)
            values[use->into_lane + k] =
                cut_to(cut_to(read_variable(machine, use, k), variable_width(machine, use)),
                       variable_width(machine, operands));
    }
    return values;
}

static void run_block(Machine *machine, uint32_t index, uint32_t previous)
{
    const Function *function = machine->function;
    const Block *block = &function->blocks.items[index];
    const Instruction *code = function->instructions.items + block->first_instruction;
    Held **merged = arena_array(machine->arena, Held *, block->instruction_count);
    for (uint32_t n = 0; n < block->instruction_count && code[n].kind == INSTRUCTION_PHI; n++)
        merged[n] = renamed(machine, &code[n], previous);
    for (uint32_t n = 0; n < block->instruction_count; n++) {
        run_edits(machine, block->first_instruction + n, code[n].no_edit_before);
        if (code[n].kind == INSTRUCTION_ORDINARY)
            run_ordinary(machine, block->first_instruction + n);
        else
            write_variable(machine, instruction_operands(function, &code[n]),
                           code[n].kind == INSTRUCTION_PHI ? merged[n]
                                                           : renamed(machine, &code[n], NONE));
    }
    run_edits(machine, place_at_end(function, index), block->no_edit_at_end);
}

static void run_path(Machine *machine, Random *random)
{
    const Function *function = machine->function;
    Arena *arena = machine->arena;
    ArenaMark mark = arena_mark(arena);
    machine->virtuals = arena_zeros(arena, Held, machine->first_lane[function->virtuals.count]);
    machine->physicals = arena_zeros(arena, Held, machine->target->lane_count);
    machine->lanes = arena_array(arena, Held, machine->target->lane_count);
    machine->slots = arena_zeros(arena, Held *, machine->allocation->slot_count);
    machine->passed = arena_zeros(arena, bool, function->instructions.count);
    for (uint32_t lane = 0; lane < machine->target->lane_count; lane++)
        machine->lanes[lane] = UNWRITTEN;
    Edge edge = {.from = NONE, .to = 0};
    for (uint32_t length = 0; length < LONGEST_PATH; length++) {
        const Block *block = &function->blocks.items[edge.to];
        run_block(machine, edge.to, edge.from);
        if (block->successor_count == 0)
            break;
        uint32_t taken = block->first_successor + random_below(random, block->successor_count);
        edge = function->edges.items[taken];
        run_edits(machine, place_on_edge(function, taken), edge.no_edit);
    }
    arena_rewind(arena, mark);
}

static Operand *take_forms(const Function *function, const Allocation *allocation, Arena *arena)
{
    Operand *operands = arena_array(arena, Operand, function->operands.count);
    for (uint32_t o = 0; o < function->operands.count; o++)
        operands[o] = function->operands.items[o];
    for (uint32_t i = 0; allocation->forms && i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t n = 0; allocation->forms[i] && n < instruction->operand_count; n++) {
            const Form *form =
                &function->forms.items[instruction->first_form + allocation->forms[i] - 1];
            Constraint asked = function->constraints.items[form->first_constraint + n];
            Operand *operand = &operands[instruction->first_operand + n];
            operand->cls = asked.cls == NO_CLASS ? operand->cls : asked.cls;
            operand->tied = asked.tied;
            operand->flags &= OPERAND_DEF | OPERAND_PHYSICAL | OPERAND_UNDEF | OPERAND_PRIMED;
            operand->flags |= asked.flags;
        }
    }
    return operands;
}

Faults interpret(const Function *function, const Allocation *allocation, uint32_t path_count,
                 Arena *arena)
{
    Machine machine = {
        .function = function,
        .target = function->target,
        .allocation = allocation,
        .arena = arena,
        .faults = {arena_zeros(arena, uint32_t, function->operands.count),
                   arena_zeros(arena, uint32_t, allocation->edits.count)},
        .operands = take_forms(function, allocation, arena),
        .first_edit = arena_zeros(arena, uint32_t, place_count(function) + 1),
        .first_lane = arena_zeros(arena, uint32_t, function->virtuals.count + 1),
    };
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        machine.first_edit[allocation->edits.items[e].place + 1]++;
    for (Place place = 0; place < place_count(function); place++)
        machine.first_edit[place + 1] += machine.first_edit[place];
    for (uint32_t v = 0; v < function->virtuals.count; v++)
        machine.first_lane[v + 1] =
            machine.first_lane[v] +
            function->target->classes[function->virtuals.items[v].cls].lane_count;
    Random random = {0};
    for (uint32_t p = 0; p < (function->edges.count ? path_count : 1); p++)
        run_path(&machine, &random);
    return machine.faults;
}
