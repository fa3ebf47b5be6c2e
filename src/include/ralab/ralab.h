/* libralab: load a function, ask about its target, liveness and interference, build an allocation,
 * then check and score it. docs/api.md describes the model, and docs/tutorial.md builds on it.
 *
 * Things are numbered from 0 and described by plain structs. The description of a number that is
 * out of range is all zeros. Pointers live as long as the handle that they came from. No call exits
 * or prints. Each handle is for one thread at a time; the functions of a module are independent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RALAB_API __attribute__((visibility("default")))

/* The missing number, of any kind. */
#define RALAB_NONE UINT32_MAX

typedef struct RalabModule RalabModule;
typedef struct RalabFunction RalabFunction;
typedef struct RalabAllocation RalabAllocation;

typedef struct {
    char text[1024];
} RalabError;

/* ---- Your allocator -------------------------------------------------------------------------- */

/* What `-a ./mine.so` calls for each function: you define it, and fill in `allocation`. The suffix
 * changes with the layout of the structs below, so that a stale build is refused. */
#define ralab_allocate ralab_allocate_v1
RALAB_API void ralab_allocate(RalabFunction *function, RalabAllocation *allocation);

/* ---- Loading --------------------------------------------------------------------------------- */

/* Reads a .ra file. On failure these return NULL and set `error`, which may be NULL. */
RALAB_API RalabModule *ralab_module_load(const char *path, RalabError *error);
RALAB_API RalabModule *ralab_module_parse(const char *text, size_t length, const char *name,
                                          RalabError *error);
RALAB_API uint32_t ralab_module_size(const RalabModule *module);
RALAB_API void ralab_module_free(RalabModule *module);

/* Analyses one function. Close it before freeing its module, and after freeing its allocations. */
RALAB_API RalabFunction *ralab_function_open(const RalabModule *module, uint32_t index,
                                             RalabError *error);
RALAB_API void ralab_function_close(RalabFunction *function);

typedef struct {
    const char *name, *target;
    const char *phase; /* NULL unless the function is allocated in several */
    uint32_t file_count, lane_count, register_count, class_count;
    uint32_t block_count, edge_count, step_count, operand_count, value_count;
    double time_limit; /* the seconds that a search should keep to */
} RalabInfo;

RALAB_API RalabInfo ralab_info(const RalabFunction *function);

/* ---- The target ------------------------------------------------------------------------------ */

/* A run of lanes among which values can be moved. */
typedef struct {
    const char *name;
    uint32_t first_lane, lane_count;
    const uint16_t *order;                     /* its lanes, the most preferred first */
    double move_cost, spill_cost, reload_cost; /* of one native register, at frequency 1 */
} RalabFile;

/* The smallest piece of a register that is allocated by itself. */
typedef struct {
    const char *name;
    uint32_t file;
    bool reserved;     /* it may hold no value */
    bool callee_saved; /* writing it costs a spill and a reload, once */
} RalabLane;

typedef struct {
    const char *name;
    const uint16_t *lanes;
    uint32_t lane_count;
    uint32_t width; /* bytes of each lane */
} RalabRegister;

typedef struct {
    const char *name;
    const uint16_t *members; /* registers, reserved ones included */
    uint32_t member_count;
} RalabClass;

RALAB_API RalabFile ralab_file(const RalabFunction *function, uint32_t file);
RALAB_API RalabLane ralab_lane(const RalabFunction *function, uint32_t lane);
RALAB_API RalabRegister ralab_register(const RalabFunction *function, uint32_t reg);
RALAB_API RalabClass ralab_class(const RalabFunction *function, uint32_t cls);

/* The narrowest register of at least `width` on consecutive lanes, or RALAB_NONE. */
RALAB_API uint32_t ralab_register_at(const RalabFunction *function, uint32_t first_lane,
                                     uint32_t lane_count, uint32_t width);

/* ---- The code -------------------------------------------------------------------------------- */

/* Its first step is an entry step, which defines its merges, and its last is an exit step. */
typedef struct {
    const char *name; /* may be NULL */
    uint32_t first_step, step_count;
    uint32_t loop_depth;
    double frequency;
} RalabBlock;

typedef struct {
    uint32_t from, to;
    uint32_t editable; /* bit f is set if registers of file f may be edited on it */
    double frequency;
} RalabEdge;

