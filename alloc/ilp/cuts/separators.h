/* Each looks for broken rows of one kind, adds them, and returns how many. */
#pragma once

#include "alloc/ilp/model/model.h"

uint32_t cut_copies_without_frame(Model *model, const double *solution);
uint32_t cut_lost_values(Model *model, const double *solution, Arena *scratch);
uint32_t cut_crowded_pools(Model *model, const double *solution, Arena *scratch);
uint32_t cut_moves_without_source(Model *model, const double *solution);
uint32_t cut_arrivals_without_repeat(Model *model, const double *solution);
uint32_t cut_misfits(Model *model, const double *solution, Arena *scratch);
uint32_t cut_cycles(Model *model, const double *solution, Arena *scratch);
uint32_t cut_remat_chains(Model *model, const double *solution, Arena *scratch);
uint32_t cut_remat_inputs(Model *model, const double *solution, Arena *scratch);
