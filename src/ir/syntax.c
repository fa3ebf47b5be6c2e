#include "ir/syntax.h"

#include "ir/allocation.h"
#include "support/hash_table.h"

const Word known_words[] = {
    {"COPY", INSTRUCTION_RENAME, WORD_OPCODE},
    {"REG_SEQUENCE", INSTRUCTION_RENAME, WORD_OPCODE},
    {"INSERT_SUBREG", INSTRUCTION_RENAME, WORD_OPCODE},
    {"EXTRACT_SUBREG", INSTRUCTION_RENAME, WORD_OPCODE},
    {"SUBREG_TO_REG", INSTRUCTION_RENAME, WORD_OPCODE},
    {"IMPLICIT_DEF", INSTRUCTION_RENAME, WORD_OPCODE},
    {"KILL_PAIR", INSTRUCTION_RENAME, WORD_OPCODE},
    {"BUILD_UACC", INSTRUCTION_RENAME, WORD_OPCODE},
    {"PHI", INSTRUCTION_PHI, WORD_OPCODE},
    {"ordinary", INSTRUCTION_ORDINARY, WORD_KIND},
    {"rename", INSTRUCTION_RENAME, WORD_KIND},
    {"phi", INSTRUCTION_PHI, WORD_KIND},
    {"remat-cheap", INSTRUCTION_REMAT_CHEAP, WORD_INSTRUCTION_FLAG},
    {"remat-dear", INSTRUCTION_REMAT_DEAR, WORD_INSTRUCTION_FLAG},
    {"remat-load", INSTRUCTION_REMAT_LOAD, WORD_INSTRUCTION_FLAG},
    {"live-ins", INSTRUCTION_LIVE_INS, WORD_INSTRUCTION_FLAG},
    {"kept-copy", INSTRUCTION_KEPT_COPY, WORD_INSTRUCTION_FLAG},
    {"needs-frame", INSTRUCTION_NEEDS_FRAME, WORD_INSTRUCTION_FLAG},
    {"conversion", INSTRUCTION_CONVERSION, WORD_INSTRUCTION_FLAG},
    {"def", OPERAND_DEF, WORD_OPERAND_FLAG},
    {"implicit-def", OPERAND_DEF, WORD_OPERAND_FLAG},
    {"undef", OPERAND_UNDEF, WORD_OPERAND_FLAG},
    {"early-clobber", OPERAND_EARLY_CLOBBER, WORD_OPERAND_FLAG},
    {"primed", OPERAND_PRIMED, WORD_OPERAND_FLAG},
    {"short-register", OPERAND_SHORT, WORD_OPERAND_FLAG},
    {"short-tie", OPERAND_SHORT_TIE, WORD_OPERAND_FLAG},
    {"or-memory", OPERAND_MEMORY, WORD_OPERAND_FLAG},
    {"implicit", 0, WORD_OPERAND_FLAG},
    {"killed", 0, WORD_OPERAND_FLAG},
    {"dead", 0, WORD_OPERAND_FLAG},
    {"renamable", 0, WORD_OPERAND_FLAG},
    {"no-edit", 0, WORD_NO_EDIT},
    {"ralab", 0, WORD_RESERVED},
    {"target", 0, WORD_RESERVED},
    {"function", 0, WORD_RESERVED},
    {"clobber", 0, WORD_RESERVED},
    {"private-slots", 0, WORD_RESERVED},
    {"for-size", 0, WORD_RESERVED},
    {"unreachable", 0, WORD_RESERVED},
    {"edge", 0, WORD_RESERVED},
    {"all", 0, WORD_RESERVED},
    {"none", 0, WORD_RESERVED},
};
const uint32_t known_word_count = sizeof known_words / sizeof *known_words;

const char *const edit_verbs[] = {
    [EDIT_MOVE] = "move",   [EDIT_SPILL] = "spill", [EDIT_RELOAD] = "reload",
    [EDIT_REMAT] = "remat", [EDIT_PRIME] = "prime", [EDIT_UNPRIME] = "unprime",
};
const uint32_t edit_verb_count = sizeof edit_verbs / sizeof *edit_verbs;

bool block_must_end_in_branch(const Function *function, const Block *block)
{
    if (!block->instruction_count || block->successor_count == 1)
        return false;
    const Instruction *last =
        &function->instructions.items[block->first_instruction + block->instruction_count - 1];
    return last->kind == INSTRUCTION_ORDINARY && !(last->flags & INSTRUCTION_LIVE_INS);
}

double implied_edge_frequency(const Function *function, const Edge *edge)
{
    const Block *from = &function->blocks.items[edge->from];
    const Block *to = &function->blocks.items[edge->to];
    if (from->successor_count == 1)
        return from->frequency;
    return to->predecessor_count == 1 ? to->frequency : -1;
}

uint32_t *find_definitions(const Function *function, Arena *scratch)
{
    uint32_t *definitions = arena_nones(scratch, uint32_t, function->virtuals.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t o = 0; o < instruction->operand_count; o++) {
            const Operand *operand = &instruction_operands(function, instruction)[o];
            if ((operand->flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF)
                definitions[operand->reg] =
                    definitions[operand->reg] == NONE ? i : SEVERAL_DEFINITIONS;
        }
    }
    return definitions;
}

const Clobber *find_target_clobber(const Target *target, const char *name, size_t length)
{
    for (uint32_t c = 0; c < target->clobber_count; c++)
        if (name_is(target->clobbers[c].name, name, length))
            return &target->clobbers[c];
    return NULL;
}
