/* Backtracking with forward checking: each choice keeps the registers that agree with the choices
 * made so far, and the one with the fewest left is made next. */
#include "alloc/exact/search.h"

#include "alloc/exact/relations.h"
#include "support/sort.h"

enum {
    /* Checks of one register against another before a search stops. */
    MOST_CHECKS = 20000000,
    /* Cheap registers may lie scattered. If they do not soon fit, packing by lane does better. */
    MOST_CHECKS_BY_PRICE = 50000
};

typedef struct {
    RegId *options; /* the first `count` are still possible */
    uint32_t count;
    RegId chosen;
} Variable;

typedef struct {
    uint32_t variable, count;
} Shrinking;

typedef struct {
    const Run *run;
    FileView *view;
    const Register *registers;
    Relations relations;
    Variable *variables; /* by choice */
    VEC(Shrinking) trail;
    int64_t checks_left, most_after_dead_end;
} Search;

static bool survives_clobbers(FileView *view, const Claim *claim, uint32_t lane)
{
    const OperandSurvey *survey = view->survey;
    const Value *value = &view->liveness->values[claim->value];
    for (uint32_t c = survey->clobber_index[(claim->from + 1) / 2];
         c < survey->clobber_index[claim->to / 2]; c++) {
        uint32_t clobber = step_instruction(view->liveness, survey->clobbers.items[c])->clobber;
        if (!bits_has(view_survivor_mask(view, clobber, value->width, value->lane_count), lane))
            return false;
    }
    return true;
}

static void offer(Search *search, uint32_t index, RegId option)
{
    FileView *view = search->view;
    const Choice *choice = &search->run->choices.items[index];
    const Register *reg = &search->registers[option];
    LaneId first = view->file->first_lane;
    bool possible = true;
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        possible &= bits_has(view->usable, reg->lanes[lane] - first);
    for (uint32_t c = choice->first_claim; possible && c < choice->end_claim; c++) {
        const Claim *claim = &search->run->claims.items[c];
        possible = survives_clobbers(view, claim, reg->lanes[claim->lane] - first);
    }
    for (uint32_t r = 0; possible && r < search->relations.found.count; r++)
        possible = relation_holds(&search->relations.found.items[r], reg, reg);
    if (possible)
        search->variables[index].options[search->variables[index].count++] = option;
}

static void list_options(Search *search, uint32_t index)
{
    FileView *view = search->view;
    const Target *target = view->function->target;
    const Choice *choice = &search->run->choices.items[index];
    Variable *variable = &search->variables[index];
    relations_to_itself(&search->relations, index);
    if (choice->operand == NONE) {
        const Value *merge = &view->liveness->values[choice->merge];
        variable->options = arena_array(search->run->arena, RegId, view->lane_count);
        FOR_EACH_LANE (lane, view_home_mask(view, merge), view->words)
            offer(search, index,
                  target_register_at(target, (LaneId)(lane + view->file->first_lane),
                                     merge->lane_count, merge->width));
        return;
    }
    const Operand *operand = &view->function->operands.items[choice->operand];
    RegId fixed = (RegId)operand->reg;
    bool is_fixed = operand->flags & OPERAND_PHYSICAL;
    const RegId *members = is_fixed ? &fixed : target->classes[operand->cls].members;
    uint32_t count = is_fixed ? 1 : target->classes[operand->cls].member_count;
    variable->options = arena_array(search->run->arena, RegId, count);
    for (uint32_t m = 0; m < count; m++)
        offer(search, index, members[m]);
}

/* Without prices, callee-saved registers are the last to be tried. */
static void sort_options(Search *search, uint32_t index, const ChoicePrices *prices)
{
    const FileView *view = search->view;
    Variable *variable = &search->variables[index];
    if (variable->count < 2)
        return;
    ArenaMark mark = arena_mark(search->run->arena);
    uint64_t *order = arena_array(search->run->arena, uint64_t, variable->count);
    for (uint32_t o = 0; o < variable->count; o++) {
        RegId reg = variable->options[o];
        uint32_t key = prices ? key_ascending(prices->of(prices->context,
                                                         &search->run->choices.items[index], reg))
                              : bits_has(view->unsaved,
                                         search->registers[reg].lanes[0] - view->file->first_lane);
        order[o] = sort_entry(key, reg);
    }
    sort_entries(order, variable->count, search->run->arena);
    for (uint32_t o = 0; o < variable->count; o++)
        variable->options[o] = (RegId)order[o];
    arena_rewind(search->run->arena, mark);
}

