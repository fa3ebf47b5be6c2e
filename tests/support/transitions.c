#include "support/transitions.h"

#include <math.h>

enum {
    ALL_TINY_LANES = (1 << MOST_TINY_LANES) - 1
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

/* NULL stands for a slot. */
static bool may_coexist(const Operand *a, const Operand *b, bool tied, const Register *of_a,
                        const Register *of_b)
{
    if (!of_a || !of_b)
        return !tied || of_a == of_b;
    if (tied)
        return memcmp(of_a->lanes, of_b->lanes, of_a->lane_count * sizeof(LaneId)) == 0;
    bool both_written = a->flags & b->flags & OPERAND_DEF;
    bool early = (a->flags | b->flags) & OPERAND_EARLY_CLOBBER;
    return !(both_written || early) || !(lanes_of(of_a) & lanes_of(of_b));
}

static const Register *register_or_slot(const TinyMachine *machine, RegId id)
{
    return id == NO_REG ? NULL : register_of(machine, id);
}

/* A definition in memory writes only its own width. */
static bool fits_in_memory(const TinyMachine *machine, const Operand *operand, uint32_t index)
{
    const Liveness *liveness = machine->liveness;
    if (!(operand->flags & OPERAND_MEMORY) || operand->lane_count > 1)
        return false;
    ValueId value = operand_values(liveness, index)[0];
    return value != NONE &&
           (!(operand->flags & OPERAND_DEF) ||
            liveness->values[value].width <= operand_width(liveness->function->target, operand));
}

static void list_choices(TinyMachine *machine, uint32_t step, uint32_t form, TinyChoice choice,
                         uint32_t nth)
{
    const Function *function = machine->liveness->function;
    OperandRange range = step_operands(machine->liveness, step);
    if (nth == range.end - range.first) {
        vec_push(machine->arena, &machine->choices[step], choice);
        return;
    }
    const Instruction *instruction = step_instruction(machine->liveness, step);
    Operand operand = operand_in_form(function, instruction, form, nth);
    uint32_t count = candidate_count(function->target, &operand);
    for (uint32_t c = 0; c < count + fits_in_memory(machine, &operand, range.first + nth); c++) {
        choice.registers[nth] = c < count ? candidate_at(function->target, &operand, c) : NO_REG;
        const Register *reg = register_or_slot(machine, choice.registers[nth]);
        if (!reg) {
            choice.price += price_memory_operand(machine->prices.files, &operand);
            choice.overwritten |= (uint32_t)(operand.tied != NOT_TIED) << nth;
            choice.as_written = false;
        }
        bool legal = !reg || operand.flags & OPERAND_PHYSICAL || !is_reserved(machine, reg);
        for (uint32_t n = 0; n < nth; n++) {
            Operand other = operand_in_form(function, instruction, form, n);
            legal &= may_coexist(&other, &operand, operand.tied == n,
                                 register_or_slot(machine, choice.registers[n]), reg);
        }
        if (legal)
            list_choices(machine, step, form, choice, nth + 1);
    }
}

static void list_forms(TinyMachine *machine, uint32_t step)
{
    const Liveness *liveness = machine->liveness;
    if (liveness->steps[step].instruction == NONE) {
        list_choices(machine, step, 0, (TinyChoice){0}, 0);
        return;
    }
    const Instruction *instruction = step_instruction(liveness, step);
    for (uint32_t form = 0; form <= instruction->form_count; form++)
        list_choices(machine, step, form,
                     (TinyChoice){.price = price_form(&machine->prices, liveness->function,
                                                      instruction, form),
                                  .as_written = !form},
                     0);
}

bool tiny_machine_build(TinyMachine *machine, const Liveness *liveness, const Weights *weights,
                        Arena *arena)
{
    const Target *target = liveness->function->target;
    *machine = (TinyMachine){liveness,
                             weights,
                             prices_make(liveness->function, weights),
                             arena,
                             target->lane_count,
                             arena_zeros(arena, uint32_t, read_point(liveness->step_count)),
                             0,
                             arena_zeros(arena, TinyChoices, liveness->step_count)};
    if (target->file_count > 1 || target->lane_count > MOST_TINY_LANES ||
        liveness->value_count > MOST_TINY_VALUES)
        return false;
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        machine->primeable |= (uint32_t)liveness->values[interval->value].primed << interval->value;
        for (Point point = interval->from; point < interval->to; point++)
            machine->live[point] |= 1U << interval->value;
    }
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (step_operands(liveness, step).end - step_operands(liveness, step).first >
            MOST_TINY_OPERANDS)
            return false;
        list_forms(machine, step);
    }
    return true;
}

