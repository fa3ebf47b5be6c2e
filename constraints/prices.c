#include "constraints/prices.h"

Prices prices_make(const Target *target, const Weights *weights)
{
    Prices prices = {.priming = weights->move,
                     .other_copy = weights->move,
                     .cheap_remat = weights->cheap_remat,
                     .dear_remat = weights->dear_remat,
                     .load_remat = weights->load,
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
    }
    return prices;
}
