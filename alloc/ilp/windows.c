#include "alloc/ilp/windows.h"

#include "alloc/ilp/solving.h"
#include "support/random.h"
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

/* A pass over the windows of one size. */
typedef struct {
    IlpSearch *search;
    const Instance *instance;
    double deadline;
    /* The best allocation as it was when last traced */
    ArenaMark start;
    double cost;
    Allocation allocation;
    Holdings holdings;
    uint32_t site; /* of its prologue */
} WindowPass;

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

/* What the best allocation pays for the step's form, and for its operands in memory. */
static double cost_of_choices(const IlpSearch *search, const Liveness *liveness, uint32_t step)
{
    const Function *function = search->function;
    uint32_t index = liveness->steps[step].instruction;
    if (index == NONE || search->best->erased[index])
        return 0;
    double price = price_form(search->prices, function, &function->instructions.items[index],
                              allocation_form(search->best, index));
    for_each_operand (o, liveness, step) {
        const Operand *operand = &function->operands.items[o];
        if (allocation_slot(search->best, o) != NONE)
            price += price_memory_operand(
                &search->prices->files[operand_file(function->target, operand)], operand);
    }
    return step_frequency(liveness, step) * price;
}

/* By step, and one more: what the best allocation's edits before it cost. */
static double *accumulate_costs(IlpSearch *search, const Liveness *liveness)
{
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
        costs[step + 1] += costs[step] + cost_of_choices(search, liveness, step);
    return costs;
}

typedef struct {
    uint32_t first, end;
    double cost;
} Window;

typedef VEC(Window) Windows;

/* Those that have any edit, the dearest first. The first one ends at `first_end`. */
static Windows list_windows(const WindowPass *pass, uint32_t size, uint32_t stride,
                            uint32_t first_end)
{
    Arena *arena = &pass->search->lasting;
    uint32_t step_count = pass->instance->liveness->step_count;
    const double *costs = accumulate_costs(pass->search, pass->instance->liveness);
    uint64_t *order = arena_array(arena, uint64_t, step_count / stride + 3);
    Windows all = {0};
    for (uint32_t reach = first_end, end = 0; end < step_count; reach += stride) {
        uint32_t first = reach > size ? reach - size : 0;
        end = reach < step_count ? reach : step_count;
        if (costs[end] <= costs[first])
            continue;
        order[all.count] = sort_entry(key_descending(costs[end] - costs[first]), all.count);
        vec_push(arena, &all, {first, end, costs[end] - costs[first]});
    }
    sort_entries(order, all.count, arena);
    Windows windows = {0};
    for (uint32_t w = 0; w < all.count; w++)
        vec_push(arena, &windows, all.items[(uint32_t)order[w]]);
    return windows;
}

static Subproblem subproblem_of_window(const WindowPass *pass, const char *purpose, Window window)
{
    Subproblem subproblem = subproblem_of_whole(pass->search, pass->instance, purpose, 1);
    subproblem.scope.first_step = window.first;
    subproblem.scope.end_step = window.end;
    subproblem.proves = false;
    subproblem.most_rows = (window.end - window.first) * ROWS_PER_STEP + FEWEST_ROWS;
    return subproblem;
}