/* A lane is a digit: 0 if it is empty, then each live value, then each that is primed now. */
static uint32_t digit_count(const TinyMachine *machine, Point point)
{
    return 1 + bits_count(machine->live[point]) +
           bits_count(machine->live[point] & machine->primeable);
}

uint32_t state_count(const TinyMachine *machine, Point point)
{
    return (uint32_t)fmin(ldexp(pow(digit_count(machine, point), machine->lane_count),
                                (int)bits_count(machine->live[point])),
                          UINT32_MAX);
}

TinyState state_at(const TinyMachine *machine, Point point, uint32_t number)
{
    ValueId values[2 * MOST_TINY_VALUES + 1] = {NONE};
    uint32_t count = 1;
    TinyState state = {{NONE, NONE, NONE, NONE}, 0, 0};
    for (uint32_t rest = machine->live[point]; rest; rest &= rest - 1, number /= 2) {
        values[count] = (ValueId)__builtin_ctz(rest);
        state.slots |= (number & 1) << values[count++];
    }
    uint32_t first_primed = count;
    for (uint32_t rest = machine->live[point] & machine->primeable; rest; rest &= rest - 1)
        values[count++] = (ValueId)__builtin_ctz(rest);
    for (uint32_t lane = 0; lane < machine->lane_count; lane++, number /= count) {
        state.lanes[lane] = values[number % count];
        state.primed |= (uint32_t)(number % count >= first_primed) << lane;
    }
    return state;
}

uint32_t state_number(const TinyMachine *machine, Point point, TinyState state)
{
    uint32_t live = machine->live[point];
    uint32_t number = 0;
    for (uint32_t lane = machine->lane_count; lane-- > 0;) {
        ValueId value = state.lanes[lane];
        number *= digit_count(machine, point);
        if (value == NONE || !(live >> value & 1))
            continue;
        uint32_t before = live & ((1U << value) - 1);
        number += 1 + (state.primed >> lane & 1
                           ? bits_count(live) + bits_count(before & machine->primeable)
                           : bits_count(before));
    }
    number <<= bits_count(live);
    for (uint32_t bit = 0; live; live &= live - 1, bit++)
        number |= (state.slots >> __builtin_ctz(live) & 1) << bit;
    return number;
}

/* The lanes that the value listed in `lane` takes. */
static uint32_t lanes_held(const TinyMachine *machine, const TinyState *state, uint32_t lane)
{
    ValueId value = state->lanes[lane];
    return value == NONE ? 0 : ((1U << value_lanes(machine->liveness, value)) - 1) << lane;
}

static bool can_hold(const TinyMachine *machine, ValueId value, uint32_t lane)
{
    const Function *function = machine->liveness->function;
    const Value *held = &machine->liveness->values[value];
    return !(((1U << held->lane_count) - 1) << lane & function->reserved.words[0]) &&
           (held->lane_count == 1 ||
            class_register_at(function->target, held->cls, (LaneId)lane) != NO_REG);
}

/* Not every number is a state that the machine can be in. */
static bool is_possible(const TinyMachine *machine, const TinyState *state)
{
    for (uint32_t lane = 0, taken = 0; lane < machine->lane_count; lane++) {
        if (state->lanes[lane] != NONE &&
            (taken >> lane & 1 || !can_hold(machine, state->lanes[lane], lane)))
            return false;
        taken |= lanes_held(machine, state, lane);
    }
    return true;
}

