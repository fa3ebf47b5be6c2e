/* Orders transfers that happen at once, so that none overwrites what another has still to read.
 *
 *   {a <- b, b <- a, c <- a}   becomes   c <- a; a <- b; b <- c
 *
 * A cycle is broken through a copy that exists already, else a free register, else a stack slot.
 * Primed registers are de-primed first and primed again last.
 */
#pragma once

#include "alloc/realize/transfer.h"
#include "alloc/shared/operand_registers.h"

/* Appends the edits to the allocation. No two transfers may share a destination. */
void parallel_moves_order(MoveOrderer *orderer, const MoveSite *site, const Transfer *transfers,
                          uint32_t count);
