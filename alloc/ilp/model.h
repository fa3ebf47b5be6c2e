/* The integer program over a window's routes. docs/ilp.md states it as mathematics.
 *
 * Every legal allocation maps to a solution that costs no more, so the optimum is a lower bound.
 * The converse fails where lanes are pooled: a solution is only a guide for `colouring`.
 */
#pragma once

#include "alloc/ilp/conflicts.h"
#include "alloc/ilp/program.h"

/* How much of a web the model needs. */
typedef struct {
    bool modelled; /* if not, it can be left alone at no cost */
    bool spills;   /* if not, nothing presses on it, and its slot counts as one more register */
    bool counted;  /* its copies are counted by location; if not, it has one location */
    bool pooled, consumed, conflicted;
    Atlas atlas;
} WebPlan;

typedef struct {
    Column present;    /* it is in some register */
    Column stored;     /* how many slots have it */
    Column obtainable; /* of a value with inputs: it is held, or could be repeated */
    Column *copies;    /* by location */
    Column primed;     /* lane 0 of a primed value: how many copies are primed */
    Column opened;     /* likewise: a copy has been de-primed, so it can be moved */
} StationColumns;

typedef struct {
    Column moves, reload, remats, stores;
    Column repeated;  /* there is a remat at all */
    Column *arrivals; /* by location: the copies made there; NULL unless there are several */
} LinkColumns;

/* One way to lay an operand over locations, and the use that is tied to it, if any. */
typedef struct {
    Column chosen;
    RegId example;
} Layout;

typedef struct {
    Layout *items;
    uint32_t count;
} Layouts;

/* An edit whose price several columns share: a native register's lanes, or an instruction's. */
typedef struct {
    uint32_t kind;
    uint32_t payer; /* a file, or an instruction */
    Place where;    /* stands for a whole block, or an edge */
    uint32_t lane;  /* of an instruction's result; for other edits, the value's side */
    Column column;
    double frequency;
} SharedEdit;

typedef struct {
    const Routes *routes;
    const Scope *scope;
    const Survey *survey;
    Program program;
    WebPlan *webs;         /* by value that stands for a web */
    uint32_t *most_copies; /* by station */
    StationColumns *stations;
    LinkColumns *links;
    Column *kept;     /* by step, from the window's first: its instruction is not erased */
    Layouts *layouts; /* by operand; empty where one location will do, or any that has a copy */
    Column
        *opened; /* by pool: callee-saved native registers; one pool has those that several share */
    Term *room;  /* by pool: its lanes number at most this */
    VEC(SharedEdit) shared_edits;
    Terms remat_balance;
} Model;

/* Decides what each web needs, and returns roughly how many rows that will take. */
uint64_t model_plan(Model *model, const Routes *routes);

/* Follows model_plan. Some allocation is known to cost `ceiling`, which may be infinite. */
void model_build(Model *model, double ceiling, bool named);

/* Adds rows that every legal allocation obeys and `solution` does not. Returns how many. */
uint32_t model_add_cuts(Model *model, const double *solution, Arena *scratch);

uint32_t model_cut_slivers(Model *model, const double *solution, Arena *scratch);
uint32_t model_cut_unmade(Model *model, const double *solution, Arena *scratch);
uint32_t model_cut_cycles(Model *model, const double *solution, Arena *scratch);

/* The parts of model_build, in its order. */

void model_add_columns(Model *model);
void model_add_operands(Model *model);
void model_add_flows(Model *model);
void model_add_priming(Model *model);
void model_add_capacity(Model *model);
void model_add_shared_prices(Model *model);

/* A column that counts edits of one kind on a link, and pays for them. */
Column model_edit_column(Model *model, EditKind kind, uint32_t link, double upper);

/* For programs that are `named`; otherwise they cost nothing and return "". */
const char *name_of_station(const Model *model, uint32_t station);
const char *name_of_link(const Model *model, uint32_t link);
const char *name_of_point(const Model *model, Point point);
const char *name_of_location(const Model *model, const WebLocation *location);

static inline const WebPlan *model_web(const Model *model, ValueId value)
{
    return &model->webs[model->survey->values[value].web];
}

static inline const WebPlan *station_web(const Model *model, uint32_t station)
{
    return model_web(model, model->routes->stations.items[station].value);
}

/* NONE is not. */
static inline bool station_is_modelled(const Model *model, uint32_t station)
{
    return station != NONE && model->stations[station].copies;
}

static inline Column model_kept(const Model *model, uint32_t step)
{
    return model->kept[step - model->scope->first_step];
}

static inline void row_add_copies_made(Program *program, double factor, const LinkColumns *link)
{
    row_add(program, factor, link->moves);
    row_add(program, factor, link->reload);
    row_add(program, factor, link->remats);
}
