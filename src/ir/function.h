/* One allocation problem: a function, or one phase of it, with every constraint spelled out.
 *
 * Registers of files that this phase does not allocate, and reserved registers, do not appear as
 * operands of renamings; allocators ignore a reserved register in any other instruction.
 *
 * A physical register that is not reserved is a variable like a virtual one. A renaming into or out
 * of it is as free as any other; only an operand of an ordinary instruction fixes a value in it.
 *
 * Instructions are numbered through the whole function, block after block, and so are operands.
 */
#pragma once

#include "target/target.h"

typedef enum {
    OPERAND_DEF = 1 << 0,
    OPERAND_PHYSICAL = 1 << 1, /* `reg` is a RegId, not a virtual register */
    /* On a use: its contents do not matter. On a definition of a subregister: the other lanes of
     * the virtual register become undefined. */
    OPERAND_UNDEF = 1 << 2,
    /* Apart from every use of the instruction, undefined ones too, except its own tied use. */
    OPERAND_EARLY_CLOBBER = 1 << 3,
    /* A definition leaves the register primed, and a use needs it primed. Other operands need or
     * leave it unprimed. Renamings carry the state along. */
    OPERAND_PRIMED = 1 << 4,
    /* Wishes, not constraints. The instruction has a short encoding if all operands with the first
     * are in short registers, and operand 0 shares its register with one that has the second. */
    OPERAND_SHORT = 1 << 5,
    OPERAND_SHORT_TIE = 1 << 6,
    OPERAND_WISHES = OPERAND_SHORT | OPERAND_SHORT_TIE,
    /* It may be a stack slot in place of a register, and then reads or writes just its width there.
     * Tied operands are both in one slot, or neither is. */
    OPERAND_MEMORY = 1 << 7,
    /* The flags that differ from form to form. */
    OPERAND_CONSTRAINTS = OPERAND_EARLY_CLOBBER | OPERAND_WISHES | OPERAND_MEMORY,
} OperandFlag;

enum {
    NOT_TIED = UINT16_MAX,
    NO_CLOBBER = UINT16_MAX
};

/* A definition writes its lanes whole, whatever its width; a use reads `width` bytes of each. */
typedef struct {
    uint32_t reg;
    /* What the instruction accepts here, which may be wider than the virtual register's class. It
     * is NO_CLASS for a physical register, and in a renaming it only gives the lane count. */
    ClassId cls;
    uint16_t tied;      /* on both ends: the other one's position in the instruction, or NOT_TIED */
    uint8_t first_lane; /* within the virtual register; 0 for a physical one */
    uint8_t lane_count;
    uint8_t flags;
    uint8_t into_lane;   /* use of a renaming: the first lane of the definition that it supplies */
    uint32_t from_block; /* use of a PHI: the predecessor */
} Operand;

/* What a form asks of one operand, in place of the operand's own fields. */
typedef struct {
    ClassId cls; /* NO_CLASS keeps the operand's; another has its file, lane count and width */
    uint16_t tied;
    uint8_t flags; /* among OPERAND_CONSTRAINTS */
} Constraint;

/* Another way to write an instruction, with the same operands in the same positions. */
typedef struct {
    const char *opcode;
    uint32_t first_constraint; /* one for each operand */
    /* How much more it takes than the instruction as written, or less: work, counted in moves, and
     * code. */
    int16_t moves, bytes;
} Form;

typedef enum {
    INSTRUCTION_ORDINARY,
    /* COPY, REG_SEQUENCE, INSERT_SUBREG, IMPLICIT_DEF and their like. Operand 0 is the definition.
     * All uses are read first. Each supplies lanes from its `into_lane`, later ones over earlier
     * ones, and lanes that none supplies are undefined. It emits no code. */
    INSTRUCTION_RENAME,
    /* Operand 0 is the definition, then one use for each predecessor. PHIs lead their block. */
    INSTRUCTION_PHI,
} InstructionKind;

typedef enum {
    /* It may be repeated wherever its uses, if it has any, hold the same values, and erased when
     * nothing reads its own result. It has one definition, a virtual one, and no clobber. */
    INSTRUCTION_REMAT_CHEAP = 1 << 0,
    INSTRUCTION_REMAT_DEAR = 1 << 1,
    INSTRUCTION_REMAT_LOAD = 1 << 2,
    INSTRUCTION_REMAT = INSTRUCTION_REMAT_CHEAP | INSTRUCTION_REMAT_DEAR | INSTRUCTION_REMAT_LOAD,
    /* Its physical definitions are what the caller or the unwinder left. It emits no code, comes
     * first in its block, and no edit may go before it. */
    INSTRUCTION_LIVE_INS = 1 << 3,
    /* A copy that is no renaming, such as one between files: it counts toward the base cost. */
    INSTRUCTION_KEPT_COPY = 1 << 4,
    /* It needs the stack frame, so the prologue cannot be sunk past it. */
    INSTRUCTION_NEEDS_FRAME = 1 << 5,
    /* A tied conversion that primes or de-primes: it counts toward the base cost. */
    INSTRUCTION_CONVERSION = 1 << 6,
} InstructionFlag;

