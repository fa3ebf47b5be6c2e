#include "support/wave.h"

#include "support/random.h"

enum {
    THREADS = 8,
    ALL_THREADS = (1 << THREADS) - 1,
    FIRST_THREADS = 0x37, /* at the entry: two whole pairs, half of one, and one that is off */
    PIXELS = 0x15,        /* the threads that are no helpers */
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
    /* By lane of a virtual register: the threads that have been off since it was written. Another
     * thread that reads it from them finds nothing that is defined. */
    uint64_t *missed;
    uint64_t exec, killed, stored, comparisons;
    bool has_worked; /* until then, a renaming of an argument holds for all threads */
} Wave;

static uint64_t mix(uint64_t a, uint64_t b)
{
    return random_next(&(Random){a * 31 + b});
}

static bool is_scalar(const Wave *wave, FileId file)
{
    return strcmp(wave->function->target->files[file].name, "sgpr") == 0;
}

static void assign(Lane *to, Lane value, uint64_t threads)
{
    for (uint32_t t = 0; t < THREADS; t++)
        if (threads >> t & 1)
            to->of[t] = value.of[t];
}

static uint64_t threads_for(const Wave *wave, FileId file)
{
    return is_scalar(wave, file) ? ALL_THREADS : wave->exec;
}

static FileId file_of(const Wave *wave, const Operand *operand)
{
    return wave->function->target->classes[operand->cls].file;
}

static uint32_t virtual_lane(const Operand *operand, uint32_t k)
{
    return operand->reg * LONGEST_TUPLE + operand->first_lane + k;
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
    if (operands[o].flags & OPERAND_PHYSICAL)
        return lane_of(wave, (RegId)operands[o].reg, k);
    return &wave->virtuals[virtual_lane(&operands[o], k)];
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

static uint64_t whole_pairs(uint64_t threads)
{
    return threads | (threads & 0x55) << 1 | (threads & 0xAA) >> 1;
}

static uint64_t next_mask(const Wave *wave, const Instruction *instruction, uint64_t scalar)
{
    if (is(instruction, "S_INIT_EXEC") || is(instruction, "ENTER_STRICT_WWM"))
        return ALL_THREADS;
    if (is(instruction, "S_WQM") || is(instruction, "ENTER_STRICT_WQM"))
        return whole_pairs(wave->exec);
    if (is(instruction, "S_LEAVE_EXACT") || is(instruction, "EXIT_STRICT"))
        return scalar;
    if (is(instruction, "S_OR_EXEC"))
        return wave->exec | (scalar & ~wave->killed);
    if (is(instruction, "S_WRITE_EXEC"))
        return scalar & ~wave->killed;
    if (is(instruction, "S_ENTER_EXACT") || is(instruction, "S_DROP_HELPERS"))
        return wave->exec & PIXELS;
    if (is(instruction, "S_AND_SAVEEXEC") || is(instruction, "S_AND_EXEC") ||
        is(instruction, "V_CMPX"))
        return wave->exec & scalar;
    return is(instruction, "S_KILL") ? wave->exec & ~(scalar & scalar >> 1) : wave->exec;
}

static void change_mask(Wave *wave, const Instruction *instruction, uint64_t scalar)
{
    uint64_t before = wave->exec;
    wave->exec = next_mask(wave, instruction, scalar);
    if (is(instruction, "S_KILL"))
        wave->killed |= before & ~wave->exec;
    if (strstr(instruction->opcode, "STRICT") || !(wave->exec & ~before))
        return;
    wave->killed &= ~wave->exec;
    for (uint32_t lane = 0; lane < wave->function->virtuals.count * LONGEST_TUPLE; lane++)
        wave->missed[lane] &= ~wave->exec;
}

/* Has the instruction's effects, and returns its result given a digest of its inputs. */
static Lane operate(Wave *wave, const Instruction *instruction, Lane digest, Lane last)
{
    uint64_t exec = wave->exec;
    uint64_t condition = 0;
    wave->comparisons += is(instruction, "V_CMP");
    for (uint32_t t = 0; t < THREADS; t++) {
        if (is(instruction, "V_LOAD"))
            digest.of[t] = mix(digest.of[t], t);
        if (is(instruction, "V_SET_INACTIVE") && !(last.of[0] >> t & 1))
            digest.of[t] = 0;
        if (is(instruction, "V_STORE") && exec >> t & 1)
            wave->stored = mix(wave->stored, digest.of[t]);
        condition |= (mix(digest.of[t], wave->comparisons) & exec >> t & 1) << t;
    }
    change_mask(wave, instruction, last.of[0]);
    if (strstr(instruction->opcode, "SAVEEXEC") || strstr(instruction->opcode, "ENTER"))
        return uniform(exec);
    return is(instruction, "V_CMP") ? uniform(condition) : digest;
}

/* What each thread gets from a lane: its own value, or those of its pair or of the whole wave. */
static Lane gather(const Instruction *instruction, Lane lane, uint64_t missed)
{
    uint32_t reach = is(instruction, "V_READLANE") ? THREADS : 2;
    if (reach == 2 && !is(instruction, "IMAGE_SAMPLE") && !is(instruction, "V_DPP"))
        return lane;
    Lane gathered = {0};
    for (uint32_t t = 0; t < THREADS; t++)
        for (uint32_t from = t - t % reach; from < t - t % reach + reach; from++)
            gathered.of[t] = mix(gathered.of[t], missed >> from & 1 ? 0 : lane.of[from]);
    return gathered;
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
            last = gather(instruction, *operand_lane(wave, operands, chosen, o, k),
                          wave->missed[virtual_lane(&operands[o], k)]);
            for (uint32_t t = 0; t < THREADS; t++)
                digest.of[t] = mix(digest.of[t], last.of[t]);
        }
    }
    Lane result = operate(wave, instruction, digest, last);
    for (uint32_t k = 0; defines && k < operands[0].lane_count; k++) {
        assign(operand_lane(wave, operands, chosen, 0, k), result,
               threads_for(wave, file_of(wave, operands)));
        for (uint32_t t = 0; t < THREADS; t++)
            result.of[t]++;
    }
}

