#include "gen/generate.h"

#include "gen/generator.h"

enum {
    SIZE_FOR_A_LIVE_VALUE = 20,
    STREAM_OF_FORMS = 7,
    FEWEST_LANES = 2,
    MOST_PHI_ARGUMENTS = 64000
};

/* What a finished block leaves for its neighbours. */
typedef struct {
    uint32_t *virtuals;       /* by variable, at its end */
    FileMask closed_at_start; /* its first run starts on its incoming edges */
    FileMask defining_at_end; /* its last run goes on over its outgoing edges */
    bool is_landing_pad;
} BlockNotes;

typedef struct {
    uint32_t instruction, variable;
} PendingPhi;

typedef struct {
    Generator generator;
    BlockNotes *notes;
    VEC(PendingPhi) phis;
    uint32_t impossible_block, last_block;
} Builder;

/* Forms have a stream of their own, so that a seed gives the same code with and without them. */
static void draw_knobs(Generator *generator, const Recipe *recipe, Random *for_forms)
{
    for (uint32_t k = 0; k < KNOB_COUNT; k++) {
        Random *random = k < KNOB_FORMS ? &generator->random : for_forms;
        KnobRange range = recipe->knobs[k];
        bool off = range.low == 0 && random_below(random, 3) == 0;
        generator->knobs[k] = off ? 0 : random_between(random, range.low, range.high);
    }
    /* Wholly coalesced code, which has no PHIs, is as common as SSA. */
    if (recipe->knobs[KNOB_COALESCED].high == 100 && pick(generator, 3) == 0)
        generator->knobs[KNOB_COALESCED] = 100;
    /* Each variable takes two instructions, and something should happen between them. */
    uint32_t affordable = generator->knobs[KNOB_SIZE] / 4;
    if (generator->knobs[KNOB_PRESSURE] > affordable)
        generator->knobs[KNOB_PRESSURE] = affordable > recipe->knobs[KNOB_PRESSURE].low
                                              ? affordable
                                              : recipe->knobs[KNOB_PRESSURE].low;
    if (generator->knobs[KNOB_PRESSURE] == 0)
        generator->knobs[KNOB_PRESSURE] = 1 + generator->knobs[KNOB_SIZE] / SIZE_FOR_A_LIVE_VALUE;
}

/* Reserves all but a window of each file. */
static void cut_registers(Generator *generator)
{
    uint32_t kept = generator->knobs[KNOB_REGISTERS];
    if (kept == 0)
        return;
    kept = kept < FEWEST_LANES ? FEWEST_LANES : kept;
    for (uint32_t f = 0; f < generator->target->file_count; f++) {
        const RegisterFile *file = &generator->target->files[f];
        if (file->lane_count <= kept)
            continue;
        uint32_t first =
            pick(generator, 2) ? 0 : pick(generator, file->lane_count - kept + 1) & ~3U;
        for (uint32_t k = 0; k < file->lane_count; k++)
            if (k < first || k >= first + kept)
                lane_set_add(&generator->function->reserved, file->first_lane + k);
    }
}

/* The target's usual call, and at times one that destroys a few lanes or the top of them. */
static void choose_clobbers(Generator *generator)
{
    const Target *target = generator->target;
    Function *function = generator->function;
    if (generator->knobs[KNOB_CALLS] == 0)
        return;
    if (target->clobber_count)
        vec_push(generator->arena, &function->clobbers, target->clobbers[0]);
    if (target->clobber_count && (generator->shape >= SHAPE_ONE_BLOCK || pick(generator, 2)))
        return;
    uint8_t *keeps = arena_array(generator->arena, uint8_t, target->lane_count);
    memset(keeps, KEEPS_ALL, target->lane_count);
    for (uint32_t f = 0; f < target->file_count; f++) {
        const RegisterFile *file = &target->files[f];
        uint8_t narrowest =
            target->registers[target_register_at(target, file->first_lane, 1, 1)].width;
        for (uint32_t k = 0; k < file->lane_count; k++)
            if (pick(generator, 3) == 0)
                keeps[file->first_lane + k] = pick(generator, 2) ? narrowest : 0;
    }
    vec_push(generator->arena, &function->clobbers, (Clobber){"partial", keeps});
}

static uint32_t predecessor(const Function *function, const Block *block, uint32_t nth)
{
    return function->edges.items[block_incoming(function, block, nth)].from;
}

