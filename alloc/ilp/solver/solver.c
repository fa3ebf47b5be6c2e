#include "alloc/ilp/solver/solver.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

static const double FRACTION = 1e-5;
static const double PERTURBATION = 0.004;

/* GLPK would go on to abort, which may dump core. */
static void on_glpk_error(void *unused)
{
    (void)unused;
    _exit(1);
}

static int hide_glpk_output(void *unused, const char *text)
{
    (void)unused;
    (void)text;
    return true;
}

void solver_take_over_process(void)
{
    glp_error_hook(on_glpk_error, NULL);
    glp_term_hook(hide_glpk_output, NULL);
}

static void bound_column(glp_prob *problem, int column, double lower, double upper)
{
    glp_set_col_bnds(problem, column, lower == upper ? GLP_FX : GLP_DB, lower, upper);
}

static void load_bounds(LinearSolver *solver)
{
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        bound_column(solver->problem, (int)c + 1, variable->lower, variable->upper);
    }
}

static void load_rows(LinearSolver *solver)
{
    const LinearProgram *program = solver->program;
    ArenaMark mark = arena_mark(program->arena);
    int *columns = arena_array(program->arena, int, program->variables.count + 1);
    double *factors = arena_array(program->arena, double, program->variables.count + 1);
    if (solver->loaded_rows < program->rows.count)
        glp_add_rows(solver->problem, (int)(program->rows.count - solver->loaded_rows));
    while (solver->loaded_rows < program->rows.count) {
        const LinearRow *row = &program->rows.items[solver->loaded_rows++];
        for (uint32_t t = 0; t < row->term_count; t++) {
            columns[t + 1] = (int)program->terms.items[row->first_term + t].column + 1;
            factors[t + 1] = program->terms.items[row->first_term + t].factor;
        }
        int number = (int)solver->loaded_rows;
        glp_set_mat_row(solver->problem, number, (int)row->term_count, columns, factors);
        glp_set_row_bnds(solver->problem, number, row->exact ? GLP_FX : GLP_UP, row->limit,
                         row->limit);
        if (row->follower != NONE) {
            glp_set_row_stat(solver->problem, number, GLP_NU);
            glp_set_col_stat(solver->problem, (int)row->follower + 1, GLP_BS);
        }
    }
    arena_rewind(program->arena, mark);
    load_bounds(solver);
}

LinearSolver solver_open(const LinearProgram *program)
{
    glp_term_out(GLP_OFF);
    LinearSolver solver = {
        .program = program,
        .problem = glp_create_prob(),
        .solution = arena_zeros(program->arena, double, program->variables.count),
    };
    if (program->variables.count)
        glp_add_cols(solver.problem, (int)program->variables.count);
    for (uint32_t c = 0; c < program->variables.count; c++) {
        const LinearVariable *variable = &program->variables.items[c];
        bound_column(solver.problem, (int)c + 1, variable->lower, variable->upper);
        if (variable->usually_high)
            glp_set_col_stat(solver.problem, (int)c + 1, GLP_NU);
        glp_set_obj_coef(solver.problem, (int)c + 1, variable->cost);
        glp_set_col_kind(solver.problem, (int)c + 1, variable->rank == RANK_REAL ? GLP_CV : GLP_IV);
    }
    return solver;
}

void solver_close(LinearSolver *solver)
{
    glp_delete_prob(solver->problem);
}

int solver_pivots(const LinearSolver *solver)
{
    return glp_get_it_cnt(solver->problem);
}

static int milliseconds_left(SolveLimits limits)
{
    return (int)fmin(fmax(1000 * (limits.deadline - limits.clock()), 0), INT_MAX - 1);
}

/* GLPK reads the wall clock, which may not be ours: so it is called again while time is left. */
static int run_simplex(LinearSolver *solver, SolveLimits limits)
{
    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.meth = solver->primal_is_feasible ? GLP_PRIMAL : GLP_DUALP;
    solver->primal_is_feasible = false;
    if (!solver->perturbed)
        settings.obj_ul = limits.enough;
    int result = GLP_ETMLIM;
    for (bool restarted = false; (settings.tm_lim = milliseconds_left(limits)) > 0;) {
        result = glp_simplex(solver->problem, &settings);
        if (!result || result == GLP_EOBJUL || (result != GLP_ETMLIM && restarted))
            break;
        if (result != GLP_ETMLIM) {
            glp_std_basis(solver->problem);
            restarted = true;
        }
    }
    return result;
}

/* y.b + min over the columns' bounds of (c - y A).x, which is a bound for any y of the right sign.
 */