static void run_rename(Wave *wave, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(wave->function, instruction);
    for (uint32_t o = 1; o < instruction->operand_count; o++)
        assign(operand_lane(wave, operands, NULL, 0, operands[o].into_lane),
               *operand_lane(wave, operands, NULL, o, 0),
               wave->has_worked ? threads_for(wave, file_of(wave, operands)) : ALL_THREADS);
}

/* This follows the program as it was written, whatever the allocation has made of it. */
static void note_missed(Wave *wave, const Instruction *instruction)
{
    const Operand *result = instruction_operands(wave->function, instruction);
    wave->has_worked |= instruction->opcode[0] == 'V';
    if (!instruction->operand_count || !(result->flags & OPERAND_DEF))
        return;
    for (uint32_t k = 0; k < result->lane_count; k++)
        wave->missed[virtual_lane(result, k)] = ~wave->exec;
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
        assign(edit->kind == EDIT_SPILL ? &wave->slots[edit->slot * LONGEST_TUPLE + k]
                                        : lane_of(wave, edit->to, k),
               values[k], threads_for(wave, reg->file));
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
        if (instruction->flags & INSTRUCTION_LIVE_INS)
            continue;
        if (instruction->kind == INSTRUCTION_RENAME && !allocation)
            run_rename(wave, instruction);
        else if (instruction->kind == INSTRUCTION_ORDINARY &&
                 !(allocation && allocation->erased[i]))
            run_ordinary(wave, i,
                         allocation ? allocation->registers + instruction->first_operand : NULL);
        note_missed(wave, instruction);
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
        .missed = arena_zeros(arena, uint64_t, function->virtuals.count *LONGEST_TUPLE),
        .exec = FIRST_THREADS,
    };
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++)
        for (uint32_t t = 0; t < THREADS; t++)
            wave.lanes[lane].of[t] = mix(lane, t);
    uint32_t index = 0;
    for (uint32_t n = 0; n < MOST_BLOCKS; n++) {
        const Block *block = &function->blocks.items[index];
        run_block(&wave, index);
        if (block->successor_count == 0)
            break;
        /* A branch takes its second edge when no thread is left. The wave takes no bypass. */
        uint32_t end = block->first_instruction + block->instruction_count;
        bool branches = block->instruction_count &&
                        is(&function->instructions.items[end - 1], "S_CBRANCH_EXECZ");
        uint32_t edge = block->first_successor + (branches && wave.exec == 0);
        run_edits(&wave, place_on_edge(function, edge));
        index = function->edges.items[edge].to;
    }
    return wave.stored;
}
