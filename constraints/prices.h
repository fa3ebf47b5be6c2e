/* The one table of prices, made from a function's target, its goal and the weights. The heuristics,
 * the ILP, `explain` and the cost function all read it. Every price is for one execution. */
#pragma once

#include "ir/forms.h"

typedef struct {
    double move, store, load, cheap_remat, dear_remat;
} Weights;

/* The weights of LLVM's own allocation score. */
static inline Weights weights_default(void)
{
    Weights weights = {0.2, 1, 4, 0.2, 1};
    return weights;
}

/* Overrides the weights that `text` names, as in "load=3,move=0.5". */
bool weights_parse(const char *text, Weights *weights, Diagnostic *diagnostic);

typedef struct {
    double move, spill, reload;           /* of one native register */
    double partial_move;                  /* of fewer lanes than that */
    double memory_use, memory_definition; /* an operand that is in its slot */
    uint32_t lanes_per_native;
} FilePrices;

typedef struct {
    FilePrices files[MAX_FILES];
    double priming;    /* or de-priming, of a whole register */
    double other_copy; /* a kept copy between registers that this phase does not allocate */
    double cheap_remat, dear_remat, load_remat;
    double form_move, form_byte; /* for each by which a form differs */
    /* Where slots are lanes of another file: saving the register that holds them. */
    double slot_register;
} Prices;

/* For a function that is compiled for size, the default weights give way to counts of instructions.
 */
Prices prices_make(const Function *function, const Weights *weights);

/* How many native registers this many lanes fill. */
static inline uint32_t natives_in(const FilePrices *file, uint32_t lanes)
{
    return file->lanes_per_native == 1
               ? lanes
               : (lanes + file->lanes_per_native - 1) / file->lanes_per_native;
}

static inline double price_move(const FilePrices *file, uint32_t lanes)
{
    return lanes < file->lanes_per_native ? file->partial_move
                                          : file->move * natives_in(file, lanes);
}

static inline double price_spill(const FilePrices *file, uint32_t lanes)
{
    return file->spill * natives_in(file, lanes);
}

static inline double price_reload(const FilePrices *file, uint32_t lanes)
{
    return file->reload * natives_in(file, lanes);
}

/* For the whole instruction, however many registers it writes. */
static inline double price_remat(const Prices *prices, const Instruction *instruction)
{
    if (instruction->flags & INSTRUCTION_REMAT_LOAD)
        return prices->load_remat;
    return instruction->flags & INSTRUCTION_REMAT_CHEAP ? prices->cheap_remat : prices->dear_remat;
}

static inline double price_memory_operand(const FilePrices *file, const Operand *operand)
{
    return (operand->flags & OPERAND_DEF ? file->memory_definition : file->memory_use) *
           natives_in(file, operand->lane_count);
}

/* How much dearer a form is than the instruction as written. It may be negative. */
static inline double price_form_difference(const Prices *prices, const Function *function,
                                           const Instruction *instruction, uint32_t form)
{
    if (!form)
        return 0;
    const Form *other = instruction_form(function, instruction, form);
    return other->moves * prices->form_move + other->bytes * prices->form_byte;
}

/* How much dearer it is than the instruction's cheapest form. */
double price_form(const Prices *prices, const Function *function, const Instruction *instruction,
                  uint32_t form);

/* One native callee-saved register, where the prologue and the epilogue run this often. */
static inline double price_callee_saved(const FilePrices *file, double saves, double restores)
{
    return saves * file->spill + restores * file->reload;
}
