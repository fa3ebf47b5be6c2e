/* What the parts of the checker share: the allocation under test, and the wording of violations. */
#pragma once

#include "constraints/edit.h"
#include "constraints/violation.h"

typedef struct {
    const Function *function; /* in the forms that the allocation took */
    const Function *written;  /* which repeats follow */
    const Target *target;
    const Allocation *allocation;
    Arena *arena, *scratch;
    Violations violations;
} Check;

/* As in Violation. */
typedef struct {
    Place place;
    uint32_t edit, operand;
} Site;

static inline bool check_is_full(const Check *check)
{
    return check->violations.count >= MAX_VIOLATIONS;
}

static inline const Register *check_register(const Check *check, RegId reg)
{
    return &check->target->registers[reg];
}

static inline bool is_in_memory(const Check *check, uint32_t operand)
{
    return allocation_slot(check->allocation, operand) != NONE;
}

__attribute__((format(printf, 4, 5))) void check_report(Check *check, ViolationKind kind, Site site,
                                                        const char *format, ...);

/* "%5", "%5.sub1" or "$x0" */
const char *describe_operand(const Check *check, uint32_t operand);
/* "ADD (line 12)" or "ADD (instruction 3 of bb.2)" */
const char *describe_instruction(const Check *check, uint32_t instruction);
/* "the move of $x1 to $x0 at the end of bb.2", for an edit whose indices are in range */
const char *describe_edit(const Check *check, uint32_t edit);
/* "%5, the result of ADD (line 12)" */
const char *describe_result(const Check *check, uint32_t operand);
