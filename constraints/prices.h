/* The one table of prices, made from a target and the weights. The heuristics, the ILP, `explain`
 * and the cost function all read it. Every price is for one execution. */
#pragma once

#include "ir/function.h"

typedef struct {
    double move, store, load, cheap_remat, dear_remat;
} Weights;

/* The weights of LLVM's own allocation score. */
static inline Weights weights_default(void)
{
    Weights weights = {0.2, 1, 4, 0.2, 1};
    return weights;
}

/* For a function whose goal is size, the default weights give way to counts of instructions. */
static inline Weights weights_for(const Function *function, const Weights *weights)
{
    Weights usual = weights_default();
    Weights counts = {1, 1, 1, 1, 2};
    bool are_usual = weights->move == usual.move && weights->store == usual.store &&
                     weights->load == usual.load && weights->cheap_remat == usual.cheap_remat &&
                     weights->dear_remat == usual.dear_remat;
    return function->for_size && are_usual ? counts : *weights;
}

/* Overrides the weights that `text` names, as in "load=3,move=0.5". */
bool weights_parse(const char *text, Weights *weights, Diagnostic *diagnostic);

typedef struct {
    double move, spill, reload; /* of one native register */
    double partial_move;        /* of fewer lanes than that */
    uint32_t lanes_per_native;
} FilePrices;

typedef struct {
    FilePrices files[MAX_FILES];
    double priming;    /* or de-priming, of a whole register */
    double other_copy; /* a kept copy between registers that this phase does not allocate */
    double cheap_remat, dear_remat, load_remat;
    /* Where slots are lanes of another file: saving the register that holds them. */
    double slot_register;
} Prices;

Prices prices_make(const Target *target, const Weights *weights);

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

/* One native callee-saved register, where the prologue and the epilogue run this often. */
static inline double price_callee_saved(const FilePrices *file, double saves, double restores)
{
    return saves * file->spill + restores * file->reload;
}