void windows_bound(IlpSearch *search, double deadline)
{
    WindowPass pass = {.search = search,
                       .instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED)};
    if (!search->best || search_is_over(search) ||
        pass.instance->liveness->step_count < 3 * BOUND_WINDOW / 2)
        return;
    Windows windows = list_windows(&pass, BOUND_WINDOW, BOUND_WINDOW, BOUND_WINDOW);
    double total = 0;
    for (uint32_t w = 0; w < windows.count; w++)
        total += windows.items[w].cost;
    double bound = 0;
    for (uint32_t w = 0; w < windows.count && search->clock() < deadline; w++) {
        Subproblem subproblem = subproblem_of_window(&pass, "bound of a window", windows.items[w]);
        double own = search->clock() + (deadline - search->clock()) / fmin(windows.count - w, 4);
        subproblem.only_bounds = subproblem.scope.free_remats = true;
        subproblem.scope.callee_saved_share = windows.items[w].cost / total;
        subproblem_run(&subproblem, own);
        if (subproblem.too_large) {
            subproblem.scope.coarse = true;
            subproblem.most_rows *= 3;
            subproblem_run(&subproblem, own);
        }
        progress_raise_bound(search->progress, bound += subproblem.bound);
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
    const Liveness *liveness = subproblem->scope.instance->liveness;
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
        if (scope_has_step(&subproblem->scope, step))
            subproblem->ceiling += cost_of_choices(search, liveness, step);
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
static uint32_t site_of_prologue(IlpSearch *search, const Instance *instance)
{
    const Function *function = search->function;
    const Flow *flow = &instance->liveness->flow;
    uint32_t block = frame_block_of_allocation(function, flow, search->best,
                                               frame_block_of_input(function, flow));
    bool saves = search_saves_registers(search) || instance->sites.items[0].own_price > 0;
    return saves && block != NONE ? instance->sites.of_block[block] : 0;
}

static bool has_time(const WindowPass *pass)
{
    return !search_is_over(pass->search) && pass->search->clock() < pass->deadline;
}

/* A window whose model is too large is taken in halves. */
static void improve(WindowPass *pass, Window window)
{
    IlpSearch *search = pass->search;
    search_catch_up(search);
    if (!has_time(pass))
        return;
    if (search->cost < pass->cost) {
        arena_rewind(&search->lasting, pass->start);
        pass->allocation = allocation_copy(search->function, search->best, &search->lasting);
        pass->holdings =
            holdings_trace(pass->instance->liveness, &pass->allocation, &search->lasting);
        pass->site = site_of_prologue(search, pass->instance);
        pass->cost = search->cost;
    }
    Subproblem subproblem = subproblem_of_window(pass, "window", window);
    subproblem.scope.outside = &pass->holdings;
    subproblem.scope.outside_site = pass->site;
    subproblem.perturbations = 1;
    leave_out_written(search, &subproblem.scope.costly);
    if (price_window(search, &subproblem))
        subproblem_run(&subproblem,
                       search->clock() + WINDOW_SHARE * (pass->deadline - search->clock()));
    uint32_t middle = (window.first + window.end) / 2;
    if (!subproblem.too_large || middle - window.first < SMALLEST_WINDOW)
        return;
    improve(pass, (Window){window.first, middle, 0});
    improve(pass, (Window){middle, window.end, 0});
}

/* The borders differ from one pass to the next. */
static void improve_all(WindowPass *pass, uint32_t size)
{
    IlpSearch *search = pass->search;
    ArenaMark mark = arena_mark(&search->lasting);
    Random random = {++search->seed};
    Windows windows = list_windows(pass, size, size / 2, size - random_below(&random, size / 2));
    pass->start = arena_mark(&search->lasting);
    pass->cost = INFINITY;
    for (uint32_t w = 0; w < windows.count; w++)
        improve(pass, windows.items[w]);
    arena_rewind(&search->lasting, mark);
}

bool windows_improve(IlpSearch *search, double deadline)
{
    WindowPass pass = {.search = search, .deadline = deadline};
    if (!search->best || !has_time(&pass))
        return false;
    pass.instance = search_instance(search, LANES_JOINED, INPUTS_FOLLOWED);
    for (double before = INFINITY; search->cost < before && has_time(&pass);) {
        before = search->cost;
        for (uint32_t size = FIRST_WINDOW;
             size <= LAST_WINDOW && size < pass.instance->liveness->step_count && has_time(&pass);
             size *= 2)
            improve_all(&pass, size);
    }
    return pass.instance->liveness->step_count > FIRST_WINDOW;
}