/* Drops the values that have any of `lanes`, of those that are listed in a lane of `among`. */
static void destroy(const TinyMachine *machine, TinyState *state, uint32_t lanes, uint32_t among)
{
    for (uint32_t lane = 0; lane < machine->lane_count; lane++) {
        if (!(among >> lane & 1) || !(lanes_held(machine, state, lane) & lanes))
            continue;
        state->lanes[lane] = NONE;
        state->primed &= ~(1U << lane);
    }
}

/* False if a use does not find its value. Any but a primed read destroys a primed register. */
static bool read_uses(const TinyMachine *machine, uint32_t step, const RegId *chosen,
                      TinyState *state)
{
    const Liveness *liveness = machine->liveness;
    const Operand *operands = liveness->function->operands.items;
    uint32_t first = step_operands(liveness, step).first;
    for_each_operand (index, liveness, step)
        if (!(operands[index].flags & (OPERAND_DEF | OPERAND_PRIMED)) &&
            chosen[index - first] != NO_REG)
            destroy(machine, state, lanes_of(register_of(machine, chosen[index - first])),
                    state->primed);
    for_each_input (input, liveness, step) {
        if (chosen[input.operand - first] == NO_REG) {
            if (!(state->slots >> input.value & 1))
                return false;
            continue;
        }
        LaneId lane = register_of(machine, chosen[input.operand - first])->lanes[input.lane];
        if (state->lanes[lane] != input.value ||
            !(state->primed >> lane & 1) != !(operands[input.operand].flags & OPERAND_PRIMED))
            return false;
        input.lane += value_lanes(liveness, input.value) - 1;
    }
    return true;
}

/* False if two ties want the one slot that a value has here. */
static bool take_over_slots(const TinyMachine *machine, uint32_t step, uint32_t overwritten,
                            TinyState *state)
{
    for_each_input (input, machine->liveness, step) {
        if (!(overwritten >> (input.operand - step_operands(machine->liveness, step).first) & 1))
            continue;
        if (!(state->slots >> input.value & 1))
            return false;
        state->slots &= ~(1U << input.value);
    }
    return true;
}

/* Runs the step's instruction with these registers. False if a use does not find its value. */
static bool run(const TinyMachine *machine, uint32_t step, const TinyChoice *choice,
                TinyState *state, uint32_t *written)
{
    const Liveness *liveness = machine->liveness;
    const RegId *chosen = choice->registers;
    if (!read_uses(machine, step, chosen, state) ||
        !take_over_slots(machine, step, choice->overwritten, state))
        return false;
    const Clobber *clobber = step_clobber(liveness, step);
    for (uint32_t lane = 0; clobber && lane < machine->lane_count; lane++)
        for (uint32_t first = 0; first <= lane; first++)
            if (state->lanes[first] != NONE &&
                clobber->keeps[lane] < liveness->values[state->lanes[first]].width)
                destroy(machine, state, 1U << lane, 1U << first);
    *written = 0;
    for_each_operand (index, liveness, step) {
        const Operand *operand = &liveness->function->operands.items[index];
        const Register *reg =
            register_or_slot(machine, chosen[index - step_operands(liveness, step).first]);
        const ValueId *values = operand_values(liveness, index);
        if (!(operand->flags & OPERAND_DEF))
            continue;
        if (!reg) {
            state->slots |= 1U << values[0];
            continue;
        }
        destroy(machine, state, lanes_of(reg), ALL_TINY_LANES);
        for (uint32_t k = 0; k < reg->lane_count; k += value_lanes(liveness, values[k]))
            state->lanes[reg->lanes[k]] = values[k];
        state->primed |= operand->flags & OPERAND_PRIMED ? 1U << reg->lanes[0] : 0;
        *written |= operand->flags & OPERAND_PHYSICAL ? 0 : lanes_of(reg);
    }
    return true;
}

