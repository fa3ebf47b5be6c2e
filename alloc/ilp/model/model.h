/* The integer program: a flow of each value's copies through its network, in which edits are the
 * sources, operands the sinks, and the values compete for lanes.
 *
 * For a node s, an arc e = (s, t), a location L, an operand o, an instruction i, a pool P and a
 * site c of the prologue:
 *
 *   x(s,L)   copies in L                    m(e), l(e)   moves and reloads
 *   y(s)     1 if in any register           r(e), w(e)   repeats and stores
 *   z(s)     copies in slots                a(e,L)       copies that m, l and r make in L
 *   k(i)     1 if i is not erased           u(o,R)       1 if o lies as register R does
 *   p(s)     primed copies                  d(s)         1 if a copy has been de-primed
 *   h(i,f)   1 if i takes form f            v(o)         1 if o is in memory
 *   g(c)     1 if c is framed               n(P,c)       callee-saved registers at hand there
 *
 *   minimize    the price of the edits and of n           objective.c, frame.c
 *   subject to  copies come only from edits               flows.c, priming.c
 *               each operand finds its copies             operands.c, forms.c
 *               no more copies than lanes                 capacity.c
 *
 * Every legal allocation maps to a solution that costs no more, so the optimum is a lower bound.
 * The converse fails where lanes are pooled: ../cuts narrows that gap, and ../round crosses it.
 */
#pragma once

#include "alloc/ilp/model/locations.h"
#include "alloc/ilp/model/network.h"
#include "alloc/ilp/solver/program.h"

/* How much of a web the model needs. */
typedef struct {
    bool modelled; /* if not, it can be left alone at no cost */
    bool spills;   /* if not, nothing presses on it, and its slot counts as one more register */
    bool counted;  /* its copies are counted by location; if not, it has one location */
    bool pooled, consumed, conflicted, in_memory;
    bool never_reloaded, never_moved; /* a repeat does as well, and costs no more */
    WebLocations locations;
} WebPlan;

typedef struct {
    ColumnId present;    /* y */
    ColumnId stored;     /* z */
    ColumnId obtainable; /* of a value with inputs: it is held, or could be repeated */
    ColumnId *copies;    /* x, by location */
    ColumnId primed;     /* p, in lane 0 of a primed value */
    ColumnId unprimed;   /* d, likewise */
} NodeColumns;

typedef struct {
    ColumnId moves, reload, remats, stores; /* m, l, r, w */
    ColumnId repeated;                      /* there is a remat at all */
    ColumnId *arrivals;                     /* a, by location; NULL unless there are several */
} ArcColumns;

/* One way to lay an operand over locations, and the use that is tied to it, if any. */
typedef struct {
    ColumnId chosen; /* u */
    RegId example;
} OperandLayout;

typedef struct {
    OperandLayout *items;
    uint32_t count;
} OperandLayouts;

/* Their sum is k. */
typedef struct {
    ColumnId in_register, in_memory;
} OperandColumns;

/* Of a tie that is a rule of some forms. */
typedef struct {
    ColumnId in_slot;
    ColumnId **in_location; /* by lane, if its copies are counted; then by location */
} TieColumns;

/* An edit whose price several columns share: a native register's lanes, or an instruction's. */
typedef struct {
    uint32_t kind;
    uint32_t payer; /* a file, or an instruction */
    uint32_t group; /* of values that may share a lane; or that instruction's step */
    Place where;    /* stands for a whole block, or an edge */
    uint32_t lane;  /* of a value that is repeated; for other edits, the value's side */
    uint32_t arc;
    ColumnId column;
    double frequency;
} SharedEdit;

typedef struct {
    ColumnId chosen; /* the prologue is here */
    ColumnId framed; /* g */
    ColumnId *saved; /* n, by pool that is a leader */
} SiteColumns;

typedef struct {
    const Network *network;
    const Scope *scope;
    const Instance *instance;
    LinearProgram program;
    WebPlan *webs;         /* by value that stands for a web */
    uint32_t *most_copies; /* by node */
    NodeColumns *nodes;
    ArcColumns *arcs;
    ColumnId *kept;         /* k, by step from the window's first */
    ColumnId *home_repeats; /* likewise, where the result has several lanes: in its own block */
    ColumnId **forms;       /* h, likewise, then by form; NULL where there is no choice */
    OperandColumns *operands;
    TieColumns *ties; /* by rule */
    OperandLayouts
        *layouts; /* by operand; empty where one location will do, or any that has a copy */
    SiteColumns *sites;
    uint32_t
        *pool_leaders; /* by pool: the one that has n for the native registers that several share */
    uint32_t *lanes_per_saved; /* by pool: the most lanes that it has in one native register */
    VEC(SharedEdit) shared_edits;
    LinearTerms remat_balance;
    uint32_t first_capacity_row, end_capacity_row;
} Model;

static inline const WebPlan *model_web(const Model *model, ValueId value)
{
    return &model->webs[model->instance->values[value].web];
}

static inline const WebPlan *node_web(const Model *model, uint32_t node)
{
    return model_web(model, model->network->nodes.items[node].value);
}

/* NONE is not. */
static inline bool node_is_modelled(const Model *model, uint32_t node)
{
    return node != NONE && model->nodes[node].copies;
}

/* The node of an operand's lane, if the model counts its copies; else NONE. */
static inline uint32_t model_counted_node(const Model *model, uint32_t operand, uint32_t lane)
{
    uint32_t node = operand_node(model->network, operand, lane);
    return node_is_modelled(model, node) && node_web(model, node)->counted ? node : NONE;
}

/* Adds h for each of these forms of the step's instruction. */
void row_add_forms(Model *model, double factor, uint32_t step, FormSet forms);

static inline ColumnId model_kept(const Model *model, uint32_t step)
{
    return model->kept[step - model->scope->first_step];
}

static inline const SiteColumns *model_site_at(const Model *model, Point point)
{
    return &model->sites[model->instance->sites
                             .of_block[block_of_point(model->instance->liveness, point)]];
}

/* The pool's lanes at the point number at most this. */
static inline LinearTerm model_room(const Model *model, uint32_t pool, Point point)
{
    if (!model->network->pools->pools.items[pool].costly)
        return (LinearTerm){ALWAYS_1, model->network->pools->pools.items[pool].size};
    return (LinearTerm){model_site_at(model, point)->saved[model->pool_leaders[pool]],
                        model->lanes_per_saved[pool]};
}

/* The column of an arc's moves, stores, reloads or repeats. */
static inline ColumnId arc_edits(const ArcColumns *arc, EditKind kind)
{
    const ColumnId columns[] = {[EDIT_MOVE] = arc->moves,
                                [EDIT_SPILL] = arc->stores,
                                [EDIT_RELOAD] = arc->reload,
                                [EDIT_REMAT] = arc->remats};
    return columns[kind];
}

static inline void row_add_copies_made(LinearProgram *program, double factor, const ArcColumns *arc)
{
    row_add(program, factor, arc->moves);
    row_add(program, factor, arc->reload);
    row_add(program, factor, arc->remats);
}
