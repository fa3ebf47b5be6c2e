/* What the worker has found so far, in memory that it shares with its parent. It is whole at every
 * instant, so the worker may be killed at any. */
#pragma once

#include "ir/allocation.h"

#include <stdatomic.h>

typedef struct {
    double cost;
    Allocation allocation; /* its arrays are in the ledger too, and have a fixed capacity */
} LedgerEntry;

typedef struct {
    size_t size;
    _Atomic double bound, seconds;
    atomic_bool infeasible, exported, out_of_memory;
    _Atomic(const LedgerEntry *) best; /* NULL until the worker has an allocation */
    LedgerEntry entries[2];
} Ledger;

/* NULL if there is no memory for it. */
Ledger *ledger_open(const Function *function);
void ledger_close(Ledger *ledger);

/* False if the allocation has more edits than there is room for. */
bool ledger_record(Ledger *ledger, const Function *function, const Allocation *allocation,
                   double cost);

Allocation allocation_copy(const Function *function, const Allocation *allocation, Arena *arena);
