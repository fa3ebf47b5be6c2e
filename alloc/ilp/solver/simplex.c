#include "alloc/ilp/solver/simplex.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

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

bool simplex_allows_threads(void)
{
    return glp_config("TLS");
}

void simplex_take_over_thread(void)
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
    for (int c = 1; c <= (int)solver->program->variables.count; c++)
        if (glp_get_col_lb(solver->problem, c) != solver->lower[c - 1] ||
            glp_get_col_ub(solver->problem, c) != solver->upper[c - 1])
            bound_column(solver->problem, c, solver->lower[c - 1], solver->upper[c - 1]);
}

static void load_rows(glp_prob *problem, const LinearProgram *program)
{
    int loaded = glp_get_num_rows(problem);
    if (loaded == (int)program->rows.count)
        return;
    ArenaMark mark = arena_mark(program->arena);
    int *columns = arena_array(program->arena, int, program->variables.count + 1);
    double *factors = arena_array(program->arena, double, program->variables.count + 1);
    glp_add_rows(problem, (int)program->rows.count - loaded);
    for (int number = loaded + 1; number <= (int)program->rows.count; number++) {
        const LinearRow *row = &program->rows.items[number - 1];
        for (uint32_t t = 0; t < row->term_count; t++) {
            columns[t + 1] = (int)program->terms.items[row->first_term + t].column + 1;
            factors[t + 1] = program->terms.items[row->first_term + t].factor;
        }
        glp_set_mat_row(problem, number, (int)row->term_count, columns, factors);
        glp_set_row_bnds(problem, number, row->exact ? GLP_FX : GLP_UP, row->limit, row->limit);
        if (row->follower != NONE) {
            glp_set_row_stat(problem, number, GLP_NU);
            glp_set_col_stat(problem, (int)row->follower + 1, GLP_BS);
        }
    }
    arena_rewind(program->arena, mark);
}

glp_prob *simplex_open(const LinearProgram *program)
{
    glp_term_out(GLP_OFF);
    glp_prob *problem = glp_create_prob();
    if (program->variables.count)
        glp_add_cols(problem, (int)program->variables.count);
    for (int c = 1; c <= (int)program->variables.count; c++) {
        const LinearVariable *variable = &program->variables.items[c - 1];
        bound_column(problem, c, variable->lower, variable->upper);
        if (variable->usually_high)
            glp_set_col_stat(problem, c, GLP_NU);
        glp_set_obj_coef(problem, c, variable->cost);
        glp_set_col_kind(problem, c, variable->rank == RANK_REAL ? GLP_CV : GLP_IV);
    }
    load_rows(problem, program);
    return problem;
}

void simplex_close(glp_prob *problem)
{
    glp_delete_prob(problem);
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
    if (limits.most_pivots)
        settings.it_lim = (int)limits.most_pivots;
    int result = GLP_ETMLIM;
    for (bool restarted = false; (settings.tm_lim = milliseconds_left(limits)) > 0;) {
        result = glp_simplex(solver->problem, &settings);
        if (!result || result == GLP_EOBJUL || result == GLP_EITLIM ||
            (result != GLP_ETMLIM && restarted))
            break;
        if (result != GLP_ETMLIM) {
            glp_std_basis(solver->problem);
            restarted = true;
        }
    }
    return result;
}

Solved simplex_run(LinearSolver *solver, SolveLimits limits)
{
    glp_prob *problem = solver->problem;
    load_rows(problem, solver->program);
    load_bounds(solver);
    int result = run_simplex(solver, limits);
    int status = glp_get_status(problem);
    solver->iterations = (uint32_t)glp_get_it_cnt(problem);
    if (!result && status == GLP_NOFEAS)
        return SOLVED_INFEASIBLE;
    for (uint32_t r = 0; r < solver->duals.count; r++)
        solver->duals.items[r] = -glp_get_row_dual(problem, (int)r + 1);
    if (result || status != GLP_OPT)
        return SOLVED_PARTLY;
    for (uint32_t c = 0; c < solver->program->variables.count; c++)
        solver->solution[c] = glp_get_col_prim(problem, (int)c + 1);
    return SOLVED_OPTIMAL;
}

void simplex_start_generously(LinearSolver *solver, SolveLimits limits)
{
    const LinearProgram *program = solver->program;
    if (program->contradictory)
        return;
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

Basis simplex_basis(const LinearSolver *solver, Arena *arena)
{
    uint32_t columns = solver->program->variables.count;
    Basis basis = {.rows = (uint32_t)glp_get_num_rows(solver->problem)};
    basis.statuses = arena_array(arena, uint8_t, columns + basis.rows);
    for (uint32_t c = 0; c < columns; c++)
        basis.statuses[c] = (uint8_t)glp_get_col_stat(solver->problem, (int)c + 1);
    for (uint32_t r = 0; r < basis.rows; r++)
        basis.statuses[columns + r] = (uint8_t)glp_get_row_stat(solver->problem, (int)r + 1);
    return basis;
}

void simplex_return_to(LinearSolver *solver, Basis basis)
{
    uint32_t columns = solver->program->variables.count;
    load_bounds(solver);
    for (uint32_t c = 0; c < columns; c++)
        glp_set_col_stat(solver->problem, (int)c + 1, basis.statuses[c]);
    for (int r = 0; r < glp_get_num_rows(solver->problem); r++)
        glp_set_row_stat(solver->problem, r + 1,
                         r < (int)basis.rows ? basis.statuses[columns + (uint32_t)r] : GLP_BS);
}

void simplex_perturb(LinearSolver *solver, Random *random)
{
    if (!random && !solver->perturbed)
        return;
    solver->perturbed = random;
    solver->primal_is_feasible = true;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        double rise = random ? PERTURBATION * (100 + random_below(random, 100)) / 200 : 0;
        glp_set_obj_coef(solver->problem, (int)c + 1, variable->cost + rise * variable->tie_break);
    }
}

/* Names repeat, as rules do, so each ends with its number. */
static const char *numbered(const LinearProgram *program, const char *name, int number)
{
    return arena_printf(program->arena, "%s#%d", name, number);
}

bool simplex_export(const LinearProgram *program, const char *name, ExportFormat format,
                    const char *path)
{
    glp_prob *problem = simplex_open(program);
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
    simplex_close(problem);
    return !failed;
}
