#include "constraints/check/machine.h"

void machine_read(const Machine *machine, const Register *reg, bool primed, Content *contents)
{
    const Accumulator *accumulator =
        primed ? cells_accumulator_on(&machine->trace->cells, reg) : NULL;
    for (uint32_t k = 0; k < reg->lane_count; k++)
        contents[k] = machine_get(machine, accumulator ? accumulator->first + k : reg->lanes[k]);
}

static Content destroyed(Machine *machine, TermKind how, Writer writer)
{
    Term term = {.kind = how, .a = writer.instruction, .b = writer.edit};
    return content_whole(terms_fresh(&machine->trace->terms, term));
}

void machine_touch(Machine *machine, const Register *reg, Writer writer)
{
    const Cells *cells = &machine->trace->cells;
    bool beneath = false;
    for (uint32_t k = 0; cells->accumulators.count && k < reg->lane_count; k++)
        beneath |= lane_set_has(&cells->beneath_accumulators, reg->lanes[k]);
    for (uint32_t a = 0; beneath && a < cells->accumulators.count; a++) {
        const Accumulator *accumulator = &cells->accumulators.items[a];
        if (!registers_overlap(accumulator->reg, reg))
            continue;
        Content lost = destroyed(machine, TERM_NOT_PRIMED, writer);
        for (uint32_t k = 0; k < accumulator->reg->lane_count; k++)
            machine_set(machine, accumulator->first + k, lost);
    }
}

void machine_write(Machine *machine, const Register *reg, bool primed, const Content *contents,
                   Writer writer)
{
    machine_touch(machine, reg, writer);
    if (!primed) {
        for (uint32_t k = 0; k < reg->lane_count; k++)
            machine_set(machine, reg->lanes[k], contents[k]);
        return;
    }
    CellId first = cells_accumulator_on(&machine->trace->cells, reg)->first;
    Content hidden = destroyed(machine, TERM_PRIMED, writer);
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        machine_set(machine, first + k, contents[k]);
        machine_set(machine, reg->lanes[k], hidden);
    }
}

void machine_call(Machine *machine, const Clobber *clobber, uint32_t instruction)
{
    uint32_t kept = 0;
    for (uint32_t c = 0; c < machine->calls.count; c++)
        if (machine->calls.items[c].clobber != clobber)
            machine->calls.items[kept++] = machine->calls.items[c];
    machine->calls.count = kept;
    vec_push(machine->trace->check->scratch, &machine->calls,
             (Call){clobber, instruction, ++machine->now});
}

static Effect effect_so_far(const Machine *machine)
{
    Arena *scratch = machine->trace->check->scratch;
    Effect effect = {.bits = 1, .call_count = machine->calls.count};
    effect.calls = arena_array(scratch, Call, effect.call_count);
    for (uint32_t c = 0; c < effect.call_count; c++)
        effect.calls[c] = machine->calls.items[c];
    while (1U << effect.bits <= machine->written.count + machine->written.count / 2)
        effect.bits++;
    uint32_t mask = (1U << effect.bits) - 1;
    effect.writes = arena_nones(scratch, Write, mask + 1);
    for (uint32_t w = 0; w < machine->written.count; w++) {
        CellId cell = machine->written.items[w];
        uint32_t at = effect_hash(cell, effect.bits);
        while (effect.writes[at].cell != NONE)
            at = (at + 1) & mask;
        effect.writes[at] = (Write){cell, machine->contents[cell]};
        bits_add(effect.filter, effect_hash(cell, FILTER_BITS));
    }
    return effect;
}

void machine_finish(Machine *machine, Effect *effect)
{
    if (effect)
        *effect = effect_so_far(machine);
    machine->start = machine->now;
    machine->written.count = machine->calls.count = 0;
}
