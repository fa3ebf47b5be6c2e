#include "support/wave.h"

#include "support/random.h"

enum {
    THREADS = 8,

    LONGEST_TUPLE = 2,
    MOST_BLOCKS = 100000 /* wrong code may loop for ever */
};

/* A scalar lane has the same value for every thread. */
typedef struct {
    uint64_t of[THREADS];
} Lane;

typedef struct {
    const Function *function;
    const Allocation *allocation;
    Lane *lanes, *virtuals, *slots;
    uint64_t exec, stored, comparisons;
} Wave;

static uint64_t mix(uint64_t a, uint64_t b)
{
    return random_next(&(Random){a * 31 + b});
}

static void assign(const Wave *wave, Lane *to, Lane value, FileId file)
{
    bool is_scalar = strcmp(wave->function->target->files[file].name, "sgpr") == 0;
    for (uint32_t t = 0; t < THREADS; t++)
        if (is_scalar || wave->exec >> t & 1)
            to->of[t] = value.of[t];
}

static Lane *lane_of(const Wave *wave, RegId reg, uint32_t k)
{
    return &wave->lanes[wave->function->target->registers[reg].lanes[k]];
}

/* `chosen` is NULL before allocation. */
static Lane *operand_lane(const Wave *wave, const Operand *operands, const RegId *chosen,
                          uint32_t o, uint32_t k)
{
    if (chosen)
        return lane_of(wave, chosen[o], k);
    return &wave->virtuals[operands[o].reg * LONGEST_TUPLE + operands[o].first_lane + k];
}

static bool is(const Instruction *instruction, const char *opcode)
{
    return strcmp(instruction->opcode, opcode) == 0;
}

static Lane uniform(uint64_t value)
{
    Lane lane;
    for (uint32_t t = 0; t < THREADS; t++)
        lane.of[t] = value;
    return lane;
}

/* Has the instruction's effects, and returns its result given a digest of its inputs. */
static Lane operate(Wave *wave, const Instruction *instruction, Lane digest, uint64_t last_scalar)
{
    uint64_t exec = wave->exec;
    uint64_t condition = 0;
    wave->comparisons += is(instruction, "V_CMP");
    for (uint32_t t = 0; t < THREADS; t++) {
        if (is(instruction, "V_LOAD"))
            digest.of[t] = mix(digest.of[t], t);
        if (is(instruction, "V_STORE") && exec >> t & 1)
            wave->stored = mix(wave->stored, digest.of[t]);
        condition |= (mix(digest.of[t], wave->comparisons) & exec >> t & 1) << t;
    }
    if (is(instruction, "S_AND_SAVEEXEC") || is(instruction, "S_AND_EXEC"))
        wave->exec &= last_scalar;
    if (is(instruction, "S_RESTORE_EXEC"))
        wave->exec = last_scalar;
    if (strstr(instruction->opcode, "SAVEEXEC"))
        return uniform(exec);
    return is(instruction, "V_CMP") ? uniform(condition) : digest;
}

static void run_ordinary(Wave *wave, uint32_t index, const RegId *chosen)
{
    const Instruction *instruction = &wave->function->instructions.items[index];
    const Operand *operands = instruction_operands(wave->function, instruction);
    bool defines = instruction->operand_count && (operands[0].flags & OPERAND_DEF);
    Lane digest = uniform(index);
    Lane last = {0};
    for (uint32_t o = defines; o < instruction->operand_count; o++) {
        for (uint32_t k = 0; k < operands[o].lane_count; k++) {
            last = *operand_lane(wave, operands, chosen, o, k);
            for (uint32_t t = 0; t < THREADS; t++)
                digest.of[t] = mix(digest.of[t], last.of[t]);
        }
    }
    Lane result = operate(wave, instruction, digest, last.of[0]);
    for (uint32_t k = 0; defines && k < operands[0].lane_count; k++) {
        assign(wave, operand_lane(wave, operands, chosen, 0, k), result,
               wave->function->target->classes[operands[0].cls].file);
        for (uint32_t t = 0; t < THREADS; t++)
            result.of[t]++;
    }
}

static void run_rename(Wave *wave, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(wave->function, instruction);
    for (uint32_t o = 1; o < instruction->operand_count; o++)
        assign(wave, operand_lane(wave, operands, NULL, 0, operands[o].into_lane),
               *operand_lane(wave, operands, NULL, o, 0),
               wave->function->target->classes[operands[0].cls].file);
}

static void run_edit(Wave *wave, const Edit *edit)
{
    if (edit->kind == EDIT_REMAT) {
        run_ordinary(wave, edit->instruction,
                     wave->allocation->remat_registers.items + edit->first_register);
        return;
    }
    const Register *reg =
        &wave->function->target->registers[edit->kind == EDIT_SPILL ? edit->from : edit->to];
    Lane values[LONGEST_TUPLE];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        values[k] = edit->kind == EDIT_RELOAD ? wave->slots[edit->slot * LONGEST_TUPLE + k]
                                              : *lane_of(wave, edit->from, k);
    for (uint32_t k = 0; k < reg->lane_count; k++)
        assign(wave,
               edit->kind == EDIT_SPILL ? &wave->slots[edit->slot * LONGEST_TUPLE + k]
                                        : lane_of(wave, edit->to, k),
               values[k], reg->file);
}

static void run_edits(Wave *wave, Place place)
{
    for (uint32_t e = 0; wave->allocation && e < wave->allocation->edits.count; e++)
        if (wave->allocation->edits.items[e].place == place)
            run_edit(wave, &wave->allocation->edits.items[e]);
}

static void run_block(Wave *wave, uint32_t index)
{
    const Block *block = &wave->function->blocks.items[index];
    const Allocation *allocation = wave->allocation;
    for (uint32_t n = 0; n < block->instruction_count; n++) {
        uint32_t i = block->first_instruction + n;
        const Instruction *instruction = &wave->function->instructions.items[i];
        run_edits(wave, i);
        if (instruction->kind == INSTRUCTION_RENAME && !allocation)
            run_rename(wave, instruction);
        else if (instruction->kind == INSTRUCTION_ORDINARY &&
                 !(allocation && allocation->erased[i]))
            run_ordinary(wave, i,
                         allocation ? allocation->registers + instruction->first_operand : NULL);
    }
    run_edits(wave, place_at_end(wave->function, index));
}

uint64_t wave_run(const Function *function, const Allocation *allocation, Arena *arena)
{
    Wave wave = {
        .function = function,
        .allocation = allocation,
        .lanes = arena_zeros(arena, Lane, function->target->lane_count),
        .virtuals = arena_zeros(arena, Lane, function->virtuals.count * LONGEST_TUPLE),
        .slots = arena_zeros(arena, Lane, allocation ? allocation->slot_count * LONGEST_TUPLE : 0),
        .exec = (1U << THREADS) - 1,
    };
    uint32_t index = 0;
    for (uint32_t n = 0; n < MOST_BLOCKS; n++) {
        const Block *block = &function->blocks.items[index];
        run_block(&wave, index);
        if (block->successor_count == 0)
            break;
        /* Every branch takes its second edge when no thread is left. */
        uint32_t edge = block->first_successor + (block->successor_count > 1 && wave.exec == 0);
        run_edits(&wave, place_on_edge(function, edge));
        index = function->edges.items[edge].to;
    }
    return wave.stored;
}
