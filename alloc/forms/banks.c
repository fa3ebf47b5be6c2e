#include "alloc/forms/banks.h"

#include "analysis/step_operands.h"
#include "support/lists.h"
#include "support/sets.h"
#include "support/sort.h"

/* Of a bank. Tuples do not pack without holes, and other values want some of it too. */
static const double FULL_SHARE = 0.875;

/* As sets of banks. */
enum {
    FIRST_BANK = 1,
    SECOND_BANK = 2,
    BOTH_BANKS = 3,
    UNKNOWN_BANKS = 4
};

typedef struct {
    const FormChoice *choice;
    const Liveness *liveness;
    Arena *arena;
    LaneSet lanes[BOTH_BANKS];    /* by bank */
    int32_t capacity[BOTH_BANKS]; /* likewise */
    int32_t *demand[BOTH_BANKS];  /* by bank and point: the lanes that are confined to it */
    uint8_t *class_banks;
    uint8_t *other_forms; /* by step: its form in the other bank, plus one; 0 if it has none */
    uint32_t *webs;       /* by value: sets */
    uint8_t *banks;       /* by web: those that all its operands accept */
    double *prices;       /* by web: of the moves that a change of bank adds */
    Lists members;        /* by web: its values */
} Balancer;

static LaneSet lanes_of_class(const Target *target, ClassId id)
{
    LaneSet lanes = {0};
    const RegisterClass *cls = &target->classes[id];
    for (uint32_t m = 0; m < cls->member_count; m++)
        for (uint32_t n = 0; n < cls->lane_count; n++)
            lane_set_add(&lanes, target->registers[cls->members[m]].lanes[n]);
    return lanes;
}

static bool lanes_meet(LaneSet a, const LaneSet *b)
{
    return lane_set_and_at(&a, b, 0);
}

/* The banks are the lanes of the first two classes that exclude each other in one operand. */
static bool find_banks(Balancer *balancer)
{
    const Function *function = balancer->choice->written;
    bool has_classes = false;
    for (uint32_t c = 0; c < function->constraints.count; c++)
        has_classes |= function->constraints.items[c].cls != NO_CLASS;
    for (uint32_t i = 0; has_classes && i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t form = 1; form <= instruction->form_count; form++) {
            ClassId written = instruction_operands(function, instruction)->cls;
            ClassId other = operand_in_form(function, instruction, form, 0).cls;
            if (written == other || written == NO_CLASS)
                continue;
            balancer->lanes[FIRST_BANK] = lanes_of_class(function->target, written);
            balancer->lanes[SECOND_BANK] = lanes_of_class(function->target, other);
            if (!lanes_meet(balancer->lanes[FIRST_BANK], &balancer->lanes[SECOND_BANK]))
                return true;
        }
    }
    return false;
}

static uint8_t banks_of(Balancer *balancer, const Operand *operand)
{
    const Target *target = balancer->choice->written->target;
    if (operand->flags & OPERAND_PHYSICAL) {
        LaneId lane = target->registers[operand->reg].lanes[0];
        return (uint8_t)(lane_set_has(&balancer->lanes[FIRST_BANK], lane) * FIRST_BANK |
                         lane_set_has(&balancer->lanes[SECOND_BANK], lane) * SECOND_BANK);
    }
    uint8_t *known = &balancer->class_banks[operand->cls];
    if (*known == UNKNOWN_BANKS) {
        LaneSet lanes = lanes_of_class(target, operand->cls);
        *known = (uint8_t)(lanes_meet(lanes, &balancer->lanes[FIRST_BANK]) * FIRST_BANK |
                           lanes_meet(lanes, &balancer->lanes[SECOND_BANK]) * SECOND_BANK);
    }
    return *known;
}

static const Instruction *written_at(const Balancer *balancer, uint32_t step)
{
    uint32_t index = balancer->liveness->steps[step].instruction;
    return index == NONE ? NULL : &balancer->choice->written->instructions.items[index];
}

/* Whether the form differs from the chosen one only in that its result is in the other bank, with
 * some of its sources. */