static double bound_from_duals(const LinearSolver *solver)
{
    const LinearProgram *program = solver->program;
    ArenaMark mark = arena_mark(program->arena);
    double *costs = arena_zeros(program->arena, double, program->variables.count);
    double bound = 0;
    for (uint32_t r = 0; r < solver->loaded_rows; r++) {
        const LinearRow *row = &program->rows.items[r];
        double dual = glp_get_row_dual(solver->problem, (int)r + 1);
        if (dual == 0 || (dual > 0 && !row->exact))
            continue;
        bound += dual * row->limit;
        for (uint32_t t = row->first_term; t < row->first_term + row->term_count; t++)
            costs[program->terms.items[t].column] -= dual * program->terms.items[t].factor;
    }
    for (uint32_t c = 0; c < program->variables.count; c++) {
        const LinearVariable *variable = &program->variables.items[c];
        double cost = costs[c] + variable->cost;
        bound += cost * (cost > 0 ? variable->lower : variable->upper);
    }
    arena_rewind(program->arena, mark);
    return bound;
}

static double distance_to_whole(double value)
{
    return fabs(value - round(value));
}

static void take_solution(LinearSolver *solver, double (*value_of)(glp_prob *, int))
{
    solver->has_solution = solver->is_integral = true;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        double value = value_of(solver->problem, (int)c + 1);
        if (solver->program->variables.items[c].rank != RANK_REAL) {
            solver->is_integral &= distance_to_whole(value) <= FRACTION;
            value = distance_to_whole(value) <= FRACTION ? round(value) : value;
        }
        solver->solution[c] = value;
    }
}

void solver_start_generously(LinearSolver *solver, SolveLimits limits)
{
    const LinearProgram *program = solver->program;
    if (program->contradictory)
        return;
    load_rows(solver);
    IndexVec held = {0};
    for (uint32_t c = 0; c < program->variables.count; c++)
        if (program->variables.items[c].starts_held_high)
            vec_push(program->arena, &held, c);
    if (!held.count)
        return;
    for (uint32_t h = 0; h < held.count; h++) {
        double upper = program->variables.items[held.items[h]].upper;
        bound_column(solver->problem, (int)held.items[h] + 1, upper, upper);
    }
    limits.enough = INFINITY;
    run_simplex(solver, limits);
    load_bounds(solver);
    for (uint32_t h = 0; h < held.count; h++)
        glp_set_col_stat(solver->problem, (int)held.items[h] + 1, GLP_NU);
    solver->primal_is_feasible = true;
}

Solved solver_relax(LinearSolver *solver, SolveLimits limits)
{
    solver->has_solution = solver->is_integral = false;
    if (solver->program->contradictory)
        return SOLVED_INFEASIBLE;
    load_rows(solver);
    int result = run_simplex(solver, limits);
    int status = glp_get_status(solver->problem);
    if (!result && status == GLP_NOFEAS)
        return SOLVED_INFEASIBLE;
    if (!solver->perturbed)
        solver->bound = fmax(solver->bound, bound_from_duals(solver));
    if (!result && status == GLP_OPT)
        take_solution(solver, glp_get_col_prim);
    if (solver->bound >= limits.enough)
        return SOLVED_CUT_OFF;
    return solver->has_solution ? SOLVED_OPTIMAL : SOLVED_PARTLY;
}

/* How much there is to gain from making a column whole; 0 if it is. */
static double urgency(const LinearVariable *variable, double value)
{
    double distance = distance_to_whole(value);
    if (variable->rank == RANK_REAL || distance <= FRACTION)
        return 0;
    double weight = variable->cost * distance;
    return variable->rank + (weight + distance / 100) / (1 + weight + distance / 100);
}

/* The fractional column of the highest rank that is nearest to being rounded up. */
static ColumnId next_to_round(const LinearSolver *solver)
{
    ColumnId best = NONE;
    double best_score = 0;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        double value = solver->solution[c];
        double score = (variable->rank == RANK_GLOBAL) + value - floor(value);
        if (urgency(variable, value) > 0 && score > best_score) {
            best = c;
            best_score = score;
        }
    }
    return best;
}

static bool solves_within(LinearSolver *solver, SolveLimits limits, int column, double lower,
                          double upper)
{
    bound_column(solver->problem, column, lower, upper);
    return !run_simplex(solver, limits) && glp_get_status(solver->problem) == GLP_OPT;
}

