#include "support/transitions.h"

#include <math.h>

enum {
    MOST_OPERANDS = 6
};

static const Register *register_of(const TinyMachine *machine, uint32_t id)
{
    return &machine->liveness->function->target->registers[id];
}

static uint32_t lanes_of(const Register *reg)
{
    uint32_t lanes = 0;
    for (uint32_t k = 0; k < reg->lane_count; k++)
        lanes |= 1U << reg->lanes[k];
    return lanes;
}

static bool is_reserved(const TinyMachine *machine, const Register *reg)
{
    return lanes_of(reg) & machine->liveness->function->reserved.words[0];
}

static bool may_coexist(const Operand *operands, uint32_t a, uint32_t b, const Register *of_a,
                        const Register *of_b)
{
    if (operands[a].tied == b)
        return memcmp(of_a->lanes, of_b->lanes, of_a->lane_count * sizeof(LaneId)) == 0;
    bool both_written = operands[a].flags & operands[b].flags & OPERAND_DEF;
    bool early = (operands[a].flags | operands[b].flags) & OPERAND_EARLY_CLOBBER;
    return !(both_written || early) || !(lanes_of(of_a) & lanes_of(of_b));
}

static void list_choices(TinyMachine *machine, uint32_t step, RegId *chosen, uint32_t nth)
{
    const Function *function = machine->liveness->function;
    OperandRange range = step_operands(machine->liveness, step);
    const Operand *operands = function->operands.items + range.first;
    if (nth == range.end - range.first) {
        for (uint32_t o = 0; o < MOST_OPERANDS; o++)
            vec_push(machine->arena, &machine->choices[step], chosen[o]);
        return;
    }
    for (uint32_t c = 0; c < candidate_count(function->target, &operands[nth]); c++) {
        const Register *reg =
            register_of(machine, chosen[nth] = candidate_at(function->target, &operands[nth], c));
        bool legal = operands[nth].flags & OPERAND_PHYSICAL || !is_reserved(machine, reg);
        for (uint32_t other = 0; other < nth; other++)
            legal &= may_coexist(operands, other, nth, register_of(machine, chosen[other]), reg);
        if (legal)
            list_choices(machine, step, chosen, nth + 1);
    }
}

bool tiny_machine_build(TinyMachine *machine, const Liveness *liveness, const Weights *weights,
                        Arena *arena)
{
    const Target *target = liveness->function->target;
    *machine = (TinyMachine){liveness,
                             weights,
                             arena,
                             target->lane_count,
                             arena_zeros(arena, uint32_t, read_point(liveness->step_count)),
                             arena_zeros(arena, IndexVec, liveness->step_count)};
    if (target->file_count > 1 || target->lane_count > MOST_TINY_LANES ||
        liveness->value_count > MOST_TINY_VALUES)
        return false;
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        if (liveness->values[interval->value].primed)
            return false;
        for (Point point = interval->from; point < interval->to; point++)
            machine->live[point] |= 1U << interval->value;
    }
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        RegId chosen[MOST_OPERANDS] = {0};
        if (step_operands(liveness, step).end - step_operands(liveness, step).first > MOST_OPERANDS)
            return false;
        list_choices(machine, step, chosen, 0);
    }
    return true;
}

uint32_t state_count(const TinyMachine *machine, Point point)
{
    int live = __builtin_popcount(machine->live[point]);
    return (uint32_t)fmin(ldexp(pow(live + 1, machine->lane_count), live), UINT32_MAX);
}

State state_at(const TinyMachine *machine, Point point, uint32_t number)
{
    ValueId values[MOST_TINY_VALUES + 1] = {NONE};
    uint32_t count = 1;
    State state = {{NONE, NONE, NONE, NONE}, 0};
    for (uint32_t rest = machine->live[point]; rest; rest &= rest - 1, number /= 2) {
        values[count] = (ValueId)__builtin_ctz(rest);
        state.slots |= (number & 1) << values[count++];
    }
    for (uint32_t lane = 0; lane < machine->lane_count; lane++, number /= count)
        state.lanes[lane] = values[number % count];
    return state;
}

uint32_t state_number(const TinyMachine *machine, Point point, State state)
{
    uint32_t live = machine->live[point];
    uint32_t count = (uint32_t)__builtin_popcount(live);
    uint32_t number = 0;
    for (uint32_t lane = machine->lane_count; lane-- > 0;) {
        ValueId value = state.lanes[lane];
        bool counts = value != NONE && live >> value & 1;
        number = number * (count + 1) +
                 (counts ? 1 + (uint32_t)__builtin_popcount(live & ((1U << value) - 1)) : 0);
    }
    number <<= count;
    for (uint32_t bit = 0; live; live &= live - 1, bit++)
        number |= (state.slots >> __builtin_ctz(live) & 1) << bit;
    return number;
}

