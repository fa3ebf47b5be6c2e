/* In a function that returns twice, code may run again with the stack as some later point left it.
 * So each slot must serve one family of variables: those joined by renamings, PHIs and ties. */
#pragma once

#include "constraints/check/cells.h"

typedef struct {
    Check *check;
    uint32_t *parents;    /* a union-find forest */
    uint32_t *of_operand; /* its node there */
    uint32_t *readers;    /* by cell before the variables: the last operand that it served */
} Owners;

Owners owners_start(Check *check, const Cells *cells);

/* Notes that an operand's value came through a slot's cell, and reports it if that is another's. */
void owners_note(Owners *owners, CellId slot, uint32_t instruction, uint32_t operand);
