#include "constraints/cost.h"

#include "constraints/edit.h"
#include "constraints/prologue.h"

#include <math.h>

/* A register may straddle more native ones than its lanes would fill. */
static double price_of_moving(const Prices *prices, const Register *reg)
{
    const FilePrices *file = &prices->files[reg->file];
    return (reg->lane_count < file->lanes_per_native ? file->partial_move : file->move) *
           reg->natives;
}

double price_of_edit(const Function *function, const Prices *prices, const Edit *edit)
{
    const Target *target = function->target;
    const Register *reg = &target->registers[edit_register(edit)];
    switch ((EditKind)edit->kind) {
    case EDIT_MOVE:
        return edit_is_identity(target, edit) ? 0 : price_of_moving(prices, reg);
    case EDIT_SPILL:
        return prices->files[reg->file].spill * reg->natives;
    case EDIT_RELOAD:
        return prices->files[reg->file].reload * reg->natives;
    case EDIT_REMAT:
        return price_remat(prices, &function->instructions.items[edit->instruction]);
    case EDIT_PRIME:
    case EDIT_UNPRIME:
        break;
    }
    return prices->priming;
}

double cost_of_edit(const Function *function, const Weights *weights, const Edit *edit)
{
    Prices prices = prices_make(function, weights);
    return place_frequency(function, edit->place) * price_of_edit(function, &prices, edit);
}

typedef struct {
    const Function *function;
    const Allocation *allocation;
    Prices prices;
    Score score;
    double remat_balance; /* rematerializations less the erased originals */
    LaneSet used, written;
} Tally;

static void add_lanes(LaneSet *set, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        lane_set_add(set, reg->lanes[k]);
}

static void tally_edit(Tally *tally, const Edit *edit)
{
    const Target *target = tally->function->target;
    if (edit_is_identity(target, edit))
        return;
    Score *score = &tally->score;
    const Register *reg = &target->registers[edit_register(edit)];
    double frequency = place_frequency(tally->function, edit->place);
    double cost = frequency * price_of_edit(tally->function, &tally->prices, edit);
    *(edit->kind == EDIT_REMAT ? &tally->remat_balance : &score->cost) += cost;
    add_lanes(&tally->used, reg);
    if (edit->kind != EDIT_SPILL)
        add_lanes(&tally->written, reg);
    switch ((EditKind)edit->kind) {
    case EDIT_MOVE:
        score->copies += reg->natives;
        score->moves += frequency * reg->natives;
        break;
    case EDIT_SPILL:
        score->spills += reg->natives;
        break;
    case EDIT_RELOAD:
        score->reloads += reg->natives;
        break;
    case EDIT_REMAT:
        score->remats++;
        break;
    case EDIT_PRIME:
    case EDIT_UNPRIME:
        score->primings++;
        break;
    }
}

static void tally_memory_operand(Tally *tally, const Operand *operand, double frequency)
{
    const Target *target = tally->function->target;
    const FilePrices *file = &tally->prices.files[target->classes[operand->cls].file];
    tally->score.cost += frequency * price_memory_operand(file, operand);
    *(operand->flags & OPERAND_DEF ? &tally->score.spills : &tally->score.reloads) +=
        natives_in(file, operand->lane_count);
}

/* The moves that a form stands for, such as a movprfx, are moves like any other. */
static void tally_form(Tally *tally, uint32_t index, double frequency)
{
    const Function *function = tally->function;
    const Instruction *instruction = &function->instructions.items[index];
    uint32_t form = allocation_form(tally->allocation, index);
    int fewest = 0;
    for (uint32_t other = 1; other <= instruction->form_count; other++)
        if (instruction_form(function, instruction, other)->moves < fewest)
            fewest = instruction_form(function, instruction, other)->moves;
    int moves = (form ? instruction_form(function, instruction, form)->moves : 0) - fewest;
    tally->score.cost += frequency * price_form(&tally->prices, function, instruction, form);
    tally->score.moves += frequency * moves;
    tally->score.copies += (uint32_t)moves;
}