static bool is_in_other_bank(Balancer *balancer, const Instruction *instruction, uint32_t form)
{
    const Operand *chosen = instruction_operands(balancer->choice->chosen, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand other = operand_in_form(balancer->choice->written, instruction, form, n);
        bool is_opposite =
            (banks_of(balancer, &other) ^ banks_of(balancer, &chosen[n])) == BOTH_BANKS;
        if (other.tied != chosen[n].tied ||
            (other.flags ^ chosen[n].flags) & OPERAND_EARLY_CLOBBER ||
            !(is_opposite || (n && other.cls == chosen[n].cls)))
            return false;
    }
    return true;
}

static bool changes_bank(const Balancer *balancer, uint32_t step, uint32_t operand)
{
    const Instruction *instruction = written_at(balancer, step);
    return balancer->other_forms[step] &&
           operand_in_form(balancer->choice->written, instruction, balancer->other_forms[step] - 1U,
                           operand - instruction->first_operand)
                   .cls != balancer->choice->chosen->operands.items[operand].cls;
}

static void join_webs(Balancer *balancer)
{
    const Liveness *liveness = balancer->liveness;
    balancer->webs = arena_array(balancer->arena, uint32_t, liveness->value_count);
    memcpy(balancer->webs, balancer->choice->leanings.webs,
           liveness->value_count * sizeof *balancer->webs);
    balancer->other_forms = arena_zeros(balancer->arena, uint8_t, liveness->step_count);
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        const Instruction *instruction = written_at(balancer, step);
        if (!instruction || !instruction->form_count || instruction->flags & INSTRUCTION_REMAT)
            continue;
        ValueId result = leading_value(liveness, instruction->first_operand);
        for (uint32_t form = instruction->form_count + 1U; result != NONE && form--;)
            if (is_in_other_bank(balancer, instruction, form))
                balancer->other_forms[step] = (uint8_t)(form + 1);
        for (uint32_t n = 0, o = instruction->first_operand; n < instruction->operand_count;
             n++, o++)
            for (uint32_t lane = 0;
                 changes_bank(balancer, step, o) && operand_is_allocated(liveness, o) &&
                 lane < liveness->function->operands.items[o].lane_count;
                 lane++)
                sets_join(balancer->webs, result, operand_values(liveness, o)[lane]);
    }
}

static void meet_operand(Balancer *balancer, ValueId v, uint32_t step, uint32_t operand)
{
    const Liveness *liveness = balancer->liveness;
    uint32_t web = set_of(balancer->webs, v);
    uint8_t banks = banks_of(balancer, &liveness->function->operands.items[operand]);
    balancer->banks[web] &= banks;
    if (banks != BOTH_BANKS && !changes_bank(balancer, step, operand))
        balancer->prices[web] +=
            step_frequency(liveness, step) *
            price_move(&balancer->choice->prices->files[liveness->values[v].file],
                       liveness->values[v].lane_count);
}

static void describe_webs(Balancer *balancer)
{
    const Liveness *liveness = balancer->liveness;
    uint32_t count = liveness->value_count;
    balancer->banks = memset(arena_array(balancer->arena, uint8_t, count), BOTH_BANKS, count);
    balancer->prices = arena_zeros(balancer->arena, double, count);
    IndexVec rows = {0};
    for (ValueId v = 0; v < count; v++) {
        vec_push(balancer->arena, &rows, set_of(balancer->webs, v));
        if (liveness->values[v].operand != NONE)
            meet_operand(balancer, v, liveness->values[v].step, liveness->values[v].operand);
        for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++)
            meet_operand(balancer, v, liveness->uses[u].step, liveness->uses[u].operand);
    }
    balancer->members = lists_build(balancer->arena, count, rows, NULL);
}

static bool is_one_bank(uint8_t banks)
{
    return banks == FIRST_BANK || banks == SECOND_BANK;
}

