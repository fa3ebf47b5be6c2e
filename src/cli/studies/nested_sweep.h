/* nested-reg-sequence for every pattern of repeated and undefined lanes. */
#pragma once

#include "cli/studies/lab.h"

void nested_sweep(Lab *lab);
