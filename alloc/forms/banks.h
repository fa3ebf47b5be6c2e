/* Spreads instructions over two banks of registers, where their forms let them use either.
 *
 * An MFMA has its addend and its result both in VGPRs or both in AGPRs. Changing one instruction of
 * a chain only adds moves, so the unit is a web: the values that such instructions and merges join.
 * Where the values that are confined to one bank overfill it, the webs that are cheapest to change
 * go to the other. */
#pragma once

#include "alloc/forms/choice.h"

typedef struct {
    uint32_t step, form;
} BankChange;

typedef VEC(BankChange) BankChanges;

/* For a choice that has been made for every step. */
BankChanges banks_balance(const FormChoice *choice, Arena *arena);
