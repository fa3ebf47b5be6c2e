/* Stands in for the plugin's reader: it turns opcodes into events for the plugin's own rules. */
#include "support/wave.h"
#include "llvm/bypasses.h"

static const struct {
    const char *opcode;
    ExecEffect effect;
    unsigned mode; /* 0 if it is never overlooked */
} EFFECTS[] = {
    {"S_CBRANCH_EXECZ", EXEC_BRANCH, 0},
    {"S_AND_SAVEEXEC", EXEC_NARROW, 0},
    {"S_OR_EXEC", EXEC_WAKE, 0},
    {"S_INIT_EXEC", EXEC_ARBITRARY, WAVE_INIT},
    {"S_WQM", EXEC_ADD_HELPERS, WAVE_QUADS},
    {"S_DROP_HELPERS", EXEC_DROP_HELPERS, WAVE_QUADS},
    {"S_ENTER_EXACT", EXEC_NARROW, WAVE_QUADS},
    {"S_LEAVE_EXACT", EXEC_RESTORE, WAVE_QUADS},
    {"IMAGE_SAMPLE", EXEC_READ_QUAD, WAVE_QUADS},
    {"S_KILL", EXEC_KILL, WAVE_DEMOTES},
    {"ENTER_STRICT_WWM", EXEC_WIDEN, WAVE_STRICT},
    {"ENTER_STRICT_WQM", EXEC_WIDEN, WAVE_STRICT},
    {"EXIT_STRICT", EXEC_RESTORE, WAVE_STRICT},
    {"V_READLANE", EXEC_READ_WAVE, WAVE_LANES},
    {"V_CMPX", EXEC_ARBITRARY, WAVE_ARBITRARY},
    {"S_WRITE_EXEC", EXEC_RESTORE, WAVE_ARBITRARY},
};

void wave_describe(Function *function, unsigned modes, Arena *arena)
{
    ExecMask mask = {.files = 1}; /* the target's first */
    for (uint32_t i = 0; i < function->instructions.count; i++)
        for (size_t e = 0; e < sizeof EFFECTS / sizeof *EFFECTS; e++)
            if (!(EFFECTS[e].mode & ~modes) &&
                strcmp(function->instructions.items[i].opcode, EFFECTS[e].opcode) == 0)
                vec_push(arena, &mask.events, {i, EFFECTS[e].effect, NONE});
    for (uint32_t b = 0; b < function->blocks.count; b++)
        if (function->blocks.items[b].successor_count == 2)
            vec_push(arena, &mask.threadless_edges, function->blocks.items[b].first_successor + 1);
    exec_mask_forbid_edits(function, &mask, arena);
    Bypasses bypasses = bypasses_find(function, &mask, UINT32_MAX, arena);
    bypasses_add(function, &bypasses, mask.files, arena);
}
