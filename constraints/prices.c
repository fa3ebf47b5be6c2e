#include "constraints/prices.h"

#include <math.h>
#include <stdlib.h>

/* With the limits on frequencies and scales, this keeps every sum of costs finite. */
static const double MAX_WEIGHT = 1e12;

static double *weight_named(Weights *weights, const char *name, size_t length)
{
    const struct {
        const char *name;
        double *weight;
    } table[] = {
        {"move", &weights->move},
        {"store", &weights->store},
        {"load", &weights->load},
        {"cheap_remat", &weights->cheap_remat},
        {"dear_remat", &weights->dear_remat},
        {"cheap-remat", &weights->cheap_remat},
        {"dear-remat", &weights->dear_remat},
    };
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (strlen(table[i].name) == length && memcmp(table[i].name, name, length) == 0)
            return table[i].weight;
    return NULL;
}

bool weights_parse(const char *text, Weights *weights, Diagnostic *diagnostic)
{
    Weights parsed = *weights;
    while (*(text += strspn(text, ", "))) {
        int length = (int)strcspn(text, "=, ");
        double *weight = weight_named(&parsed, text, (size_t)length);
        if (!weight)
            return diagnose(diagnostic, (SourcePlace){0},
                            "'%.*s' is not a weight (there are move, store, load, cheap_remat and "
                            "dear_remat)",
                            length, text);
        const char *equals = text + length + strspn(text + length, " ");
        char *end = NULL;
        if (*equals == '=')
            *weight = strtod(equals + 1, &end);
        if (!end || end == equals + 1 || !strchr(", ", *end) ||
            !(*weight >= 0 && *weight <= MAX_WEIGHT))
            return diagnose(diagnostic, (SourcePlace){0},
                            "the weight '%.*s' needs a number from 0 to %g, as in %.*s=1.5", length,
                            text, MAX_WEIGHT, length, text);
        text = end;
    }
    *weights = parsed;
    return true;
}

static bool are_default(const Weights *weights)
{
    Weights usual = weights_default();
    return weights->move == usual.move && weights->store == usual.store &&
           weights->load == usual.load && weights->cheap_remat == usual.cheap_remat &&
           weights->dear_remat == usual.dear_remat;
}

Prices prices_make(const Function *function, const Weights *weights)
{
    static const Weights INSTRUCTIONS = {1, 1, 1, 1, 2};
    const Target *target = function->target;
    /* An instruction is about four bytes, and the address of a slot adds two to one. */
    static const double BYTE = 0.25;
    static const double ADDRESS = 0.5;
    bool counts_bytes = function->for_size && are_default(weights);
    if (counts_bytes)
        weights = &INSTRUCTIONS;
    Prices prices = {.priming = weights->move,
                     .other_copy = weights->move,
                     .cheap_remat = weights->cheap_remat,
                     .dear_remat = weights->dear_remat,
                     .load_remat = weights->load,
                     .form_move = weights->move,
                     .form_byte = counts_bytes ? BYTE : 0,
                     .slot_register = weights->store + weights->load};
    for (FileId f = 0; f < target->file_count; f++) {
        const RegisterFile *file = &target->files[f];
        prices.files[f] = (FilePrices){
            .move = weights->move * file->move_scale,
            .spill = (file->spills_are_moves ? weights->move : weights->store) * file->spill_scale,
            .reload = (file->spills_are_moves ? weights->move : weights->load) * file->reload_scale,
            .partial_move = weights->move * file->partial_move_scale,
            .lanes_per_native = file->lanes_per_native,
        };
        prices.files[f].memory_use = counts_bytes ? ADDRESS : prices.files[f].reload;
        prices.files[f].memory_definition = counts_bytes ? ADDRESS : prices.files[f].spill;
    }
    return prices;
}

double price_form(const Prices *prices, const Function *function, const Instruction *instruction,
                  uint32_t form)
{
    double least = 0;
    for (uint32_t other = 1; other <= instruction->form_count; other++)
        least = fmin(least, price_form_difference(prices, function, instruction, other));
    return price_form_difference(prices, function, instruction, form) - least;
}
