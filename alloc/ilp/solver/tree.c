#include "alloc/ilp/solver/tree.h"

#include "alloc/ilp/solver/branching.h"

#include <math.h>

enum {
    NODE_ITERATIONS = 1500,   /* of the ascent */
    MOST_KEPT_BYTES = 1 << 27 /* of bases */
};

static const double LAST_MOMENT = 0.001;  /* GLPK counts milliseconds */
static const double CUTTING_SHARE = 0.25; /* of the time, for cuts of fractional solutions */
static const double UP_WITHIN = 0.7;      /* of equal branches, up goes first if it is this near */
static const double PLUNGE_SHARE = 0.5;   /* of the gap, that a child may lie above the best node */

/* A column's bounds, from some node down. */
typedef struct {
    uint32_t parent; /* the narrowing before it, or NONE */
    ColumnId column;
    double lower, upper;
} Narrowing;

typedef struct {
    uint32_t narrowing; /* the last, or NONE */
    double bound;
    Basis basis;
    /* Of the branching that made it */
    bool is_up;
    double parent_value, distance;
} TreeNode;

struct Tree {
    LinearSolver *solver;
    const TreeGuide *guide;
    Arena *arena;
    VEC(Narrowing) narrowings;
    VEC(TreeNode) open;
    BranchHistory *histories; /* by column */
    double closed;            /* the least bound of what is no longer open */
    double start, cutting;    /* seconds */
    size_t kept_bytes;
    uint32_t nodes;
};

static SolveLimits limits_of(const Tree *tree)
{
    return tree->guide->limits(tree->guide->context);
}

static double least_bound(const Tree *tree)
{
    double least = tree->closed;
    for (uint32_t n = 0; n < tree->open.count; n++)
        least = fmin(least, tree->open.items[n].bound);
    return least;
}

static void narrow(Tree *tree, TreeNode *node, ColumnId column, double lower, double upper)
{
    vec_push(tree->arena, &tree->narrowings, {node->narrowing, column, lower, upper});
    node->narrowing = tree->narrowings.count - 1;
}

static void go_to(Tree *tree, const TreeNode *node)
{
    LinearSolver *solver = tree->solver;
    solver_widen(solver);
    for (uint32_t n = node->narrowing; n != NONE; n = tree->narrowings.items[n].parent) {
        const Narrowing *narrowing = &tree->narrowings.items[n];
        solver->lower[narrowing->column] = fmax(solver->lower[narrowing->column], narrowing->lower);
        solver->upper[narrowing->column] = fmin(solver->upper[narrowing->column], narrowing->upper);
    }
    if (node->basis.statuses)
        simplex_return_to(solver, node->basis);
}

/* A column stays at its bound if one step from there would cost too much. */
static void fix_by_reduced_costs(Tree *tree, TreeNode *node, double enough)
{
    LinearSolver *solver = tree->solver;
    for (ColumnId c = 0; c < solver->program->variables.count; c++) {
        double cost = solver->reduced_costs[c];
        if (cost == 0 || solver->lower[c] == solver->upper[c] ||
            solver->program->variables.items[c].rank == RANK_REAL)
            continue;
        double bound = solver_round_up(solver, solver->dual_value + fabs(cost));
        if (bound < enough)
            continue;
        tree->closed = fmin(tree->closed, bound);
        solver->lower[c] = solver->upper[c] = cost > 0 ? solver->lower[c] : solver->upper[c];
        narrow(tree, node, c, solver->lower[c], solver->upper[c]);
    }
}

static bool separates(Tree *tree)
{
    double (*clock)(void) = limits_of(tree).clock;
    double before = clock();
    if (!tree->solver->is_integral && tree->cutting > CUTTING_SHARE * (before - tree->start))
        return false;
    bool any = tree->guide->separate(tree->guide->context);
    tree->cutting += clock() - before;
    return any;
}

static Solved relax(Tree *tree, TreeNode *node)
{
    SolveLimits limits = limits_of(tree);
    limits.most_pivots = tree->solver->ascent ? NODE_ITERATIONS : 0;
    Solved solved = solver_relax(tree->solver, limits);
    node->bound = fmax(node->bound, tree->solver->bound);
    /* The ascent's last digits come slowly, and a branch gains more. */
    return solved == SOLVED_PARTLY && tree->solver->ascent && limits.clock() < limits.deadline
               ? SOLVED_OPTIMAL
               : solved;
}

static Solved solve_node(Tree *tree, TreeNode *node)
{
    LinearSolver *solver = tree->solver;
    go_to(tree, node);
    tree->nodes++;
    Solved solved = relax(tree, node);
    if (node->distance > 0)
        branch_history_add(
            &tree->histories[tree->narrowings.items[node->narrowing].column], node->is_up,
            fmin(solver->dual_value, limits_of(tree).enough) - node->parent_value, node->distance);
    while (solved == SOLVED_OPTIMAL && separates(tree))
        solved = relax(tree, node);
    if (solved != SOLVED_OPTIMAL)
        return solved;
    double enough = limits_of(tree).enough;
    tree->guide->visit(tree->guide->context, fmin(node->bound, least_bound(tree)));
    /* The ascent is only as exact as the gap has called for. */
    if (solver->ascent && limits_of(tree).enough < enough)
        solved = relax(tree, node);
    return node->bound >= limits_of(tree).enough ? SOLVED_CUT_OFF : solved;
}

