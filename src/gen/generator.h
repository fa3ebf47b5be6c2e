/* What the parts of the generator share.
 *
 * The graph comes first, then each block's code. Code works on a fixed set of variables, each of
 * one class; a variable stands for the virtual register that was last defined for it.
 */
#pragma once

#include "analysis/flow.h"
#include "gen/recipe.h"
#include "gen/witness.h"

typedef struct {
    ClassId cls;
    bool primed;
} Variable;

typedef struct {
    Function *function;
    const Target *target;
    Arena *arena, *scratch;
    Random random;
    FunctionShape shape;
    uint32_t knobs[KNOB_COUNT];
    Flow flow;
    Variable *variables;
    uint32_t variable_count;
    uint32_t *current; /* by variable: its virtual register here */
    Witness witness;
    /* Files that cannot be edited from the last ordinary instruction to the next. */
    FileMask closed;
    uint32_t first_impossible, impossible_count; /* instructions that must stay as they are */
} Generator;

static inline bool roll(Generator *generator, Knob knob)
{
    return random_chance(&generator->random, generator->knobs[knob]);
}

static inline uint32_t pick(Generator *generator, uint32_t limit)
{
    return random_below(&generator->random, limit);
}

/* graph.c: blocks and edges with their frequencies, and `flow`. A reachable block has a predecessor
 * with a lower number. */
void generate_graph(Generator *generator);

/* variables.c */
void generate_variables(Generator *generator);
uint32_t add_virtual(Generator *generator, ClassId cls);
Operand whole_operand(const Generator *generator, uint32_t virtual, uint8_t flags);
/* The variable or, at times, a subregister of it. */
Operand operand_reading(Generator *generator, uint32_t variable);
/* The same as a definition, of a new virtual register or the current one. It takes effect when the
 * caller stores its `reg` in `current`. */
Operand operand_writing(Generator *generator, uint32_t variable, bool whole);
/* A usable class with the file, lane count and width of `cls`. */
ClassId class_like(Generator *generator, ClassId cls);
/* A variable that `cls` could be copied to or from, or NONE. */
uint32_t variable_like(Generator *generator, ClassId cls, bool primed);

/* code.c */
Instruction *append_instruction(Generator *generator, const char *opcode, InstructionKind kind,
                                const Operand *operands, uint32_t count);
FileMask random_forbidden_files(Generator *generator);
void generate_rename(Generator *generator);
void generate_live_ins(Generator *generator);
void generate_initializer(Generator *generator, uint32_t variable);
void generate_sink(Generator *generator, uint32_t variable);
void generate_operation(Generator *generator);
void generate_terminator(Generator *generator, uint32_t successor_count);

/* forms.c: other forms and operands in memory for the finished code. Each instruction keeps, as one
 * of its forms, the constraints that the witness satisfies. */
void generate_forms(Generator *generator);

/* impossible.c: a few instructions that no allocation satisfies. */
void generate_impossible(Generator *generator);
