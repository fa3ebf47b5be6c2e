/* The homes of one file, to be looked up by value and by lane. */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

typedef struct {
    FileView *view;
    Arena *arena;
    /* Value v has [first_of_value[v], first_of_value[v + 1]), sorted by their start. Each lies in
     * one block or is a passage, and those in one lane do not overlap. */
    Piece *all;
    uint32_t *first_of_value;
    /* Likewise, the nth lane of the file is in the homes that `in_lane` lists. */
    uint32_t *first_in_lane, *in_lane;
} Homes;

/* Returns NULL, or which two values are in one lane. */
const char *homes_index(Homes *homes, FileView *view, const Piece *given, uint32_t count,
                        Arena *arena);

/* The last of the value's homes to start by `point`, if it has not ended there; else NULL. */
static inline const Piece *home_at(const Homes *homes, ValueId value, Point point)
{
    const Piece *home = homes->all + homes->first_of_value[value];
    uint32_t count = homes->first_of_value[value + 1] - homes->first_of_value[value];
    for (; count > 1; count -= count / 2)
        home += home[count / 2].from <= point ? count / 2 : 0;
    return count && home->from <= point && point < home->to ? home : NULL;
}

/* The place in `in_lane` of the first home in the file's nth lane that ends after `point`. */
uint32_t homes_seek(const Homes *homes, uint32_t nth_lane, Point point);

/* Where the longest piece from `from` ends that stays within `to`, and within a block or passage.
 */
Point piece_end(const FileView *view, Point from, Point to);

/* defects.c */

/* Names the registers of the operands that the homes serve, and marks each step at which they
 * break a rule for pieces or do not serve all operands. */
void homes_find_defects(const Homes *homes, RegId *registers, bool *is_defective);
