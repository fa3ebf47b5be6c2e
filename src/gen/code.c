#include "gen/draft.h"

enum {
    MOST_USES = 12,
    MOST_PIECES = 8
};

FileMask random_forbidden_files(Generator *generator)
{
    if (!roll(generator, KNOB_NO_EDIT))
        return 0;
    return pick(generator, 2) ? ALL_FILES
                              : (FileMask)(1U << pick(generator, generator->target->file_count));
}

Instruction *append_instruction(Generator *generator, const char *opcode, InstructionKind kind,
                                const Operand *operands, uint32_t count)
{
    Function *function = generator->function;
    /* One open place is enough for a gap, and the place before the next instruction is that one. */
    FileMask also_closed = kind == INSTRUCTION_RENAME ? random_forbidden_files(generator) : 0;
    vec_push(generator->arena, &function->instructions,
             (Instruction){.opcode = opcode,
                           .first_operand = function->operands.count,
                           .operand_count = (uint16_t)count,
                           .clobber = NO_CLOBBER,
                           .kind = kind,
                           .no_edit_before = generator->closed | also_closed});
    for (uint32_t o = 0; o < count; o++)
        vec_push(generator->arena, &function->operands, operands[o]);
    return &function->instructions.items[function->instructions.count - 1];
}

static uint32_t any_variable(Generator *generator)
{
    return pick(generator, generator->variable_count);
}

/* A use that can supply lanes of the definition from `lane` on. */
static bool find_piece(Generator *generator, const Operand *definition, uint32_t lane,
                       Operand *piece)
{
    const RegisterClass *classes = generator->target->classes;
    for (uint32_t tries = 0; tries < 6; tries++) {
        uint32_t variable = any_variable(generator);
        *piece = operand_reading(generator, variable);
        piece->into_lane = (uint8_t)lane;
        if (!generator->variables[variable].primed &&
            classes[piece->cls].file == classes[definition->cls].file &&
            lane + piece->lane_count <= definition->lane_count)
            return true;
    }
    return false;
}

/* Fills `uses` and returns how many there are. */
static uint32_t choose_pieces(Generator *generator, uint32_t variable, const Operand *definition,
                              Operand *uses)
{
    uint32_t count = 0;
    bool primed = generator->variables[variable].primed;
    bool inserts = !primed && definition->lane_count > 1 && pick(generator, 3) == 0;
    if (primed || inserts) {
        uint32_t source = variable_like(generator, definition->cls, primed);
        if (source != NONE)
            uses[count++] = whole_operand(generator, generator->current[source], 0);
    }
    if (inserts)
        count += find_piece(generator, definition, pick(generator, definition->lane_count),
                            &uses[count]);
    for (uint32_t lane = 0;
         !primed && !inserts && lane < definition->lane_count && count < MOST_PIECES;) {
        bool found = !roll(generator, KNOB_UNDEFINED) &&
                     find_piece(generator, definition, lane, &uses[count]);
        lane += found ? uses[count++].lane_count : 1;
    }
    return count;
}

void generate_rename(Generator *generator)
{
    uint32_t variable = any_variable(generator);
    Operand operands[1 + MOST_PIECES];
    operands[0] = operand_writing(generator, variable, false);
    uint32_t count = 1 + choose_pieces(generator, variable, &operands[0], operands + 1);
    uint32_t supplied = 0;
    for (uint32_t o = 1; o < count; o++)
        supplied += operands[o].lane_count;
    if (supplied < operands[0].lane_count && generator->knobs[KNOB_UNDEFINED] == 0)
        return;
    const char *opcode = supplied > operands[0].lane_count ? "INSERT_SUBREG" : "REG_SEQUENCE";
    if (count == 1)
        opcode = "IMPLICIT_DEF";
    else if (operands[1].lane_count == operands[0].lane_count && count == 2)
        opcode = "COPY";
    append_instruction(generator, opcode, INSTRUCTION_RENAME, operands, count);
    witness_rename(&generator->witness, operands, count);
    generator->current[variable] = operands[0].reg;
}

static void begin(Generator *generator, Draft *draft, const char *opcode, uint32_t fixed_percent)
{
    witness_advance(&generator->witness, (FileMask)~generator->closed);
    draft_start(draft, opcode, fixed_percent);
}

static void add_uses(Generator *generator, Draft *draft, uint32_t count)
{
    while (count--)
        draft_use(generator, draft, any_variable(generator));
}

static void add_definitions(Generator *generator, Draft *draft, uint32_t count)
{
    uint32_t use_count = draft->count;
    for (uint32_t u = 0; u < use_count && count > 0; u++) {
        bool primed = draft->operands[u].operand.flags & OPERAND_PRIMED;
        if (roll(generator, KNOB_TIES) || primed)
            count -= draft_define_tied(generator, draft, u, primed);
    }
    while (count--)
        draft_define(generator, draft, any_variable(generator), false);
}

void generate_live_ins(Generator *generator)
{
    Draft draft;
    begin(generator, &draft, "liveins", 100);
    draft.flags = INSTRUCTION_LIVE_INS;
    for (uint32_t n = 1 + pick(generator, 3); n > 0; n--) {
        uint32_t variable = any_variable(generator);
        if (!generator->variables[variable].primed)
            draft_define(generator, &draft, variable, true);
    }
    for (uint32_t o = 0; o < draft.count; o++)
        draft.operands[o].operand.flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
    if (draft.count)
        draft_emit(generator, &draft);
}