/* An instruction that is no mere renaming. Step s reads at point 2s and writes at point 2s + 1. */
typedef struct {
    const char *opcode; /* NULL for an entry or exit step */
    uint32_t block;
    uint32_t first_operand, operand_count;
    uint32_t editable; /* as for an edge, for the gap before it */
    /* NULL unless it is a call or the like. By lane: the widest value that survives it. */
    const uint8_t *keeps;
    double remat_cost; /* of repeating it, at frequency 1; negative if it cannot be repeated */
} RalabStep;

typedef struct {
    uint32_t cls;   /* the registers that it accepts, or RALAB_NONE if it is fixed */
    uint32_t fixed; /* its register, or RALAB_NONE */
    uint32_t tied;  /* the operand that must have the same register, or RALAB_NONE */
    uint32_t lane_count;
    /* The value in each lane, RALAB_NONE where any contents will do. NULL if it holds no values: it
     * is a reserved register, or belongs to no step. */
    const uint32_t *values;
    bool def, early_clobber, primed;
} RalabOperand;

RALAB_API RalabBlock ralab_block(const RalabFunction *function, uint32_t block);
RALAB_API RalabEdge ralab_edge(const RalabFunction *function, uint32_t edge);
RALAB_API RalabStep ralab_step(const RalabFunction *function, uint32_t step);
RALAB_API RalabOperand ralab_operand(const RalabFunction *function, uint32_t operand);

/* ---- Forms ----------------------------------------------------------------------------------- */

/* A step may have several forms: the same operands under other constraints. ralab suggests one, and
 * all other calls describe the step in that form, so an allocator can ignore this section. */

typedef struct {
    const char *opcode;
    double cost;   /* at frequency 1, above that of the step's cheapest form */
    int32_t bytes; /* more than form 0, which is the step as written */
} RalabForm;

/* What a form asks of an operand. The first three are as in RalabOperand. */
typedef struct {
    uint32_t cls, tied;
    bool early_clobber;
    double memory_cost; /* of being in a stack slot, at frequency 1; negative if it cannot be */
} RalabConstraint;

/* At least 1, except for an entry or exit step. */
RALAB_API uint32_t ralab_form_count(const RalabFunction *function, uint32_t step);
RALAB_API uint32_t ralab_suggested_form(const RalabFunction *function, uint32_t step);
RALAB_API RalabForm ralab_form(const RalabFunction *function, uint32_t step, uint32_t form);
RALAB_API RalabConstraint ralab_constraint(const RalabFunction *function, uint32_t operand,
                                           uint32_t form);

/* ---- Liveness and interference --------------------------------------------------------------- */

/* A value is defined once, and fills one lane or several consecutive ones. */
typedef struct {
    uint32_t file, lane_count, width;
    uint32_t cls; /* with several lanes: the registers that can hold it; else RALAB_NONE */
    uint32_t use_count, interval_count;
    uint32_t argument_count; /* of a merge: one for each edge into its block */
    bool primed;
} RalabValue;

/* A place where a value is written or read: in `operand`, from lane `operand_lane` of it on. */
typedef struct {
    uint32_t step;
    uint32_t operand; /* RALAB_NONE for the definition of a merge */
    uint32_t operand_lane;
} RalabUse;

/* The points [from, to), all of one block. */
typedef struct {
    uint32_t from, to;
} RalabInterval;

typedef struct {
    uint32_t edge;
    uint32_t value; /* RALAB_NONE if the merge is undefined along this edge */
} RalabArgument;

RALAB_API RalabValue ralab_value(const RalabFunction *function, uint32_t value);
RALAB_API RalabUse ralab_definition(const RalabFunction *function, uint32_t value);
RALAB_API RalabUse ralab_use(const RalabFunction *function, uint32_t value, uint32_t nth);
RALAB_API RalabInterval ralab_interval(const RalabFunction *function, uint32_t value, uint32_t nth);
RALAB_API RalabArgument ralab_argument(const RalabFunction *function, uint32_t value, uint32_t nth);

/* Whether the value can be in the lanes from `lane` on: they are in its file, none is reserved, and
 * they form a register that can hold it. */
RALAB_API bool ralab_fits(const RalabFunction *function, uint32_t value, uint32_t lane);

typedef enum {
    RALAB_AFFINITY_MERGE,
    RALAB_AFFINITY_TIE,
    RALAB_AFFINITY_TUPLE,
} RalabAffinityKind;

