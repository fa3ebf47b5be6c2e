#include "alloc/ilp/windows.h"

#include "alloc/ilp/subproblem.h"
#include "support/sort.h"

#include <math.h>

enum {
    BOUND_WINDOW = 160,
    ROWS_PER_STEP = 20,
    FEWEST_ROWS = 3000,
    SMALLEST_WINDOW = 6,
    FIRST_WINDOW = 48,
    LAST_WINDOW = 768
};

static const double WINDOW_SHARE = 0.2;

static uint32_t step_of_place(const Liveness *liveness, const uint32_t *instruction_steps,
                              Place place)
{
    const Function *function = liveness->function;
    if (place >= place_on_edge(function, 0))
        return liveness->entry_step[function->edges.items[place - place_on_edge(function, 0)].to];
    if (place >= place_at_end(function, 0))
        return liveness->entry_step[place - place_at_end(function, 0) + 1] - 1;
    return instruction_steps[place];
}

/* By step, and one more: what the best allocation's edits before it cost. */
static double *accumulate_costs(IlpSearch *search)
{
    const Liveness *liveness = search->instance.liveness;
    const Function *function = search->function;
    uint32_t *steps = arena_nones(&search->lasting, uint32_t, function->instructions.count);
    for (uint32_t step = 0; step < liveness->step_count; step++)
        if (liveness->steps[step].instruction != NONE)
            steps[liveness->steps[step].instruction] = step;
    for (uint32_t index = 0, last = 0; index < function->instructions.count; index++)
        last = steps[index] = steps[index] == NONE ? last : steps[index];
    double *costs = arena_zeros(&search->lasting, double, liveness->step_count + 1);
    for (uint32_t e = 0; e < search->best->edits.count; e++) {
        const Edit *edit = &search->best->edits.items[e];
        costs[step_of_place(liveness, steps, edit->place) + 1] +=
            cost_of_edit(function, search->weights, edit);
    }
    for (uint32_t step = 0; step < liveness->step_count; step++)
        costs[step + 1] += costs[step];
    return costs;
}

typedef struct {
    uint32_t first, end;
    double cost;
} Window;

typedef VEC(Window) Windows;

/* Those that have any edit, the dearest first. */
static Windows list_windows(IlpSearch *search, uint32_t size, uint32_t stride)
{
    Arena *arena = &search->lasting;
    uint32_t step_count = search->instance.liveness->step_count;
    const double *costs = accumulate_costs(search);
    uint64_t *order = arena_array(arena, uint64_t, step_count / stride + 1);
    uint32_t count = 0;
    for (uint32_t first = 0, end = 0; end < step_count; first += stride) {
        end = first + size < step_count ? first + size : step_count;
        if (costs[end] > costs[first])
            order[count++] = sort_entry(key_descending(costs[end] - costs[first]), first);
    }
    sort_entries(order, count, arena);
    Windows windows = {0};
    for (uint32_t w = 0; w < count; w++) {
        uint32_t first = (uint32_t)order[w];
        uint32_t end = first + size < step_count ? first + size : step_count;
        vec_push(arena, &windows, {first, end, costs[end] - costs[first]});
    }
    return windows;
}

static Subproblem subproblem_of_window(IlpSearch *search, const char *purpose, Window window,
                                       double share_of_time)
{
    Subproblem subproblem = subproblem_of_whole(search, purpose, share_of_time);
    subproblem.scope.first_step = window.first;
    subproblem.scope.end_step = window.end;
    subproblem.proves = subproblem.starts_generously = false;
    subproblem.most_rows = (window.end - window.first) * ROWS_PER_STEP + FEWEST_ROWS;
    return subproblem;
}

void windows_bound(IlpSearch *search, double share_of_time)
{
    if (!search->best || search_is_over(search) ||
        search->instance.liveness->step_count < 3 * BOUND_WINDOW / 2)
        return;
    double deadline = subproblem_of_whole(search, NULL, share_of_time).deadline;
    Windows windows = list_windows(search, BOUND_WINDOW, BOUND_WINDOW);
    double total = 0;
    for (uint32_t w = 0; w < windows.count; w++)
        total += windows.items[w].cost;
    double bound = 0;
    for (uint32_t w = 0; w < windows.count && search->clock() < deadline; w++) {
        Subproblem subproblem =
            subproblem_of_window(search, "bound of a window", windows.items[w], 0);
        subproblem.deadline =
            search->clock() + (deadline - search->clock()) / fmin(windows.count - w, 4);
        subproblem.only_bounds = subproblem.scope.free_remats = true;
        subproblem.scope.callee_saved_share = windows.items[w].cost / total;
        subproblem_run(search, &subproblem);
        if (subproblem.too_large) {
            subproblem.scope.coarse = true;
            subproblem.most_rows *= 3;
            subproblem_run(search, &subproblem);
        }
        search_raise_bound(search, bound += subproblem.bound);
    }
}

