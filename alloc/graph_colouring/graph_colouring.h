/* The assign stage of graph-colouring: Chaitin's simplify and select, with Briggs's optimism. */
#pragma once

#include "alloc/stages.h"

extern const AssignStage SIMPLIFY_SELECT_ASSIGNER;