static bool wants_phi(Builder *builder, uint32_t index, uint32_t variable)
{
    Generator *generator = &builder->generator;
    const Block *block = &generator->function->blocks.items[index];
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        uint32_t from = predecessor(generator->function, block, n);
        if (from >= index)
            return pick(generator, 4) == 0;
        if (builder->notes[from].virtuals[variable] != generator->current[variable])
            return pick(generator, 4) != 0;
    }
    return false;
}

/* The arguments are filled in once every block has been made. */
static void add_phi(Builder *builder, const Block *block, uint32_t variable)
{
    Generator *generator = &builder->generator;
    Function *function = generator->function;
    Operand operand = operand_writing(generator, variable, true);

    vec_push(generator->scratch, &builder->phis,
             (PendingPhi){function->instructions.count, variable});
    append_instruction(generator, "PHI", INSTRUCTION_PHI, &operand, 1)->operand_count +=
        block->predecessor_count;
    generator->current[variable] = operand.reg;
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        operand.flags = roll(generator, KNOB_UNDEFINED) ? OPERAND_UNDEF : 0;
        operand.from_block = predecessor(function, block, n);
        vec_push(generator->arena, &function->operands, operand);
    }
}

static void fill_phi_arguments(Builder *builder)
{
    Function *function = builder->generator.function;
    for (uint32_t p = 0; p < builder->phis.count; p++) {
        PendingPhi pending = builder->phis.items[p];
        const Instruction *phi = &function->instructions.items[pending.instruction];
        for (uint32_t o = 1; o < phi->operand_count; o++) {
            Operand *use = &function->operands.items[phi->first_operand + o];
            use->reg = builder->notes[use->from_block].virtuals[pending.variable];
        }
    }
}

static void open_block(Builder *builder, uint32_t index, uint32_t budget)
{
    Generator *generator = &builder->generator;
    const Block *block = &generator->function->blocks.items[index];
    BlockNotes *notes = &builder->notes[index];
    size_t size = generator->variable_count * sizeof(uint32_t);
    uint32_t dominator =
        flow_reaches(&generator->flow, index) ? generator->flow.dominator[index] : 0;
    notes->virtuals = memcpy(arena_alloc(generator->scratch, size),
                             index ? builder->notes[dominator].virtuals : generator->current, size);
    generator->current = notes->virtuals;
    witness_advance(&generator->witness, ALL_FILES);
    notes->is_landing_pad = index > 0 && roll(generator, KNOB_NO_EDIT) && pick(generator, 4) == 0;
    generator->closed = index && !notes->is_landing_pad ? random_forbidden_files(generator) : 0;
    notes->closed_at_start = generator->closed;
    if (notes->is_landing_pad || (index == 0 && generator->knobs[KNOB_FIXED])) {
        generate_live_ins(generator);
        return;
    }
    if (block->predecessor_count < 2 || block->predecessor_count > MOST_PHI_ARGUMENTS ||
        generator->knobs[KNOB_COALESCED] == 100)
        return;
    uint32_t first = pick(generator, generator->variable_count);
    uint32_t end = block->first_instruction + 1 + budget / 2;
    for (uint32_t n = 0;
         n < generator->variable_count && generator->function->instructions.count < end; n++) {
        uint32_t variable = (first + n) % generator->variable_count;
        if (wants_phi(builder, index, variable))
            add_phi(builder, block, variable);
    }
}

static void close_block(Builder *builder, uint32_t index)
{
    Generator *generator = &builder->generator;
    Block *block = &generator->function->blocks.items[index];
    if (index == builder->impossible_block)
        generate_impossible(generator);
    if (index == builder->last_block)
        for (uint32_t v = 0; v < generator->variable_count; v++)
            generate_sink(generator, v);
    if (block->successor_count != 1 || pick(generator, 3) == 0) {
        generate_terminator(generator, block->successor_count);
        block->no_edit_at_end = ALL_FILES;
    } else {
        block->no_edit_at_end = generator->closed;
    }
    builder->notes[index].defining_at_end = generator->witness.defining & block->no_edit_at_end;
    block->instruction_count = generator->function->instructions.count - block->first_instruction;
}