/* The transitions that leave one state. */
typedef struct {
    const TinyMachine *machine;
    Transitions *transitions;
    Point to;
    uint32_t number;
    TinyState state;
    double frequency;
} StateFan;

static void add_transition(const StateFan *fan, TinyState next, uint32_t written, bool needs_frame,
                           TinyPrice price)
{
    Transition transition = {fan->number,
                             state_number(fan->machine, fan->to, next),
                             written,
                             needs_frame,
                             {fan->frequency * price.edits, fan->frequency * price.remats}};
    vec_push(fan->machine->arena, fan->transitions, transition);
}

static bool is_callee_saved(const TinyMachine *machine, const Register *reg)
{
    return reg && lanes_of(reg) & machine->liveness->function->callee_saved.words[0];
}

/* The input's own physical registers are in its needs already. */
static bool needs_frame(const TinyMachine *machine, uint32_t step, const RegId *chosen)
{
    const Liveness *liveness = machine->liveness;
    for_each_operand (index, liveness, step) {
        const Register *reg =
            register_or_slot(machine, chosen[index - step_operands(liveness, step).first]);
        if (!reg || (!(liveness->function->operands.items[index].flags & OPERAND_PHYSICAL) &&
                     is_callee_saved(machine, reg)))
            return true;
    }
    return false;
}

static void add_runs(const StateFan *fan, uint32_t step, bool repeats)
{
    const TinyMachine *machine = fan->machine;
    const TinyChoices *choices = &machine->choices[step];
    double remat =
        repeats ? price_remat(&machine->prices, step_instruction(machine->liveness, step)) : 0;
    for (const TinyChoice *choice = choices->items; choice != choices->items + choices->count;
         choice++) {
        TinyState next = fan->state;
        uint32_t written;
        if ((choice->as_written || !repeats) && run(machine, step, choice, &next, &written))
            add_transition(fan, next, written, needs_frame(machine, step, choice->registers),
                           (TinyPrice){repeats ? 0 : choice->price, remat});
    }
}

static void add_edit(const StateFan *fan, TinyState next, EditKind kind, const Register *to,
                     const Register *from)
{
    const Function *function = fan->machine->liveness->function;
    const Register *registers = function->target->registers;
    Edit edit = {.kind = kind,
                 .to = to ? (RegId)(to - registers) : NO_REG,
                 .from = from ? (RegId)(from - registers) : NO_REG};
    add_transition(fan, next, to ? lanes_of(to) : 0,
                   kind == EDIT_SPILL || kind == EDIT_RELOAD || is_callee_saved(fan->machine, to) ||
                       is_callee_saved(fan->machine, from),
                   (TinyPrice){cost_of_edit(function, fan->machine->weights, &edit) /
                                   function->blocks.items[0].frequency,
                               0});
}

/* Whether a move of `from` to `to` takes along all of the value that is listed in its lane k. */
static bool carries(const StateFan *fan, const Register *from, const Register *to, uint32_t k)
{
    ValueId value = fan->state.lanes[from->lanes[k]];
    if (value == NONE || fan->machine->liveness->values[value].width > to->width ||
        !can_hold(fan->machine, value, to->lanes[k]))
        return false;
    for (uint32_t n = 1; n < value_lanes(fan->machine->liveness, value); n++)
        if (k + n >= to->lane_count || from->lanes[k + n] != from->lanes[k] + n ||
            to->lanes[k + n] != to->lanes[k] + n)
            return false;
    return true;
}

static void add_moves(StateFan fan, const Register *from)
{
    const TinyMachine *machine = fan.machine;
    const Target *target = machine->liveness->function->target;
    destroy(machine, &fan.state, lanes_of(from), fan.state.primed);
    for (const Register *to = target->registers; to < target->registers + target->register_count;
         to++) {
        if (to == from || to->lane_count != from->lane_count || to->width != from->width ||
            is_reserved(machine, to))
            continue;
        TinyState next = fan.state;
        destroy(machine, &next, lanes_of(to), ALL_TINY_LANES);
        bool carries_any = false;
        for (uint32_t k = 0; k < to->lane_count; k++) {
            if (!carries(&fan, from, to, k))
                continue;
            next.lanes[to->lanes[k]] = fan.state.lanes[from->lanes[k]];
            carries_any = true;
        }
        if (carries_any)
            add_edit(&fan, next, EDIT_MOVE, to, from);
    }
}

