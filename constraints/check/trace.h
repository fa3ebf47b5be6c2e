/* Runs the code on symbols, and proves what that claims. See effects.h for the method. */
#pragma once

#include "constraints/check/effects.h"

Trace trace_function(Check *check);

/* Reports the readings whose claims do not hold. */
void claims_prove(Trace *trace);

/* Words the violation of a reading that rests on the plainly false claim `refuted`. */
void claims_report(const Trace *trace, const Reading *reading, EntryClaim refuted);