static void measure_demand(Balancer *balancer)
{
    const Liveness *liveness = balancer->liveness;
    const Function *function = liveness->function;
    Point end = read_point(liveness->step_count);
    for (uint32_t bank = FIRST_BANK; bank <= SECOND_BANK; bank++) {
        int32_t *demand = balancer->demand[bank] = arena_zeros(balancer->arena, int32_t, end + 1);
        for (LaneId lane = 0; lane < function->target->lane_count; lane++)
            balancer->capacity[bank] += lane_set_has(&balancer->lanes[bank], lane) &&
                                        !lane_set_has(&function->reserved, lane);
        for (ValueId v = 0; v < liveness->value_count; v++)
            for (uint32_t i = liveness->first_interval[v];
                 balancer->banks[set_of(balancer->webs, v)] == bank &&
                 i < liveness->first_interval[v + 1];
                 i++) {
                demand[liveness->intervals[i].from] += liveness->values[v].lane_count;
                demand[liveness->intervals[i].to] -= liveness->values[v].lane_count;
            }
        for (Point point = 1; point < end; point++)
            demand[point] += demand[point - 1];
    }
}

/* The moves that the web causes where it overfills its bank, at least; 0 if the other has no room.
 */
static double gain_of_change(const Balancer *balancer, uint32_t web, int32_t lanes)
{
    const Liveness *liveness = balancer->liveness;
    uint32_t from = balancer->banks[web];
    uint32_t to = from ^ BOTH_BANKS;
    double gain = 0;
    for_each_in (v, balancer->members, web) {
        double round_trip =
            2 * price_move(&balancer->choice->prices->files[liveness->values[*v].file],
                           (uint32_t)lanes);
        for (uint32_t i = liveness->first_interval[*v]; i < liveness->first_interval[*v + 1]; i++)
            for (Point at = liveness->intervals[i].from; at < liveness->intervals[i].to; at++) {
                if (balancer->demand[to][at] + lanes > balancer->capacity[to])
                    return 0;
                double here = round_trip * step_frequency(liveness, at / 2);
                if (balancer->demand[from][at] > FULL_SHARE * balancer->capacity[from] &&
                    here > gain)
                    gain = here;
            }
    }
    return gain;
}

static void change_bank(Balancer *balancer, uint32_t web)
{
    const Liveness *liveness = balancer->liveness;
    uint32_t from = balancer->banks[web];
    for_each_in (v, balancer->members, web)
        for (uint32_t i = liveness->first_interval[*v]; i < liveness->first_interval[*v + 1]; i++)
            for (Point at = liveness->intervals[i].from; at < liveness->intervals[i].to; at++) {
                balancer->demand[from][at] -= liveness->values[*v].lane_count;
                balancer->demand[from ^ BOTH_BANKS][at] += liveness->values[*v].lane_count;
            }
}

BankChanges banks_balance(const FormChoice *choice, Arena *arena)
{
    const Liveness *liveness = choice->liveness;
    Balancer balancer = {.choice = choice, .liveness = liveness, .arena = arena};
    BankChanges changes = {0};
    if (!find_banks(&balancer))
        return changes;
    uint32_t class_count = choice->written->target->class_count;
    balancer.class_banks =
        memset(arena_array(arena, uint8_t, class_count), UNKNOWN_BANKS, class_count);
    join_webs(&balancer);
    describe_webs(&balancer);
    measure_demand(&balancer);

    VEC(uint64_t) steps = {0};
    for (uint32_t step = 0; step < liveness->step_count; step++)
        if (balancer.other_forms[step]) {
            ValueId result = leading_value(liveness, written_at(&balancer, step)->first_operand);
            double price = balancer.prices[set_of(balancer.webs, result)];
            vec_push(arena, &steps, sort_entry(key_ascending(price), step));
        }
    sort_entries(steps.items, steps.count, arena);
    bool *is_judged = arena_zeros(arena, bool, liveness->value_count);
    bool *is_changed = arena_zeros(arena, bool, liveness->value_count);
    for (uint32_t s = 0; s < steps.count; s++) {
        uint32_t step = (uint32_t)steps.items[s];
        uint32_t result = written_at(&balancer, step)->first_operand;
        uint32_t web = set_of(balancer.webs, leading_value(liveness, result));
        if (!is_judged[web] && is_one_bank(balancer.banks[web]) &&
            gain_of_change(&balancer, web, liveness->function->operands.items[result].lane_count) >
                balancer.prices[web]) {
            change_bank(&balancer, web);
            is_changed[web] = true;
        }
        is_judged[web] = true;
        if (is_changed[web])
            vec_push(arena, &changes, {step, balancer.other_forms[step] - 1U});
    }
    return changes;
}
