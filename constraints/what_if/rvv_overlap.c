/* The overlap rule of the RISC-V vector extension (version 1.0, section 5.2) in place of LLVM's
 * blanket early-clobber. A destination may overlap a source
 *
 *   - of wider elements, in the source's lowest-numbered part;
 *   - of narrower elements, in its own highest-numbered part, if the source fills a register.
 *
 * The model has no such constraint, so the early-clobber is dropped and the forbidden lanes are
 * occupied instead, by instructions that stand for no code:
 *
 *   undef %low.lane0 = OVERLAP_GUARD            %narrow = VNSRL %wide
 *   %wide = VSEXT_VF2 %low(tied), %narrow       OVERLAP_GUARD %wide.lane1
 *
 * Gathers, slides, compressions and indexed loads have rules of their own, and stay as they are.
 * So does an instruction with forms, since the guards would hold for the written one only.
 */
#include "constraints/what_if/steps.h"

#include <fnmatch.h>

static const char GUARD[] = "OVERLAP_GUARD";

enum {
    NARROWS = 1
};

static const struct {
    const char *opcodes;
    uint8_t widening; /* by how much, or NARROWS */
} RULES[] = {
    {"?(Pseudo)V[SZ]EXT?VF8*", 8},
    {"?(Pseudo)V[SZ]EXT?VF4*", 4},
    {"?(Pseudo)V[SZ]EXT?VF2*", 2},
    {"?(Pseudo)V?(F)W@(ADD|SUB|MUL|CVT|SLL)*", 2},
    {"?(Pseudo)V@(NSRL|NSRA|NCLIP|FNCVT|MADC|MSBC)*", NARROWS},
    {"?(Pseudo)VM[SF]@(EQ|NE|LT|LE|GT|GE)*", NARROWS},
};

typedef struct {
    Function *function; /* whose instructions and operands are being written anew */
    Arena *arena;
} Rewriter;