/* Returns a register that the instruction names, a definition if it has one, or NULL. */
static const Register *tally_operands(Tally *tally, const Instruction *instruction,
                                      double frequency)
{
    const Operand *operands = instruction_operands(tally->function, instruction);
    const RegId *chosen = tally->allocation->registers + instruction->first_operand;
    const Register *named = NULL;
    for (uint32_t o = instruction->operand_count; o-- > 0;) {
        if (allocation_slot(tally->allocation, instruction->first_operand + o) != NONE) {
            tally_memory_operand(tally, &operands[o], frequency);
            continue;
        }
        bool defines = operands[o].flags & OPERAND_DEF;
        const Register *reg =
            &tally->function->target->registers[operand_register(&operands[o], chosen[o])];
        add_lanes(&tally->used, reg);
        if (defines && !(instruction->flags & INSTRUCTION_LIVE_INS))
            add_lanes(&tally->written, reg);
        if (defines || !named)
            named = reg;
    }
    return named;
}

static void tally_instruction(Tally *tally, uint32_t index, double frequency)
{
    const Function *function = tally->function;
    const Instruction *instruction = &function->instructions.items[index];
    if (instruction->kind != INSTRUCTION_ORDINARY)
        return;
    if (tally->allocation->erased[index]) {
        tally->remat_balance -= frequency * price_remat(&tally->prices, instruction);
        return;
    }
    const Register *reg = tally_operands(tally, instruction, frequency);
    if (instruction->form_count)
        tally_form(tally, index, frequency);
    if (instruction->flags & INSTRUCTION_CONVERSION)
        tally->score.base_cost += frequency * tally->prices.priming;
    if (instruction->flags & INSTRUCTION_KEPT_COPY) {
        /* A copy between registers of other phases has no operands here. */
        tally->score.base_cost +=
            frequency * (reg ? price_of_moving(&tally->prices, reg) : tally->prices.other_copy);
        tally->score.base_moves += frequency * (reg ? reg->natives : 1);
    }
}

/* A callee with a laxer convention destroys registers that this function must preserve. */
static void add_destroyed_lanes(LaneSet *set, const Target *target, const Clobber *clobber)
{
    for (uint32_t lane = 0; lane < target->lane_count; lane++)
        if (clobber->keeps[lane] == 0)
            lane_set_add(set, lane);
}

static LaneSet lanes_written_by_input(const Function *function)
{
    LaneSet written = function->frame_saved;
    uint64_t applied[NO_CLOBBER / 64 + 1];
    memset(applied, 0, bits_words(function->clobbers.count) * sizeof *applied);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction->kind != INSTRUCTION_ORDINARY ||
            (instruction->flags & INSTRUCTION_LIVE_INS))
            continue;
        const Operand *operands = instruction_operands(function, instruction);
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if ((operands[o].flags & OPERAND_DEF) && (operands[o].flags & OPERAND_PHYSICAL))
                add_lanes(&written, &function->target->registers[operands[o].reg]);
        if (instruction->clobber != NO_CLOBBER && !bits_has(applied, instruction->clobber)) {
            bits_add(applied, instruction->clobber);
            add_destroyed_lanes(&written, function->target,
                                &function->clobbers.items[instruction->clobber]);
        }
    }
    return written;
}

/* Whether the native register that starts at `native` has a lane in both sets. */
static bool native_is_in(const RegisterFile *file, uint32_t native, const LaneSet *a,
                         const LaneSet *b)
{
    uint32_t end = file->first_lane + file->lane_count;
    for (uint32_t lane = native; lane < native + file->lanes_per_native && lane < end; lane++)
        if (lane_set_has(a, lane) && lane_set_has(b, lane))
            return true;
    return false;
}

LaneSet cost_unpaid_callee_saved(const Function *function)
{
    LaneSet written = lanes_written_by_input(function);
    LaneSet unpaid = function->callee_saved;
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++) {
        if (!lane_set_has(&unpaid, lane))
            continue;
        const RegisterFile *file = &function->target->files[function->target->lane_file[lane]];
        uint32_t native = lane - (lane - file->first_lane) % file->lanes_per_native;
        if (native_is_in(file, native, &function->callee_saved, &written))
            lane_set_remove(&unpaid, lane);
    }
    return unpaid;
}

static uint32_t natives_spanned(const Tally *tally, const RegisterFile *file)
{
    for (uint32_t k = file->lane_count; k-- > 0;)
        if (lane_set_has(&tally->used, file->first_lane + k) &&
            !lane_set_has(&tally->function->reserved, file->first_lane + k))
            return k / file->lanes_per_native + 1;
    return 0;
}

/* Native callee-saved registers, by file. */
typedef struct {
    uint32_t natives[MAX_FILES];
    uint32_t total;
} SavedRegisters;

