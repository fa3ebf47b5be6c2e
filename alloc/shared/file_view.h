/* One register file as one function sees it. Files are allocated one by one, and from here on
 * lanes count from the file's first. */
#pragma once

#include "alloc/allocator.h"
#include "alloc/shared/gaps.h"
#include "alloc/shared/mask.h"
#include "alloc/shared/points.h"
#include "alloc/shared/survey.h"
#include "support/numbers.h"

typedef struct KeyedMask {
    uint32_t key;
    const uint64_t *mask;
    struct KeyedMask *next;
} KeyedMask;

typedef struct {
    const Liveness *liveness;
    const Function *function;
    const OperandSurvey *survey;
    const FileSurvey *work;
    const RegisterFile *file;
    const Prices *prices;
    const FilePrices *price; /* this file's */
    const Configuration *configuration;
    Arena *arena, *scratch; /* the problem's */
    bool no_remat;
    FileId id;
    uint32_t lane_count, words;
    Gaps gaps;
    uint64_t usable[MASK_WORDS];         /* not reserved */
    uint64_t unsaved[MASK_WORDS];        /* usable, but only at the price of a save and a restore */
    uint64_t free_of_charge[MASK_WORDS]; /* the other usable lanes */
    uint32_t *pressure;                  /* by point: lanes wanted if nothing is spilled */
    uint32_t peak_pressure, interval_count;
    const bool *frameless; /* by block, or NULL */
    double save_price;     /* of one native callee-saved register */
    /* Private */
    const uint64_t **class_masks; /* by class, for its first shape */
    KeyedMask *shape_masks;       /* for the other shapes */
    KeyedMask **survivor_masks;   /* by clobber */
} FileView;

void view_init(FileView *view, Problem *problem, const OperandSurvey *survey, FileId file);

/* Fills `pressure`, `peak_pressure` and `interval_count`, unless that is done. */
void view_measure_pressure(FileView *view);

/* Why an operand of `instruction` can have no register, though no live range would show it; or
 * NULL. */
const char *view_find_unserved_use(const FileView *view, uint32_t *instruction);

const uint64_t *view_make_shape_mask(FileView *view, ClassId cls, uint32_t shape);

/* The first lanes of the usable members of one shape of a class. */
static inline const uint64_t *view_shape_mask(FileView *view, ClassId cls, uint32_t shape)
{
    const uint64_t *known = shape ? NULL : view->class_masks[cls];
    return known ? known : view_make_shape_mask(view, cls, shape);
}

/* Where a value may start when no operand has a say. */
const uint64_t *view_home_mask(FileView *view, const Value *value);

/* Where a value of this width and lane count may start if it is to survive a clobber. */
const uint64_t *view_survivor_mask(FileView *view, uint32_t clobber, uint32_t width,
                                   uint32_t lanes);

static inline uint32_t view_natives(const FileView *view, uint32_t lanes)
{
    return natives_in(view->price, lanes);
}

/* The price of recomputing the value wherever it is wanted, or a negative number if it cannot be.
 */
double view_remat_price(const FileView *view, ValueId value);

extern const Parameter REMAT_COPY;

/* The price of having the value in other lanes too, once. */
double view_copy_price(const FileView *view, ValueId v);