static bool narrow_neighbours(Search *search, const Variable *variable)
{
    relations_to_others(&search->relations, (uint32_t)(variable - search->variables));
    for (uint32_t r = 0; r < search->relations.found.count; r++) {
        const Relation *relation = &search->relations.found.items[r];
        Variable *other = &search->variables[relation->other];
        if (other->chosen != NO_REG)
            continue;
        uint32_t kept = 0;
        for (uint32_t o = 0; o < other->count; o++) {
            RegId option = other->options[o];
            if (!relation_holds(relation, &search->registers[variable->chosen],
                                &search->registers[option]))
                continue;
            other->options[o] = other->options[kept];
            other->options[kept++] = option;
        }
        search->checks_left -= other->count;
        if (kept < other->count)
            vec_push(search->run->arena, &search->trail, {relation->other, other->count});
        other->count = kept;
        if (!kept)
            return false;
    }
    return true;
}

static void undo_to(Search *search, uint32_t trail_length)
{
    while (search->trail.count > trail_length) {
        Shrinking undone = search->trail.items[--search->trail.count];
        search->variables[undone.variable].count = undone.count;
    }
}

static Variable *most_constrained(Search *search)
{
    Variable *best = NULL;
    for (Variable *variable = search->variables;
         variable < search->variables + search->run->choices.count; variable++)
        if (variable->chosen == NO_REG && (!best || variable->count < best->count))
            best = variable;
    return best;
}

typedef struct {
    Variable *variable;
    uint32_t next_option, trail_length;
} Decision;

static bool backtrack(Search *search)
{
    Decision *stack = arena_array(search->run->arena, Decision, search->run->choices.count + 1);
    Decision *top = stack;
    *top = (Decision){most_constrained(search), 0, 0};
    while (top->variable && search->checks_left > 0) {
        undo_to(search, top->trail_length);
        if (top->next_option == top->variable->count) {
            top->variable->chosen = NO_REG;
            if (top-- == stack)
                return false;
            continue;
        }
        top->variable->chosen = top->variable->options[top->next_option++];
        if (narrow_neighbours(search, top->variable))
            *++top = (Decision){most_constrained(search), 0, search->trail.count};
        else if (search->checks_left > search->most_after_dead_end)
            search->checks_left = search->most_after_dead_end;
    }
    return !top->variable;
}

static const uint64_t *lanes_of_options(const Search *search)
{
    const FileView *view = search->view;
    uint32_t count = search->run->choices.count;
    uint64_t *reach = arena_zeros(search->run->arena, uint64_t, (size_t)count * view->words);
    for (uint32_t index = 0; index < count; index++) {
        const Variable *variable = &search->variables[index];
        for (uint32_t o = 0; o < variable->count; o++) {
            const Register *reg = &search->registers[variable->options[o]];
            for (uint32_t lane = 0; lane < reg->lane_count; lane++)
                bits_add(reach + (size_t)index * view->words,
                         reg->lanes[lane] - view->file->first_lane);
        }
    }
    return reach;
}

static RunVerdict search_once(const Run *run, const ChoicePrices *prices, RegId *registers)
{
    Search search = {
        .run = run,
        .view = run->view,
        .registers = run->view->function->target->registers,
        .relations = relations_build(run),
        .variables = arena_zeros(run->arena, Variable, run->choices.count),
        .checks_left = MOST_CHECKS,
        .most_after_dead_end = prices ? MOST_CHECKS_BY_PRICE : MOST_CHECKS,
    };
    for (uint32_t index = 0; index < run->choices.count; index++) {
        search.variables[index].chosen = NO_REG;
        list_options(&search, index);
        sort_options(&search, index, prices);
    }
    if ((!prices && run_is_overcrowded(&search.relations, lanes_of_options(&search))) ||
        !backtrack(&search))
        return search.checks_left > 0 && !run->crosses_edges ? RUN_INFEASIBLE : RUN_UNDECIDED;
    for (uint32_t index = 0; index < run->choices.count; index++)
        registers[index] = search.variables[index].chosen;
    return RUN_SOLVED;
}

RunVerdict run_solve(const Run *run, const ChoicePrices *prices, RegId *registers)
{
    RunVerdict verdict = prices ? search_once(run, prices, registers) : RUN_UNDECIDED;
    return verdict == RUN_UNDECIDED ? search_once(run, NULL, registers) : verdict;
}
