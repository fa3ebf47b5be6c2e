/* What the reader and the printer must agree on: the words of the format, and what goes unsaid. */
#pragma once

#include "ir/function.h"

enum {
    TEXT_FORMAT_VERSION = 1,
    MAX_FUNCTION_TEXT = 64 << 20,
    MAX_ITEMS = 1000000, /* instructions, edges, virtual registers, edits and slots, each */
    MAX_BLOCKS = 500000,
    MAX_OPERANDS = 4000000,
    MAX_INSTRUCTION_OPERANDS = 65000,
    MAX_CONSTRAINTS = 16000000,
    MAX_FORM_DIFFERENCE = 1000,
    MAX_FUNCTION_CLOBBERS = 4096,
    MAX_SET_CHANGES = 65536,
    MAX_NAME = 65536
};

#define MAX_FREQUENCY 1e200

typedef enum {
    WORD_OPCODE,           /* the value is an InstructionKind */
    WORD_KIND,             /* likewise */
    WORD_INSTRUCTION_FLAG, /* the value is the flag */
    WORD_OPERAND_FLAG,     /* likewise, or 0 if it is ignored */
    WORD_NO_EDIT,
    WORD_RESERVED, /* it starts another kind of line, or stands for a set */
} WordRole;

typedef struct {
    const char *text;
    uint16_t value;
    uint8_t role;
} Word;

/* Of two words for one flag, the printer uses the first. */
extern const Word known_words[];
extern const uint32_t known_word_count;

/* By EditKind. */
extern const char *const edit_verbs[];
extern const uint32_t edit_verb_count;

/* The kind of an instruction that does not state one. `by_opcode` is what its opcode suggests. */
static inline InstructionKind implied_kind(InstructionKind by_opcode, uint16_t flags)
{
    return flags & INSTRUCTION_KEPT_COPY ? INSTRUCTION_ORDINARY : by_opcode;
}

/* The register of an operand of allocated code that does not state one. */
static inline RegId implied_register(const Instruction *instruction, const Operand *operand,
                                     bool erased)
{
    bool emitted = instruction->kind == INSTRUCTION_ORDINARY && !erased;
    return emitted && operand->flags & OPERAND_PHYSICAL ? (RegId)operand->reg : NO_REG;
}

/* The same for the operands of a rematerialization into `to`. */
static inline RegId implied_remat_register(const Instruction *instruction, const Operand *operand,
                                           RegId to)
{
    return operand->flags & OPERAND_DEF ? to : implied_register(instruction, operand, false);
}

/* The virtual register that its first operand defines, or NONE. */
static inline uint32_t leading_definition(const Function *function, const Instruction *instruction)
{
    if (!instruction->operand_count)
        return NONE;
    const Operand *first = instruction_operands(function, instruction);
    return (first->flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF ? first->reg : NONE;
}

/* The class whose subregisters name the parts of a renaming's definition, or NO_CLASS. */
static inline ClassId class_of_parts(const Target *target, const Operand *definition)
{
    if (definition->flags & OPERAND_PHYSICAL)
        return target->registers[definition->reg].widest_class;
    return definition->cls;
}

/* Whether its last instruction must be a branch or a return, to judge by its successors. */
bool block_must_end_in_branch(const Function *function, const Block *block);

/* The frequency of an edge that is the only way out of its source or into its destination, else a
 * negative number. */
double implied_edge_frequency(const Function *function, const Edge *edge);

/* Replaces the negative frequencies of blocks and edges by estimates. */
void estimate_frequencies(Function *function, Arena *scratch);

/* By virtual register: the one instruction that defines it, NONE, or SEVERAL_DEFINITIONS. */
#define SEVERAL_DEFINITIONS (NONE - 1)
uint32_t *find_definitions(const Function *function, Arena *scratch);

/* The target's clobber of this name, or NULL. */
const Clobber *find_target_clobber(const Target *target, const char *name, size_t length);
