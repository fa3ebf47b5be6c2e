/* Liveness as people read it, for exports and pictures. */
#pragma once

#include "analysis/interference.h"

/* The operand's virtual or fixed register, with the lanes if they are only a part: "%acc[2]". */
const char *describe_operand_lanes(const Function *function, uint32_t operand_index,
                                   uint32_t operand_lane, uint32_t lane_count, Arena *arena);

/* By value: named so after the operand that defines it. */
const char **describe_value_names(const Liveness *liveness, Arena *arena);

/* By step: the most lanes of `file` that hold live values while it reads or while it writes. */
uint32_t *describe_pressure(const Liveness *liveness, FileId file, Arena *arena);

const char *describe_affinity_kind(AffinityKind kind);
