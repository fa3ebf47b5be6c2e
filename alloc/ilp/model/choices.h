/* An instruction's forms, as what all of them ask, and rules that hold only in some.
 *
 *   %d = ADD %a(tied-def 0), %b        asks nothing of %d, %a and %b,
 *     | ADD _, _, _(tied-def 0)        and has two rules: one tie in each form
 *
 * A form is left out if another asks no more and costs no more.
 */
#pragma once

#include "constraints/prices.h"

typedef uint64_t FormSet; /* a bit for each form */

/* A definition is tied to a use, or else must keep off it. A tie that may be in memory is a rule
 * even if every form has it. */
typedef struct {
    uint32_t def, use; /* operands */
    FormSet forms;
    bool is_tie;
} FormRule;

typedef struct {
    FormSet in_memory; /* the forms in which it may be there */
    bool has_tie_rule, class_varies;
} OperandChoices;

typedef struct {
    const Function *written;
    const Function *loose; /* with what every form asks, and with no forms */
    const Prices *prices;
    bool any;
    FormSet *forms; /* by instruction */
    OperandChoices *operands;
    VEC(FormRule) rules;
    uint32_t *first_rule; /* by instruction, and one more */
} FormChoices;

FormChoices choices_find(const Function *function, const Prices *prices, Arena *arena);

/* The form that asks least, of those that could stand in for `form` with these operands in memory.
 * `in_memory` has a bit for each position. */
uint32_t choices_loosest(const FormChoices *choices, uint32_t instruction, uint32_t form,
                         uint64_t in_memory);

#define for_each_form(form, set)                                                                   \
    for (FormSet form##_rest = (set), form;                                                        \
         form##_rest && ((form) = (FormSet)__builtin_ctzll(form##_rest), true);                    \
         form##_rest &= form##_rest - 1)

#define for_each_rule(rule, choices, instruction)                                                  \
    for (uint32_t rule = (choices)->first_rule[instruction];                                       \
         (rule) < (choices)->first_rule[(instruction) + 1]; (rule)++)
