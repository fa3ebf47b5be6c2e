/* Foresees shrink-wrapping. The prologue, and with it every callee-saved register, is paid for only
 * on paths that need the frame, provided that the blocks before it use neither the stack nor such a
 * register. */
#pragma once

#include "alloc/shared/file_view.h"

extern const Parameter WRAP_BELOW;

typedef struct {
    const bool *frameless;  /* by block; NULL if the prologue stays at the entry */
    double saves, restores; /* how often the prologue and the epilogue run */
} Frame;

Frame frame_plan(const FileView *views, uint32_t view_count, Arena *arena);