static Branching choose_branch(Tree *tree)
{
    ColumnId column =
        tree->guide->find_branch ? tree->guide->find_branch(tree->guide->context) : NONE;
    if (column != NONE)
        return (Branching){.column = column, .value = tree->solver->solution[column]};
    return branching_choose(tree->solver, tree->histories, limits_of(tree), tree->arena);
}

/* The child to go on with is the last. */
static void branch(Tree *tree, TreeNode node)
{
    LinearSolver *solver = tree->solver;
    fix_by_reduced_costs(tree, &node, limits_of(tree).enough);
    ArenaMark mark = arena_mark(tree->arena);
    node.basis = solver->ascent ? (Basis){0} : simplex_basis(solver, tree->arena);
    node.parent_value = solver->dual_value;
    Branching branching = choose_branch(tree);
    tree->kept_bytes += solver->program->variables.count + node.basis.rows;
    if (tree->kept_bytes > MOST_KEPT_BYTES) {
        arena_rewind(tree->arena, mark);
        node.basis = (Basis){0};
    }
    if (branching.column == NONE) {
        /* The ascent's solution may be all but whole, and not have been held against the cuts. */
        node.distance = 0;
        if (solver->ascent && tree->guide->separate(tree->guide->context))
            vec_push(tree->arena, &tree->open, node);
        else
            tree->closed = fmin(tree->closed, node.bound);
        return;
    }
    bool up_first = branching.gains[1] < branching.gains[0] ||
                    (branching.gains[1] == branching.gains[0] &&
                     branch_distance(branching.value, true) < UP_WITHIN);
    for (int n = 0; n < 2; n++) {
        TreeNode child = node;
        child.is_up = up_first == n;
        child.distance = branch_distance(branching.value, child.is_up);
        child.bound = fmax(node.bound, branching.bounds[child.is_up]);
        narrow(tree, &child, branching.column, child.is_up ? ceil(branching.value) : -INFINITY,
               child.is_up ? INFINITY : floor(branching.value));
        vec_push(tree->arena, &tree->open, child);
    }
}

/* If the last node `has_children`, they are at the end. */
static TreeNode take_next(Tree *tree, bool has_children)
{
    TreeNode *open = tree->open.items;
    uint32_t last = tree->open.count - 1;
    uint32_t best = last;
    for (uint32_t n = last; n-- > 0;)
        best = open[n].bound < open[best].bound - 1e-9 ? n : best;
    double enough = limits_of(tree).enough;
    if (has_children &&
        open[last].bound < open[best].bound + PLUNGE_SHARE * (enough - open[best].bound))
        best = last;
    TreeNode node = open[best];
    open[best] = open[--tree->open.count];
    return node;
}

Tree *tree_open(LinearSolver *solver, double bound, Arena *arena)
{
    Tree *tree = arena_array(arena, Tree, 1);
    *tree = (Tree){.solver = solver,
                   .arena = arena,
                   .histories = arena_zeros(arena, BranchHistory, solver->program->variables.count),
                   .closed = INFINITY};
    vec_push(arena, &tree->open, {.narrowing = NONE, .bound = bound});
    return tree;
}

/* A node that there was no time for stays open. One whose numbers went wrong keeps its bound. */
static void settle_node(Tree *tree, TreeNode node)
{
    SolveLimits limits = limits_of(tree);
    Solved solved = node.bound >= limits.enough ? SOLVED_CUT_OFF : solve_node(tree, &node);
    node.distance = 0;
    if (solved == SOLVED_OPTIMAL)
        branch(tree, node);
    else if (solved == SOLVED_PARTLY && limits.clock() + LAST_MOMENT >= limits_of(tree).deadline)
        vec_push(tree->arena, &tree->open, node);
    else
        tree->closed = fmin(tree->closed, node.bound);
}

static bool goes_on(const Tree *tree)
{
    SolveLimits limits = limits_of(tree);
    return tree->open.count && limits.clock() + LAST_MOMENT < limits.deadline &&
           (!tree->guide->most_nodes || tree->nodes < tree->guide->most_nodes);
}

TreeResult tree_search(Tree *tree, const TreeGuide *guide)
{
    tree->guide = guide;
    tree->start = limits_of(tree).clock();
    tree->cutting = 0;
    for (bool has_children = false; goes_on(tree);) {
        TreeNode node = take_next(tree, has_children);
        uint32_t before = tree->open.count;
        settle_node(tree, node);
        has_children = tree->open.count > before;
    }
    solver_widen(tree->solver);
    return (TreeResult){least_bound(tree), !tree->open.count, tree->nodes};
}
