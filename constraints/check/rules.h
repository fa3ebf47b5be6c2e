/* The rules that one instruction or edit keeps or breaks by itself, whatever registers hold. */
#pragma once

#include "constraints/check/check.h"

/* Whether each instruction has the form that it is said to take. All else is checked on the
 * function in those forms. */
bool rules_check_forms_exist(Check *check);

/* Whether every index is in range and every edit has the registers that its kind needs. Nothing
 * else may look at an allocation that fails this. */
bool rules_check_well_formed(Check *check);

/* Classes, ties, early-clobbers, fixed and reserved registers, and forbidden places. Returns false
 * if an operand's register has the wrong number of lanes, so that values cannot be followed. */
bool rules_check_constraints(Check *check);