/* 0 if the rule does not cover the instruction. */
static uint32_t widening_of(const Instruction *instruction, const Operand *operands)
{
    uint8_t flags = instruction->operand_count ? operands[0].flags : 0;
    if (!(flags & OPERAND_EARLY_CLOBBER) || flags & (OPERAND_PHYSICAL | OPERAND_MEMORY) ||
        instruction->form_count)
        return 0;
    for (size_t r = 0; r < sizeof RULES / sizeof *RULES; r++)
        if (fnmatch(RULES[r].opcodes, instruction->opcode, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return RULES[r].widening;
    return 0;
}

static Instruction *add_instruction(Rewriter *rewriter, Instruction instruction)
{
    instruction.first_operand = rewriter->function->operands.count;
    instruction.operand_count = 0;
    vec_push(rewriter->arena, &rewriter->function->instructions, instruction);
    return &rewriter->function->instructions.items[rewriter->function->instructions.count - 1];
}

static void add_operand(Rewriter *rewriter, Instruction *last, Operand operand)
{
    vec_push(rewriter->arena, &rewriter->function->operands, operand);
    last->operand_count++;
}

static Instruction *add_guard(Rewriter *rewriter, const Instruction *guarded, FileMask no_edit)
{
    return add_instruction(rewriter, (Instruction){.opcode = GUARD,
                                                   .clobber = NO_CLOBBER,
                                                   .line = guarded->line,
                                                   .no_edit_before = no_edit});
}

static Operand lane_operand(const Function *function, uint32_t variable, uint32_t lane,
                            uint8_t flags)
{
    const Target *target = function->target;
    const RegisterClass *cls = &target->classes[function->virtuals.items[variable].cls];
    LaneId any_lane = target->registers[cls->members[0]].lanes[0];
    RegId single = target_register_at(target, any_lane, 1, cls->width);
    return (Operand){.reg = variable,
                     .cls = target->registers[single].widest_class,
                     .tied = NOT_TIED,
                     .first_lane = (uint8_t)lane,
                     .lane_count = 1,
                     .flags = flags};
}

/* Returns a passthru for `result` whose lanes are defined where no source may be. */
static Operand guard_low_lanes(Rewriter *rewriter, const Instruction *instruction,
                               const Operand *result, uint32_t widening)
{
    Function *function = rewriter->function;
    uint32_t variable = function->virtuals.count;
    vec_push(rewriter->arena, &function->virtuals, {.cls = result->cls});
    for (uint32_t lane = 0; lane < result->lane_count - result->lane_count / widening; lane++) {
        Instruction *guard = add_guard(rewriter, instruction, instruction->no_edit_before);
        uint8_t flags = lane ? OPERAND_DEF : OPERAND_DEF | OPERAND_UNDEF;
        add_operand(rewriter, guard, lane_operand(function, variable, lane, flags));
    }
    return (Operand){.reg = variable, .cls = result->cls, .lane_count = result->lane_count};
}

/* Keeps the lanes of the sources that the result may not overlap alive while it is written. */
static void guard_high_lanes(Rewriter *rewriter, const Instruction *instruction,
                             const Operand *operands)
{
    Instruction *guard = NULL;
    for (const Operand *source = operands + 1; source < operands + instruction->operand_count;
         source++) {
        if (source->flags & (OPERAND_DEF | OPERAND_PHYSICAL | OPERAND_UNDEF))
            continue;
        for (uint32_t lane = operands[0].lane_count; lane < source->lane_count; lane++) {
            guard = guard ? guard : add_guard(rewriter, instruction, ALL_FILES);
            add_operand(
                rewriter, guard,
                lane_operand(rewriter->function, source->reg, source->first_lane + lane, 0));
        }
    }
}

static Operand *copy_instruction(Rewriter *rewriter, const Instruction *instruction,
                                 const Operand *operands, const Operand *extra)
{
    Instruction *copy = add_instruction(rewriter, *instruction);
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        add_operand(rewriter, copy, operands[o]);
    if (extra)
        add_operand(rewriter, copy, *extra);
    return &rewriter->function->operands.items[copy->first_operand];
}

static void rewrite_widening(Rewriter *rewriter, const Instruction *instruction,
                             const Operand *operands, uint32_t widening)
{
    Operand passthru = guard_low_lanes(rewriter, instruction, &operands[0], widening);
    bool is_tied = operands[0].tied != NOT_TIED;
    Operand *copy = copy_instruction(rewriter, instruction, operands, is_tied ? NULL : &passthru);
    copy[0].flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
    copy[0].tied = is_tied ? operands[0].tied : instruction->operand_count;
    copy[copy[0].tied] = passthru;
}

/* A guard reads the source's variable after the instruction, so that must not redefine it. */
static bool redefines_a_source(const Instruction *instruction, const Operand *operands)
{
    for (uint32_t o = 1; o < instruction->operand_count; o++)
        if (!(operands[o].flags & OPERAND_PHYSICAL) && operands[o].reg == operands[0].reg &&
            o != operands[0].tied)
            return true;
    return false;
}

static void rewrite_instruction(Rewriter *rewriter, const Instruction *instruction,
                                const Operand *operands)
{
    uint32_t widening = widening_of(instruction, operands);
    bool has_passthru = widening && operands[0].tied != NOT_TIED &&
                        !(operands[operands[0].tied].flags & OPERAND_UNDEF);
    if (widening == NARROWS && !redefines_a_source(instruction, operands)) {
        copy_instruction(rewriter, instruction, operands, NULL)->flags &=
            (uint8_t)~OPERAND_EARLY_CLOBBER;
        guard_high_lanes(rewriter, instruction, operands);
    } else if (widening > NARROWS && operands[0].lane_count >= widening && !has_passthru) {
        rewrite_widening(rewriter, instruction, operands, widening);
    } else {
        copy_instruction(rewriter, instruction, operands, NULL);
    }
}

void what_if_allow_rvv_overlap(Function *function, Arena *arena)
{
    const Function old = *function;
    Rewriter rewriter = {function, arena};
    function->blocks.count = function->blocks.capacity = 0;
    function->instructions.count = function->instructions.capacity = 0;
    function->operands.count = function->operands.capacity = 0;
    function->virtuals.capacity = 0;
    for (uint32_t b = 0; b < old.blocks.count; b++) {
        Block block = old.blocks.items[b];
        const Instruction *instructions = old.instructions.items + block.first_instruction;
        block.first_instruction = function->instructions.count;
        for (uint32_t i = 0; i < block.instruction_count; i++)
            rewrite_instruction(&rewriter, &instructions[i],
                                instruction_operands(&old, &instructions[i]));
        block.instruction_count = function->instructions.count - block.first_instruction;
        vec_push(arena, &function->blocks, block);
    }
}