/* The register that holds just this value from `lane` on. */
static const Register *holder(const TinyMachine *machine, ValueId value, uint32_t lane)
{
    const Target *target = machine->liveness->function->target;
    const Value *held = &machine->liveness->values[value];
    return register_of(machine, held->lane_count > 1
                                    ? class_register_at(target, held->cls, (LaneId)lane)
                                    : target_register_at(target, (LaneId)lane, 1, held->width));
}

static void add_edits_of_lane(const StateFan *fan, uint32_t lane)
{
    const TinyMachine *machine = fan->machine;
    ValueId held = fan->state.lanes[lane];
    bool primed = fan->state.primed >> lane & 1;
    if (held != NONE && !primed && !(fan->state.slots >> held & 1)) {
        TinyState next = fan->state;
        next.slots |= 1U << held;
        add_edit(fan, next, EDIT_SPILL, NULL, holder(machine, held, lane));
    }
    if (held != NONE && machine->primeable >> held & 1) {
        TinyState next = fan->state;
        next.primed ^= 1U << lane;
        add_edit(fan, next, primed ? EDIT_UNPRIME : EDIT_PRIME, holder(machine, held, lane), NULL);
    }
    for (uint32_t rest = fan->state.slots; rest; rest &= rest - 1) {
        ValueId value = (ValueId)__builtin_ctz(rest);
        if (!can_hold(machine, value, lane))
            continue;
        TinyState next = fan->state;
        destroy(machine, &next, lanes_of(holder(machine, value, lane)), ALL_TINY_LANES);
        next.lanes[lane] = value;
        add_edit(fan, next, EDIT_RELOAD, holder(machine, value, lane), NULL);
    }
}

static void add_edits(const StateFan *fan)
{
    const TinyMachine *machine = fan->machine;
    const Liveness *liveness = machine->liveness;
    const Function *function = liveness->function;
    for (uint32_t r = 0; r < function->target->register_count; r++)
        if (!is_reserved(machine, register_of(machine, r)))
            add_moves(*fan, register_of(machine, r));
    for (uint32_t lane = 0; lane < machine->lane_count; lane++)
        add_edits_of_lane(fan, lane);
    for (uint32_t rest = machine->live[fan->to], last = NONE; rest; rest &= rest - 1) {
        uint32_t step = liveness->values[__builtin_ctz(rest)].step;
        if (step != last && step_is_erasable(liveness, step))
            add_runs(fan, step, true);
        last = step;
    }
}

Transitions transitions_of_gap(const TinyMachine *machine, Point point, double frequency)
{
    Transitions transitions = {0};
    for (uint32_t s = 0; s < state_count(machine, point); s++) {
        StateFan fan = {machine, &transitions, point, s, state_at(machine, point, s), frequency};
        if (is_possible(machine, &fan.state))
            add_edits(&fan);
    }
    return transitions;
}

Transitions transitions_of_step(const TinyMachine *machine, uint32_t step, bool erased)
{
    Transitions transitions = {0};
    for (uint32_t s = 0; s < state_count(machine, read_point(step)); s++) {
        StateFan fan = {machine,
                        &transitions,
                        write_point(step),
                        s,
                        state_at(machine, read_point(step), s),
                        step_frequency(machine->liveness, step)};
        if (!is_possible(machine, &fan.state))
            continue;
        if (erased)
            add_transition(&fan, fan.state, 0, false, (TinyPrice){0, 0});
        else
            add_runs(&fan, step, false);
    }
    return transitions;
}