/* It reads its uses, then applies its clobber, then writes its definitions. */
typedef struct {
    const char *opcode; /* only a label */
    uint32_t first_operand;
    uint16_t operand_count;
    uint16_t clobber; /* index into the function's clobbers, or NO_CLOBBER */
    uint32_t line;    /* in the .ra file; 0 when there is none */
    uint16_t flags;
    uint8_t kind;
    FileMask no_edit_before;
    /* Its other forms, which instructions may share. Only an ordinary one has any, and a repeat
     * of it is always as written, in registers. See forms.h. */
    uint32_t first_form;
    uint8_t form_count;
    uint16_t source; /* from 1, in the function's `sources`; 0 when there is none. */
} Instruction;

enum {
    MAX_SOURCE_LINES = UINT16_MAX
};

typedef struct {
    const char *file;
    const char *caller_file; /* NULL unless it was inlined; else where, in the function itself */
    uint32_t line, caller_line;
} SourceLine;

/* An edit on an edge goes into a new block on that edge. No two edges join the same two blocks. */
typedef struct {
    uint32_t from, to;
    double frequency;
    FileMask no_edit;
} Edge;

typedef struct {
    const char *name; /* may be NULL */
    uint32_t first_instruction, instruction_count;
    double frequency;        /* relative to the entry block's 1 */
    FileMask no_edit_at_end; /* after its last instruction: all files, if that is a branch */
    /* Derived */
    uint32_t first_successor, successor_count;     /* in `edges` */
    uint32_t first_predecessor, predecessor_count; /* in `predecessor_edges` */
} Block;

typedef struct {
    const char *name; /* may be NULL: it is then known by its number */
    ClassId cls;
    const char *variable; /* what the source calls it: "sum", or "p, first"; may be NULL */
} VirtualRegister;

typedef struct {
    const char *name;
    const char *phase; /* NULL unless the function is allocated in several */
    const Target *target;
    VEC(Block) blocks; /* block 0 is the entry, and no edge leads to it */
    VEC(Edge) edges;   /* sorted by `from` */
    VEC(Instruction) instructions;
    VEC(Operand) operands;
    VEC(VirtualRegister) virtuals;
    VEC(Clobber) clobbers;
    VEC(SourceLine) sources;
    VEC(Form) forms;
    VEC(Constraint) constraints;
    LaneSet reserved;
    LaneSet callee_saved; /* writing one costs a save and a restore */
    LaneSet frame_saved;  /* the prologue saves these for its own use, as it does a frame pointer */
    LaneSet short_registers; /* those that short encodings can name */
    bool for_size;           /* it is compiled for few bytes, not for speed */
    bool private_slots;      /* it returns twice, so values may not take turns in a stack slot */
    bool has_calls;          /* its frequencies are those of a run, in which it had `calls` */
    double calls;
    /* Derived */
    uint32_t *predecessor_edges;
} Function;

/* Computes the derived fields from `edges`. */
void function_link_blocks(Function *function, Arena *arena);

static inline const Operand *instruction_operands(const Function *function,
                                                  const Instruction *instruction)
{
    return function->operands.items + instruction->first_operand;
}

/* NULL where it is unknown. */
static inline const SourceLine *instruction_source(const Function *function, uint32_t instruction)
{
    uint32_t number = function->instructions.items[instruction].source;
    return number && number <= function->sources.count ? &function->sources.items[number - 1]
                                                       : NULL;
}

/* Whether the operand is physical, and has one of these lanes. */
static inline bool operand_is_fixed_on(const Target *target, const Operand *operand,
                                       const LaneSet *lanes)
{
    if (!(operand->flags & OPERAND_PHYSICAL))
        return false;
    const Register *reg = &target->registers[operand->reg];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (lane_set_has(lanes, reg->lanes[k]))
            return true;
    return false;
}

static inline bool instruction_has_early_clobber(const Function *function,
                                                 const Instruction *instruction)
{
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        if (instruction_operands(function, instruction)[n].flags & OPERAND_EARLY_CLOBBER)
            return true;
    return false;
}

/* The index in `edges` of the block's nth incoming edge. */
static inline uint32_t block_incoming(const Function *function, const Block *block, uint32_t nth)
{
    return function->predecessor_edges[block->first_predecessor + nth];
}