/* Runs the step's instruction with these registers. False if a use does not find its value. */
static bool run(const TinyMachine *machine, uint32_t step, const uint32_t *chosen, State *state,
                uint32_t *written)
{
    const Liveness *liveness = machine->liveness;
    OperandRange range = step_operands(liveness, step);
    for_each_input(input, liveness,
                   step) if (state->lanes[register_of(machine, chosen[input.operand - range.first])
                                              ->lanes[input.lane]] != input.value) return false;
    const Clobber *clobber = step_clobber(liveness, step);
    for (uint32_t lane = 0; clobber && lane < machine->lane_count; lane++)
        if (state->lanes[lane] != NONE &&
            clobber->keeps[lane] < liveness->values[state->lanes[lane]].width)
            state->lanes[lane] = NONE;
    *written = 0;
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        const Register *reg = register_of(machine, chosen[index - range.first]);
        if (!(operand->flags & OPERAND_DEF) || !operand_is_allocated(liveness, index))
            continue;
        for (uint32_t k = 0; k < reg->lane_count; k++)
            state->lanes[reg->lanes[k]] = operand_values(liveness, index)[k];
        *written |= operand->flags & OPERAND_PHYSICAL ? 0 : lanes_of(reg);
    }
    return true;
}

/* The arcs that leave one state. */
typedef struct {
    const TinyMachine *machine;
    Arcs *arcs;
    Point to;
    uint32_t number;
    State state;
    double frequency;
} Fan;

static void add_arc(const Fan *fan, State next, uint32_t written, Price price)
{
    Arc arc = {fan->number,
               state_number(fan->machine, fan->to, next),
               written,
               {fan->frequency * price.edits, fan->frequency * price.remats}};
    vec_push(fan->machine->arena, fan->arcs, arc);
}

static void add_runs(const Fan *fan, uint32_t step, Price price)
{
    const IndexVec *choices = &fan->machine->choices[step];
    for (uint32_t c = 0; c < choices->count; c += MOST_OPERANDS) {
        State next = fan->state;
        uint32_t written;
        if (run(fan->machine, step, choices->items + c, &next, &written))
            add_arc(fan, next, written, price);
    }
}

static void add_moves(const Fan *fan, const Register *from)
{
    const TinyMachine *machine = fan->machine;
    const Target *target = machine->liveness->function->target;
    for (const Register *to = target->registers; to < target->registers + target->register_count;
         to++) {
        if (to == from || to->lane_count != from->lane_count || to->width != from->width ||
            is_reserved(machine, to))
            continue;
        State next = fan->state;
        bool carries = false;
        for (uint32_t k = 0; k < to->lane_count; k++) {
            ValueId value = fan->state.lanes[from->lanes[k]];
            next.lanes[to->lanes[k]] =
                value != NONE && machine->liveness->values[value].width <= to->width ? value : NONE;
            carries |= next.lanes[to->lanes[k]] != NONE;
        }
        Edit move = {
            0, EDIT_MOVE, (RegId)(to - target->registers), (RegId)(from - target->registers), 0,
            0, 0};
        if (carries)
            add_arc(fan, next, lanes_of(to),
                    (Price){cost_of_edit(machine->liveness->function, machine->weights, &move) /
                                machine->liveness->function->blocks.items[0].frequency,
                            0});
    }
}

static void add_spills_and_reloads(const Fan *fan, uint32_t lane)
{
    const RegisterFile *file = &fan->machine->liveness->function->target->files[0];
    State next = fan->state;
    if (next.lanes[lane] != NONE && !(next.slots >> next.lanes[lane] & 1)) {
        next.slots |= 1U << next.lanes[lane];
        add_arc(fan, next, 0, (Price){price_of_spill(fan->machine->weights, file), 0});
    }
    next = fan->state;
    for (uint32_t rest = next.slots; rest; rest &= rest - 1) {
        next.lanes[lane] = (ValueId)__builtin_ctz(rest);
        add_arc(fan, next, 1U << lane, (Price){price_of_reload(fan->machine->weights, file), 0});
    }
}

static void add_edits(const Fan *fan)
{
    const TinyMachine *machine = fan->machine;
    const Liveness *liveness = machine->liveness;
    const Function *function = liveness->function;
    for (uint32_t r = 0; r < function->target->register_count; r++)
        if (!is_reserved(machine, register_of(machine, r)))
            add_moves(fan, register_of(machine, r));
    for (uint32_t lane = 0; lane < machine->lane_count; lane++)
        if (!lane_set_has(&function->reserved, lane))
            add_spills_and_reloads(fan, lane);
    for (uint32_t rest = machine->live[fan->to], last = NONE; rest; rest &= rest - 1) {
        uint32_t step = liveness->values[__builtin_ctz(rest)].step;
        if (step != last && step_is_erasable(liveness, step))
            add_runs(
                fan, step,
                (Price){0, price_of_remat(
                               machine->weights,
                               &function->instructions.items[liveness->steps[step].instruction])});
        last = step;
    }
}

Arcs arcs_of_gap(const TinyMachine *machine, Point point, double frequency)
{
    Arcs arcs = {0};
    for (uint32_t s = 0; s < state_count(machine, point); s++)
        add_edits(&(Fan){machine, &arcs, point, s, state_at(machine, point, s), frequency});
    return arcs;
}

Arcs arcs_of_step(const TinyMachine *machine, uint32_t step, bool erased)
{
    Arcs arcs = {0};
    for (uint32_t s = 0; s < state_count(machine, read_point(step)); s++) {
        Fan fan = {machine, &arcs, write_point(step), s, state_at(machine, read_point(step), s), 0};
        if (erased)
            add_arc(&fan, fan.state, 0, (Price){0, 0});
        else
            add_runs(&fan, step, (Price){0, 0});
    }
    return arcs;
}