bool solver_dive(LinearSolver *solver, SolveLimits limits)
{
    while (solver->has_solution && !solver->is_integral) {
        ColumnId column = next_to_round(solver);
        int number = (int)column + 1;
        double value = solver->solution[column];
        double lower = glp_get_col_lb(solver->problem, number);
        double upper = glp_get_col_ub(solver->problem, number);
        solver->has_solution = solves_within(solver, limits, number, ceil(value), upper) ||
                               solves_within(solver, limits, number, lower, floor(value));
        if (solver->has_solution)
            take_solution(solver, glp_get_col_prim);
    }
    load_bounds(solver);
    return solver->has_solution;
}

typedef struct {
    LinearSolver *solver;
    SolveLimits limits;
    double bound;
} Branching;

static void choose_branch(const LinearSolver *solver, glp_tree *tree)
{
    glp_prob *problem = glp_ios_get_prob(tree);
    int best = 0;
    double best_urgency = 0;
    for (int number = 1; number <= (int)solver->program->variables.count; number++) {
        if (!glp_ios_can_branch(tree, number))
            continue;
        double score = urgency(&solver->program->variables.items[number - 1],
                               glp_get_col_prim(problem, number));
        if (score > best_urgency) {
            best = number;
            best_urgency = score;
        }
    }
    if (best)
        glp_ios_branch_upon(tree, best, GLP_UP_BRNCH);
}

static void on_branching(glp_tree *tree, void *data)
{
    Branching *branching = data;
    int best = glp_ios_best_node(tree);
    if (best)
        branching->bound = glp_ios_node_bound(tree, best);
    if (branching->bound >= branching->limits.enough || !milliseconds_left(branching->limits))
        glp_ios_terminate(tree);
    else if (glp_ios_reason(tree) == GLP_IBRANCH)
        choose_branch(branching->solver, tree);
}

Solved solver_branch(LinearSolver *solver, SolveLimits limits)
{
    Branching branching = {solver, limits, solver->bound};
    glp_iocp settings;
    glp_init_iocp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.cb_func = on_branching;
    settings.cb_info = &branching;
    int result = glp_intopt(solver->problem, &settings);
    int status = glp_mip_status(solver->problem);
    solver->has_solution = solver->is_integral = false;
    if (!result && status == GLP_NOFEAS)
        return SOLVED_INFEASIBLE;
    if (status == GLP_OPT || status == GLP_FEAS) {
        take_solution(solver, glp_mip_col_val);
        double found = glp_mip_obj_val(solver->problem);
        branching.bound = status == GLP_OPT ? found : fmin(branching.bound, found);
    }
    if (!solver->perturbed)
        solver->bound = fmax(solver->bound, branching.bound);
    if (solver->bound >= limits.enough)
        return SOLVED_CUT_OFF;
    return status == GLP_OPT ? SOLVED_OPTIMAL : SOLVED_PARTLY;
}

void solver_perturb(LinearSolver *solver, Random *random)
{
    solver->perturbed = solver->primal_is_feasible = true;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        glp_set_obj_coef(solver->problem, (int)c + 1,
                         variable->cost + PERTURBATION * variable->tie_break *
                                              (100 + random_below(random, 100)) / 200);
    }
}

/* Names repeat, as rules do, so each ends with its number. */
static const char *numbered(const LinearProgram *program, const char *name, int number)
{
    return arena_printf(program->arena, "%s#%d", name, number);
}

bool solver_export(const LinearProgram *program, const char *name, ExportFormat format,
                   const char *path)
{
    LinearSolver solver = solver_open(program);
    glp_prob *problem = solver.problem;
    load_rows(&solver);
    glp_set_prob_name(problem, name);
    glp_set_obj_name(problem, "cost");
    for (int c = 1; c <= (int)program->variables.count; c++)
        glp_set_col_name(problem, c, numbered(program, program->variables.items[c - 1].name, c));
    for (int r = 1; r <= (int)program->rows.count; r++)
        glp_set_row_name(problem, r, numbered(program, program->rows.items[r - 1].name, r));
    /* Neither format can be empty, and a contradiction has to be spelled out. */
    int columns[] = {0, glp_add_cols(problem, 1)};
    int row = glp_add_rows(problem, 1);
    glp_set_col_name(problem, columns[1], "zero");
    glp_set_col_kind(problem, columns[1], GLP_IV);
    glp_set_row_name(problem, row, "consistent");
    glp_set_mat_row(problem, row, 1, columns, (const double[]){0, 1});
    glp_set_row_bnds(problem, row, GLP_LO, program->contradictory, 0);
    int failed = format == EXPORT_LP ? glp_write_lp(problem, NULL, path)
                                     : glp_write_mps(problem, GLP_MPS_FILE, NULL, path);
    solver_close(&solver);
    return !failed;
}
