/* The assign stage of ssa: preference-guided colouring, after Braun, Mallon and Hack. */
#pragma once

#include "alloc/stages.h"

extern const AssignStage DOMINANCE_ORDER_ASSIGNER;
