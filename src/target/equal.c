#include "target/target.h"

static bool same_name(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool files_equal(const RegisterFile *a, const RegisterFile *b)
{
    return same_name(a->name, b->name) && a->lane_count == b->lane_count &&
           a->lanes_per_native == b->lanes_per_native &&
           a->spills_are_moves == b->spills_are_moves && a->sets_occupancy == b->sets_occupancy &&
           memcmp(&a->waves, &b->waves, sizeof a->waves) == 0 && a->move_scale == b->move_scale &&
           a->partial_move_scale == b->partial_move_scale && a->spill_scale == b->spill_scale &&
           a->reload_scale == b->reload_scale &&
           memcmp(a->order, b->order, a->lane_count * sizeof *a->order) == 0;
}

static bool registers_equal(const Register *a, const Register *b)
{
    return a->lane_count == b->lane_count && a->width == b->width && same_name(a->name, b->name) &&
           memcmp(a->lanes, b->lanes, a->lane_count * sizeof *a->lanes) == 0;
}

static bool has_subregister(const RegisterClass *cls, const Subregister *wanted)
{
    for (uint32_t s = 0; s < cls->subregister_count; s++) {
        const Subregister *sub = &cls->subregisters[s];
        if (sub->first_lane == wanted->first_lane && sub->cls == wanted->cls &&
            same_name(sub->name, wanted->name))
            return true;
    }
    return false;
}

/* The order of subregisters means nothing. */
static bool classes_equal(const RegisterClass *a, const RegisterClass *b)
{
    if (!same_name(a->name, b->name) || a->member_count != b->member_count ||
        a->subregister_count != b->subregister_count ||
        memcmp(a->members, b->members, a->member_count * sizeof *a->members) != 0)
        return false;
    for (uint32_t s = 0; s < a->subregister_count; s++)
        if (!has_subregister(b, &a->subregisters[s]))
            return false;
    return true;
}

bool targets_share_registers(const Target *a, const Target *b)
{
    if (a->index == b->index)
        return true;
    if (a->file_count != b->file_count || a->listed_count != b->listed_count ||
        a->class_count != b->class_count)
        return false;
    for (uint32_t f = 0; f < a->file_count; f++)
        if (!files_equal(&a->files[f], &b->files[f]))
            return false;
    for (uint32_t r = 0; r < a->listed_count; r++)
        if (!registers_equal(&a->registers[r], &b->registers[r]))
            return false;
    for (uint32_t c = 0; c < a->class_count; c++)
        if (!classes_equal(&a->classes[c], &b->classes[c]))
            return false;
    return true;
}

bool targets_equal(const Target *a, const Target *b)
{
    if (!targets_share_registers(a, b) || !same_name(a->name, b->name) ||
        !same_name(a->processor, b->processor) || a->clobber_count != b->clobber_count ||
        memcmp(&a->reserved, &b->reserved, sizeof a->reserved) != 0 ||
        memcmp(&a->callee_saved, &b->callee_saved, sizeof a->callee_saved) != 0)
        return false;
    for (uint32_t c = 0; c < a->clobber_count; c++)
        if (!same_name(a->clobbers[c].name, b->clobbers[c].name) ||
            memcmp(a->clobbers[c].keeps, b->clobbers[c].keeps, a->lane_count) != 0)
            return false;
    return true;
}