/* Callee-saved registers that the allocation writes are paid for, whatever the window does. */
static void leave_out_written(const IlpSearch *search, LaneSet *costly)
{
    const Target *target = search->function->target;
    const Allocation *best = search->best;
    uint32_t operand_count = search->function->operands.count;
    for (uint32_t n = 0; n < operand_count + best->edits.count; n++) {
        RegId reg =
            n < operand_count ? best->registers[n] : best->edits.items[n - operand_count].to;
        if (reg == NO_REG ||
            (n < operand_count && !(search->function->operands.items[n].flags & OPERAND_DEF)))
            continue;
        for (uint32_t k = 0; k < target->registers[reg].lane_count; k++)
            lane_set_remove(costly, target->registers[reg].lanes[k]);
    }
}

/* Sets what the window's edits cost now, and the balance of rematerializations outside it. False if
 * it has no edits. */
static bool price_window(IlpSearch *search, Subproblem *subproblem)
{
    const Function *function = search->function;
    const Liveness *liveness = search->instance.liveness;
    ArenaMark mark = arena_mark(&search->lasting);
    const bool *own = scope_own_places(&subproblem->scope, &search->lasting);
    double balances[2] = {0, 0};
    subproblem->ceiling = 0;
    for (uint32_t e = 0; e < search->best->edits.count; e++) {
        const Edit *edit = &search->best->edits.items[e];
        double cost = cost_of_edit(function, search->weights, edit);
        if (edit->kind == EDIT_REMAT)
            balances[own[edit->place]] += cost;
        else if (own[edit->place])
            subproblem->ceiling += cost;
    }
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        uint32_t index = liveness->steps[step].instruction;
        if (index != NONE && search->best->erased[index])
            balances[scope_has_step(&subproblem->scope, step)] -=
                function->blocks.items[liveness->steps[step].block].frequency *
                price_remat(search->prices, &function->instructions.items[index]);
    }
    subproblem->scope.outside_balance = balances[false];
    bool has_edits = subproblem->ceiling > 0 || balances[true] > 0;
    subproblem->ceiling += fmax(balances[false] + balances[true], 0);
    arena_rewind(&search->lasting, mark);
    return has_edits;
}

/* The entry, if the place of the best allocation's prologue does not change its cost. */
static uint32_t site_of_prologue(IlpSearch *search)
{
    const Function *function = search->function;
    const Instance *instance = &search->instance;
    const Flow *flow = &instance->liveness->flow;
    uint32_t block = frame_block_of_allocation(function, flow, search->best,
                                               frame_block_of_input(function, flow));
    bool saves = search_saves_registers(search) || instance->sites.items[0].own_price > 0;
    return saves && block != NONE ? instance->sites.of_block[block] : 0;
}

/* The best allocation as it was when last traced. */
typedef struct {
    ArenaMark start;
    double cost;
    Allocation allocation;
    Holdings holdings;
    uint32_t site; /* of its prologue */
} TracedIncumbent;

/* A window whose model is too large is taken in halves. */
static void improve(IlpSearch *search, TracedIncumbent *traced, Window window, bool thorough)
{
    if (search_is_over(search))
        return;
    if (search->cost < traced->cost) {
        arena_rewind(&search->lasting, traced->start);
        traced->allocation = allocation_copy(search->function, search->best, &search->lasting);
        traced->holdings =
            holdings_trace(search->instance.liveness, &traced->allocation, &search->lasting);
        traced->site = site_of_prologue(search);
        traced->cost = search->cost;
    }
    Subproblem subproblem = subproblem_of_window(search, "window", window, WINDOW_SHARE);
    subproblem.scope.outside = &traced->holdings;
    subproblem.scope.outside_site = traced->site;
    subproblem.scope.thorough = thorough;
    subproblem.perturbations = 1;
    leave_out_written(search, &subproblem.scope.costly);
    if (price_window(search, &subproblem))
        subproblem_run(search, &subproblem);
    uint32_t middle = (window.first + window.end) / 2;
    if (!subproblem.too_large || middle - window.first < SMALLEST_WINDOW)
        return;
    improve(search, traced, (Window){window.first, middle, 0}, thorough);
    improve(search, traced, (Window){middle, window.end, 0}, thorough);
}

static void improve_all(IlpSearch *search, uint32_t size)
{
    Windows windows = list_windows(search, size, size / 2);
    TracedIncumbent traced = {.start = arena_mark(&search->lasting), .cost = INFINITY};
    for (uint32_t w = 0; w < windows.count; w++)
        improve(search, &traced, windows.items[w],
                search->function->clobbers.count && size > FIRST_WINDOW);
}

void windows_improve(IlpSearch *search)
{
    for (uint32_t size = FIRST_WINDOW;
         size <= LAST_WINDOW && size < search->instance.liveness->step_count &&
         !search_is_over(search);
         size *= 2)
        improve_all(search, size);
}