static void generate_remat(Generator *generator, uint32_t variable, uint32_t input_count)
{
    static const struct {
        const char *opcode;
        InstructionFlag flag;
    } kinds[] = {{"CHEAP", INSTRUCTION_REMAT_CHEAP},
                 {"DEAR", INSTRUCTION_REMAT_DEAR},
                 {"CONSTANT_LOAD", INSTRUCTION_REMAT_LOAD}};
    uint32_t kind = pick(generator, 4) % 3;
    Draft draft;
    begin(generator, &draft, kinds[kind].opcode, 0);
    add_uses(generator, &draft, input_count);
    bool tied =
        draft.count && roll(generator, KNOB_TIES) && pick(generator, 4) == 0 &&
        draft_define_tied(generator, &draft, 0, draft.operands[0].operand.flags & OPERAND_PRIMED);
    if (tied || draft_define(generator, &draft, variable, false))
        draft.flags = kinds[kind].flag;
    draft_emit(generator, &draft);
}

void generate_initializer(Generator *generator, uint32_t variable)
{
    if (roll(generator, KNOB_REMAT)) {
        generate_remat(generator, variable, 0);
        return;
    }
    Draft draft;
    begin(generator, &draft, "LOAD", 0);
    draft_define(generator, &draft, variable, true);
    draft_emit(generator, &draft);
}

void generate_sink(Generator *generator, uint32_t variable)
{
    Draft draft;
    begin(generator, &draft, "STORE", 0);
    draft_use(generator, &draft, variable);
    draft_emit(generator, &draft);
}

static void generate_call(Generator *generator)
{
    const Function *function = generator->function;
    Draft draft;
    begin(generator, &draft, "CALL", 85);
    add_uses(generator, &draft, pick(generator, 4));
    const Clobber *clobber = &function->clobbers.items[pick(generator, function->clobbers.count)];
    if (witness_allows_clobber(&generator->witness, clobber)) {
        witness_clobber(&generator->witness, clobber);
        draft.clobber = clobber;
        draft.flags = INSTRUCTION_NEEDS_FRAME;
    }
    add_definitions(generator, &draft, pick(generator, 4) / 2 + pick(generator, 4) / 3);
    draft_emit(generator, &draft);
}

static void generate_conversion(Generator *generator, uint32_t primed_variable)
{
    bool primes = pick(generator, 2);
    uint32_t source =
        primes ? variable_like(generator, generator->variables[primed_variable].cls, false)
               : primed_variable;
    Draft draft;
    begin(generator, &draft, "OP", 0);
    if (source != NONE && draft_use(generator, &draft, source) &&
        draft.operands[0].operand.lane_count ==
            generator->target->classes[generator->variables[primed_variable].cls].lane_count &&
        class_has_register(generator->target, generator->variables[primed_variable].cls,
                           draft.operands[0].reg) &&
        draft_define_tied(generator, &draft, 0, primes)) {
        draft.opcode = primes ? "PRIME" : "UNPRIME";
        draft.flags = INSTRUCTION_CONVERSION;
    }
    draft_emit(generator, &draft);
}

static void generate_arithmetic(Generator *generator)
{
    Draft draft;
    begin(generator, &draft, "OP", generator->knobs[KNOB_FIXED]);
    bool crowded = roll(generator, KNOB_CROWDED);
    add_uses(generator, &draft, 1 + pick(generator, crowded ? MOST_USES : 3));
    static const uint8_t definition_counts[] = {0, 1, 1, 1, 1, 1, 1, 2};
    add_definitions(generator, &draft, definition_counts[pick(generator, 8)] + crowded);
    draft_emit(generator, &draft);
}

/* It may read more values than there are registers. With the gap before it open, the witness has
 * them all on the stack. */
static void generate_stack_map(Generator *generator)
{
    Operand uses[MOST_USES];
    uint32_t count = 0;
    for (uint32_t n = 0; n < MOST_USES; n++) {
        uint32_t variable = any_variable(generator);
        uses[count] = operand_reading(generator, variable);
        uses[count].flags |= OPERAND_MEMORY;
        count += uses[count].lane_count == 1 && !generator->variables[variable].primed;
    }
    witness_advance(&generator->witness, ALL_FILES);
    append_instruction(generator, "STACKMAP", INSTRUCTION_ORDINARY, uses, count);
    generator->closed = random_forbidden_files(generator);
}

static bool wants_stack_map(Generator *generator)
{
    return generator->knobs[KNOB_NEEDED_FORMS] && !generator->closed &&
           roll(generator, KNOB_NEEDED_FORMS) && roll(generator, KNOB_MEMORY);
}

void generate_operation(Generator *generator)
{
    uint32_t variable = any_variable(generator);
    if (wants_stack_map(generator))
        generate_stack_map(generator);
    else if (roll(generator, KNOB_CALLS))
        generate_call(generator);
    else if (roll(generator, KNOB_REMAT))
        generate_remat(generator, variable, pick(generator, 2) ? 0 : 1 + pick(generator, 2));
    else if (generator->variables[variable].primed && pick(generator, 2))
        generate_conversion(generator, variable);
    else
        generate_arithmetic(generator);
}

void generate_terminator(Generator *generator, uint32_t successor_count)
{
    Draft draft;
    begin(generator, &draft, successor_count ? "BRANCH" : "RET",
          successor_count ? generator->knobs[KNOB_FIXED] : 4 * generator->knobs[KNOB_FIXED]);
    add_uses(generator, &draft, pick(generator, 3));
    /* No copy out of a fixed register could follow it. */
    bool any_fixed = false;
    for (uint32_t o = 0; o < draft.count; o++)
        any_fixed |= draft.operands[o].fixed;
    draft.fixed_percent = 0;
    if (successor_count && !any_fixed && roll(generator, KNOB_NO_EDIT))
        add_definitions(generator, &draft, 1);
    draft_emit(generator, &draft);
}