/* The entry's code so far is the live-ins and the copies out of them. */
static bool is_live_in(const Generator *generator, uint32_t operand_count, uint32_t variable)
{
    const Operand *operands = generator->function->operands.items;
    for (uint32_t o = 0; o < operand_count; o++)
        if (!(operands[o].flags & OPERAND_PHYSICAL) &&
            operands[o].reg == generator->current[variable])
            return true;
    return false;
}

static void generate_block(Builder *builder, uint32_t index)
{
    Generator *generator = &builder->generator;
    Function *function = generator->function;
    uint32_t first = function->blocks.items[index].first_instruction = function->instructions.count;
    uint32_t spoken_for = (index ? first : generator->variable_count) + generator->variable_count;
    uint32_t size = generator->knobs[KNOB_SIZE];
    uint32_t blocks_left = function->blocks.count - index;
    uint32_t budget = size > spoken_for ? (size - spoken_for) / blocks_left : 0;
    if (blocks_left > 1)
        budget = budget / 2 + pick(generator, budget + 2);
    open_block(builder, index, budget);
    uint32_t opening_operands = function->operands.count;
    for (uint32_t v = 0; index == 0 && v < generator->variable_count; v++)
        if (!is_live_in(generator, opening_operands, v) && !roll(generator, KNOB_UNDEFINED))
            generate_initializer(generator, v);
    uint32_t end = (index ? first : function->instructions.count) + budget + (blocks_left == 1);
    for (uint32_t tries = 0; function->instructions.count + 1 < end && tries < 4 * budget;
         tries++) {
        if (roll(generator, KNOB_RENAMES))
            generate_rename(generator);
        else
            generate_operation(generator);
    }
    close_block(builder, index);
}

/* An edge must be open where a run would otherwise reach across it into a block that cannot take
 * the registers as they come. */
static void close_edges(Builder *builder)
{
    Generator *generator = &builder->generator;
    Function *function = generator->function;
    for (uint32_t e = 0; e < function->edges.count; e++) {
        Edge *edge = &function->edges.items[e];
        const BlockNotes *to = &builder->notes[edge->to];
        FileMask needed = to->closed_at_start;
        if (to->is_landing_pad || function->blocks.items[edge->to].predecessor_count > 1)
            needed |= builder->notes[edge->from].defining_at_end;
        FileMask closed = to->is_landing_pad ? ALL_FILES : random_forbidden_files(generator);
        edge->no_edit = closed & (FileMask)~needed;
    }
}

static void generate_code(Builder *builder, bool feasible)
{
    Generator *generator = &builder->generator;
    generate_graph(generator);
    uint32_t reachable = generator->flow.reachable_count;
    builder->notes = arena_zeros(generator->scratch, BlockNotes, generator->function->blocks.count);
    builder->last_block = reachable - 1;
    builder->impossible_block = feasible ? NONE : pick(generator, reachable);
    for (uint32_t b = 0; b < generator->function->blocks.count; b++)
        generate_block(builder, b);
    fill_phi_arguments(builder);
    close_edges(builder);
}

Generated generate_function(const Target *target, const Recipe *recipe, uint64_t seed, Arena *arena,
                            Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Generated made = {
        .function = {.name = arena_printf(arena, "seed%llu", (unsigned long long)seed),
                     .target = target,
                     .reserved = target->reserved,
                     .callee_saved = target->callee_saved}};
    Builder builder = {.generator = {.function = &made.function,
                                     .target = target,
                                     .arena = arena,
                                     .scratch = scratch,
                                     .random = random_stream(seed, 0),
                                     .shape = recipe->shape}};
    Generator *generator = &builder.generator;
    Random for_forms = random_stream(seed, STREAM_OF_FORMS);
    draw_knobs(generator, recipe, &for_forms);
    cut_registers(generator);
    choose_clobbers(generator);
    generator->witness = witness_start(&made.function, &generator->random, scratch);
    generate_variables(generator);
    if (generator->variable_count == 0) {
        /* Every register is reserved, so all that can be written is an empty function. */
        vec_push(arena, &made.function.blocks, (Block){.frequency = 1});
        function_link_blocks(&made.function, arena);
        made.feasible = true;
    } else {
        made.feasible = !roll(generator, KNOB_INFEASIBLE);
        generate_code(&builder, made.feasible);
        generator->random = for_forms;
        generate_forms(generator);
    }
    arena_rewind(scratch, mark);
    return made;
}
