/* A forward dataflow finds what each lane may hold on any path. A read is undefined only if no path
 * defines any of its lanes, and is wrongly primed if any path leaves a lane in the other state. */
#include "constraints/finished_code.h"

#include "constraints/edit.h"

typedef struct {
    LaneSet primed, plain; /* a lane in neither is undefined */
} State;

typedef struct {
    const Function *function;
    Arena *arena;
    Violations violations;
    bool reports;
} Walk;

static const Register *register_of(const Walk *walk, const Operand *operand)
{
    return &walk->function->target->registers[operand->reg];
}

static bool has_any_lane(const LaneSet *set, const Register *reg)
{
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        if (lane_set_has(set, reg->lanes[lane]))
            return true;
    return false;
}

static void report(Walk *walk, ViolationKind kind, uint32_t index, const Operand *operand,
                   const char *fault, const Operand *other)
{
    const Function *function = walk->function;
    const char *message =
        arena_printf(walk->arena, "$%s in %s %s%s%s", register_of(walk, operand)->name,
                     function->instructions.items[index].opcode, fault, other ? " $" : "",
                     other ? register_of(walk, other)->name : "");
    uint32_t count = walk->violations.count;
    const Violation *found = walk->violations.items;
    if (!count || found[count - 1].place != index || strcmp(found[count - 1].message, message) != 0)
        vec_push(walk->arena, &walk->violations,
                 {kind, index, NONE, (uint32_t)(operand - function->operands.items), message});
}

static void check_read(Walk *walk, const State *state, uint32_t index, const Operand *use)
{
    bool primed = has_any_lane(&state->primed, register_of(walk, use));
    bool plain = has_any_lane(&state->plain, register_of(walk, use));
    if (!primed && !plain)
        report(walk, VIOLATION_UNDEFINED_READ, index, use, "is read, but nothing defines it", NULL);
    else if (use->flags & OPERAND_PRIMED && plain)
        report(walk, VIOLATION_PRIMING, index, use, "must be primed, but is not", NULL);
    else if (!(use->flags & OPERAND_PRIMED) && primed)
        report(walk, VIOLATION_PRIMING, index, use, "is read while its accumulator is primed",
               NULL);
}

static void check_definition(Walk *walk, uint32_t index, const Operand *definition)
{
    const Instruction *instruction = &walk->function->instructions.items[index];
    const Operand *operands = instruction_operands(walk->function, instruction);
    const Register *reg = register_of(walk, definition);
    if (definition->tied != NOT_TIED &&
        !registers_coincide(reg, register_of(walk, &operands[definition->tied])))
        report(walk, VIOLATION_TIE, index, definition, "is tied to", &operands[definition->tied]);
    if (!(definition->flags & OPERAND_EARLY_CLOBBER))
        return;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (!(operands[o].flags & OPERAND_DEF) && o != definition->tied &&
            registers_overlap(reg, register_of(walk, &operands[o])))
            report(walk, VIOLATION_EARLY_CLOBBER, index, definition,
                   "is early-clobber, but overlaps", &operands[o]);
}

static void check_instruction(Walk *walk, const State *state, uint32_t index)
{
    const Instruction *instruction = &walk->function->instructions.items[index];
    const Operand *operands = instruction_operands(walk->function, instruction);
    for (const Operand *operand = operands; operand < operands + instruction->operand_count;
         operand++)
        if (operand->flags & OPERAND_DEF)
            check_definition(walk, index, operand);
        else if (!(operand->flags & OPERAND_UNDEF))
            check_read(walk, state, index, operand);
}

static void run_instruction(const Walk *walk, State *state, uint32_t index)
{
    const Function *function = walk->function;
    const Instruction *instruction = &function->instructions.items[index];
    const Operand *operands = instruction_operands(function, instruction);
    for (uint32_t lane = 0;
         instruction->clobber != NO_CLOBBER && lane < function->target->lane_count; lane++)
        if (!function->clobbers.items[instruction->clobber].keeps[lane]) {
            lane_set_remove(&state->primed, lane);
            lane_set_remove(&state->plain, lane);
        }
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Register *reg = register_of(walk, &operands[o]);
        bool primes = operands[o].flags & OPERAND_PRIMED;
        for (uint32_t lane = 0; operands[o].flags & OPERAND_DEF && lane < reg->lane_count; lane++) {
            lane_set_add(primes ? &state->primed : &state->plain, reg->lanes[lane]);
            lane_set_remove(primes ? &state->plain : &state->primed, reg->lanes[lane]);
        }
    }
}

static bool merge_into(LaneSet *into, const LaneSet *from)
{
    bool grew = false;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++) {
        grew |= (from->words[word] & ~into->words[word]) != 0;
        into->words[word] |= from->words[word];
    }
    return grew;
}

/* Returns whether it learned anything that an earlier block must hear of. */
static bool run_blocks(Walk *walk, State *at_start, bool *reached)
{
    const Function *function = walk->function;
    bool again = false;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        State state = at_start[b];
        for (uint32_t n = 0; reached[b] && n < block->instruction_count; n++) {
            if (walk->reports)
                check_instruction(walk, &state, block->first_instruction + n);
            run_instruction(walk, &state, block->first_instruction + n);
        }
        for (uint32_t n = 0; reached[b] && n < block->successor_count; n++) {
            uint32_t to = function->edges.items[block->first_successor + n].to;
            bool grew = merge_into(&at_start[to].primed, &state.primed);
            grew |= merge_into(&at_start[to].plain, &state.plain);
            again |= (grew || !reached[to]) && to <= b;
            reached[to] = true;
        }
    }
    return again;
}

Violations check_finished_code(const Function *function, Arena *arena)
{
    Walk walk = {.function = function, .arena = arena};
    State *at_start = arena_zeros(arena, State, function->blocks.count);
    bool *reached = arena_zeros(arena, bool, function->blocks.count);
    at_start[0].plain = function->callee_saved;
    reached[0] = true;
    while (run_blocks(&walk, at_start, reached))
        continue;
    walk.reports = true;
    run_blocks(&walk, at_start, reached);
    return walk.violations;
}