static SavedRegisters saved_for_input(const Function *function, const LaneSet *unpaid)
{
    const LaneSet *saved = &function->callee_saved;
    const LaneSet *frame = &function->frame_saved;
    SavedRegisters given = {0};
    for (FileId f = 0; f < function->target->file_count; f++) {
        const RegisterFile *file = &function->target->files[f];
        uint32_t end = file->first_lane + file->lane_count;
        for (uint32_t native = file->first_lane; native < end; native += file->lanes_per_native)
            given.natives[f] += native_is_in(file, native, frame, frame) ||
                                (native_is_in(file, native, saved, saved) &&
                                 !native_is_in(file, native, unpaid, unpaid));
        given.total += given.natives[f];
    }
    return given;
}

static SavedRegisters saved_for_allocation(const Tally *tally, const LaneSet *unpaid)
{
    SavedRegisters added = {0};
    for (FileId f = 0; f < tally->function->target->file_count; f++) {
        const RegisterFile *file = &tally->function->target->files[f];
        uint32_t end = file->first_lane + file->lane_count;
        for (uint32_t native = file->first_lane; native < end; native += file->lanes_per_native)
            added.natives[f] += native_is_in(file, native, unpaid, &tally->written);
        added.total += added.natives[f];
    }
    return added;
}

static double price_of_saving(const Prices *prices, SavedRegisters saved, Prologue prologue)
{
    double price = 0;
    for (uint32_t f = 0; f < MAX_FILES; f++)
        price += saved.natives[f] *
                 price_callee_saved(&prices->files[f], prologue.saves, prologue.restores);
    return price;
}

double cost_of_given_saves(const Function *function, const Prices *prices, Prologue prologue)
{
    LaneSet unpaid = cost_unpaid_callee_saved(function);
    return price_of_saving(prices, saved_for_input(function, &unpaid), prologue);
}

/* A call destroys registers of every file, but each is saved once: in the phase that uses its file.
 */
static SavedRegisters in_this_phase(const Tally *tally, SavedRegisters saved)
{
    for (FileId f = 0; tally->function->phase && f < tally->function->target->file_count; f++) {
        if (natives_spanned(tally, &tally->function->target->files[f]))
            continue;
        saved.total -= saved.natives[f];
        saved.natives[f] = 0;
    }
    return saved;
}

static void tally_callee_saved(Tally *tally, Arena *scratch)
{
    const Function *function = tally->function;
    LaneSet unpaid = cost_unpaid_callee_saved(function);
    SavedRegisters added = saved_for_allocation(tally, &unpaid);
    SavedRegisters given = saved_for_input(function, &unpaid);
    if (!added.total && !given.total)
        return;
    ArenaMark mark = arena_mark(scratch);
    Flow flow = flow_build(function, scratch);
    const Prologue *prologues = prologues_find(function, &flow, scratch);
    uint32_t by_input = frame_block_of_input(function, &flow);
    uint32_t by_both = frame_block_of_allocation(function, &flow, tally->allocation, by_input);
    Prologue least = by_input == NONE ? (Prologue){0} : prologues[by_input];
    Prologue actual = by_both == NONE ? (Prologue){0} : prologues[by_both];
    double base = price_of_saving(&tally->prices, given, least);
    tally->score.cost += price_of_saving(&tally->prices, added, actual) +
                         (price_of_saving(&tally->prices, given, actual) - base);
    tally->score.base_cost += price_of_saving(&tally->prices, in_this_phase(tally, given), least);
    tally->score.callee_saved = added.total;
    arena_rewind(scratch, mark);
}

Score cost_of_allocation(const Function *function, const Allocation *allocation,
                         const Weights *weights, Arena *scratch)
{
    Tally tally = {
        .function = function, .allocation = allocation, .prices = prices_make(function, weights)};
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        tally_edit(&tally, &allocation->edits.items[e]);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t n = 0; n < block->instruction_count; n++)
            tally_instruction(&tally, block->first_instruction + n, block->frequency);
    }
    for (uint32_t f = 0; f < function->target->file_count; f++) {
        const RegisterFile *file = &function->target->files[f];
        if (file->sets_occupancy)
            tally.score.occupancy_registers += natives_spanned(&tally, file);
    }
    tally_callee_saved(&tally, scratch);
    tally.score.cost += fmax(tally.remat_balance, 0);
    return tally.score;
}
