/* Whether allocated code goes on to read what a register holds, by a bounded search forward. It
 * keeps no facts, so the allocation may change between questions. */
#pragma once

#include "ir/allocation.h"

enum {
    EDIT_DROPPED = UINT8_MAX /* as the kind of an edit: it is as good as gone */
};

typedef struct {
    const Function *function;
    const Allocation *allocation;
    uint32_t *first_edit; /* by place, and one more */
    /* Private */
    uint32_t *searched, search; /* by block: the last search that entered it */
    uint64_t *entered_with;     /* by block: the lanes that it was looking for then */
    uint32_t steps_left;
} Readers;

Readers readers_index(const Function *function, const Allocation *allocation, Arena *arena);

/* From edit `edit` on, which is at `place` in `block` or else the first one after it. If in doubt,
 * true. */
bool register_may_be_read(Readers *readers, const Register *reg, uint32_t block, Place place,
                          uint32_t edit);

/* A bit for each lane of `reg` that the edit reads, or writes. */
uint64_t lanes_read_by_edit(const Readers *readers, const Edit *edit, const Register *reg);
uint64_t lanes_written_by_edit(const Readers *readers, const Edit *edit, const Register *reg);

/* The same for the lanes of a register, which may be NO_REG. */
uint64_t lanes_shared_with(const Target *target, RegId other, const Register *reg);