/* A move is saved `frequency` times if value `b` starts `offset` lanes after value `a`. */
typedef struct {
    uint32_t a, b;
    int32_t offset;
    RalabAffinityKind kind;
    double frequency;
} RalabAffinity;

typedef struct {
    /* Value v is live at once with neighbours [first_neighbour[v], first_neighbour[v + 1]). */
    const uint32_t *first_neighbour, *neighbours;
    const RalabAffinity *affinities;
    uint32_t affinity_count;
} RalabGraph;

/* Built on first use. NULL if memory runs out. */
RALAB_API const RalabGraph *ralab_graph(RalabFunction *function);

/* ---- Building an allocation ------------------------------------------------------------------ */

/* Either say where values live, and the operands' registers and all edits are derived, or give
 * every register and edit yourself. A call that fails returns false, and so do all later ones: it
 * is enough to look at the last. */

RALAB_API RalabAllocation *ralab_allocation_new(RalabFunction *function); /* NULL without memory */
RALAB_API void ralab_allocation_free(RalabAllocation *allocation);

/* The first failure, or NULL. */
RALAB_API const char *ralab_allocation_error(const RalabAllocation *allocation);

/* Fails with a reason of your own, which the report shows. */
RALAB_API void ralab_give_up(RalabAllocation *allocation, const char *reason);

/* The value lives in the lanes from `lane` on, for all its life. */
RALAB_API bool ralab_assign(RalabAllocation *allocation, uint32_t value, uint32_t lane);

/* The same for the points [from, to) only. Where a value has no lanes it is spilled. */
RALAB_API bool ralab_assign_piece(RalabAllocation *allocation, uint32_t value, uint32_t lane,
                                  uint32_t from, uint32_t to);

typedef enum {
    RALAB_MOVE,    /* to <- from */
    RALAB_SPILL,   /* slot <- from */
    RALAB_RELOAD,  /* to <- slot */
    RALAB_REMAT,   /* step `repeat` again, with `registers` for its operands */
    RALAB_PRIME,   /* `to`, in place */
    RALAB_UNPRIME, /* `to`, in place */
} RalabEditKind;

/* Only the fields that its kind names are read. Edits at one place run in the order given. */
typedef struct {
    RalabEditKind kind;
    bool on_edge;
    uint32_t at; /* the step that it goes before, or the edge */
    uint32_t to, from, slot, repeat;
    const uint32_t *registers;
} RalabEdit;

/* A fixed operand needs no call. */
RALAB_API bool ralab_set_register(RalabAllocation *allocation, uint32_t operand, uint32_t reg);
RALAB_API bool ralab_add_edit(RalabAllocation *allocation, const RalabEdit *edit);
/* Leaves out a step that is rematerialized wherever it is needed. */
RALAB_API bool ralab_erase(RalabAllocation *allocation, uint32_t step);
/* Puts the operand in a stack slot, in place of ralab_set_register. */
RALAB_API bool ralab_set_slot(RalabAllocation *allocation, uint32_t operand, uint32_t slot);

/* Takes this form, and not the suggested one. It goes with either way of building. */
RALAB_API bool ralab_set_form(RalabAllocation *allocation, uint32_t step, uint32_t form);

/* Fills an empty allocation by one of ralab's allocators, named as for `ralab alloc -a`. */
RALAB_API bool ralab_run(RalabAllocation *allocation, const char *allocator);

/* ---- Checking and scoring -------------------------------------------------------------------- */

/* These derive what is left to derive. The allocation cannot be changed afterwards. */

typedef struct {
    const char *kind; /* as reports spell it: "early-clobber" */
    const char *message;
    uint32_t operand; /* at fault, or RALAB_NONE */
} RalabViolation;

typedef struct {
    const RalabViolation *violations; /* none if the allocation is right */
    uint32_t violation_count;
    /* As in reports, and all zero if there are violations. */
    double cost;
    uint32_t copies, spills, reloads, remats, primings, callee_saved;
} RalabResult;

RALAB_API bool ralab_check(RalabAllocation *allocation, RalabResult *result);

/* The form that the step has in the end, or RALAB_NONE after a failure. */
RALAB_API uint32_t ralab_form_taken(RalabAllocation *allocation, uint32_t step);

/* Writes a .ra file of the allocated code. The caller looks for errors on `out`. */
RALAB_API bool ralab_write(RalabAllocation *allocation, FILE *out);

#ifdef __cplusplus
}
#endif
