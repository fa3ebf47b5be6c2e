/* The cells while one section of code runs on symbols. */
#pragma once

#include "constraints/check/effects.h"

typedef struct {
    Trace *trace;
    Content *contents; /* by cell; left over from another section unless written since `start` */
    uint32_t start, now;
    IndexVec written;
    VEC(Call) calls;
} Machine;

/* Who writes: an instruction or an edit, and NONE for the other. */
typedef struct {
    uint32_t instruction, edit;
} Writer;

static inline Content machine_get(const Machine *machine, CellId cell)
{
    Content content = machine->contents[cell];
    if (content.time <= machine->start)
        content = content_whole(cell);
    return content_after(machine->trace, content, cell, machine->calls.items, machine->calls.count);
}

static inline void machine_set(Machine *machine, CellId cell, Content content)
{
    if (machine->contents[cell].time <= machine->start)
        vec_push(machine->trace->check->scratch, &machine->written, cell);
    content.time = ++machine->now;
    machine->contents[cell] = content;
}

/* Reads each lane of a register, or of the accumulator on it. */
void machine_read(const Machine *machine, const Register *reg, bool primed, Content *contents);
void machine_write(Machine *machine, const Register *reg, bool primed, const Content *contents,
                   Writer writer);

/* Destroys what the accumulators above the register's lanes hold. */
void machine_touch(Machine *machine, const Register *reg, Writer writer);

void machine_call(Machine *machine, const Clobber *clobber, uint32_t instruction);

/* Ends the section and starts the next. `effect` may be NULL if nothing follows the section. */
void machine_finish(Machine *machine, Effect *effect);
