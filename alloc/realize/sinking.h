/* The plan for putting off one definition; see sinking.c. */
#pragma once

#include "alloc/realize/realizer.h"

enum {
    MOST_PIECES = 12,
    MOST_STAYS = 16
};

typedef struct {
    Realizer *realizer;
    ValueId value;
    const Instruction *definition;
    LaneId home;
    double gain, repeat_price, move_price;
    Piece pieces[MOST_PIECES]; /* that it will have */
    uint32_t piece_count;
    struct Stay {
        uint32_t piece;
        Point old_end;
    } stays[MOST_STAYS]; /* pieces of its inputs that have been lengthened */
    uint32_t stay_count;
} SinkPlan;

/* sinking_plan.c */

double plan_frequency_at(const SinkPlan *plan, Point point);

/* Plans a repeat into lane `to` just after the point `before`, in place of a move from the home. It
 * is in a gap unless there is an `edge`. */
bool plan_repeat(SinkPlan *plan, Point before, LaneId to, const Edge *edge);

bool plan_piece(SinkPlan *plan, Piece piece);
void plan_undo_stays(SinkPlan *plan, uint32_t kept);

/* An input may have been kept on in lanes that an earlier part of the plan counted on. */
bool plan_is_consistent(const SinkPlan *plan);

/* relocation.c */

/* On success the value's uses have their new registers. */
bool plan_relocation(SinkPlan *plan, const Feed *feeds, uint32_t feed);
