/* Derives what the user of the public API has left out of an allocation, then checks or writes it.
 */
#include "api/handles.h"

#include "alloc/forms/settle.h"
#include "alloc/legalize/legalize.h"
#include "alloc/realize/realize.h"
#include "constraints/assessment.h"
#include "ir/text.h"

/* The user's forms, and for other instructions those in `others`, which may be NULL. */
static void take_forms(RalabAllocation *allocation, const uint8_t *others, Allocation *taker)
{
    const Function *code = allocation->function->written;
    for (uint32_t i = 0; code->forms.count && i < code->instructions.count; i++) {
        uint32_t form = allocation->forms ? allocation->forms[i] : NONE;
        if (form == NONE)
            form = others ? others[i] : 0;
        allocation_take_form(taker, code, i, form, &allocation->arena);
    }
}

static void settle(RalabAllocation *allocation)
{
    forms_settle(allocation->function->written, &allocation->function->problem.prices,
                 &allocation->allocation, &allocation->arena, &allocation->scratch);
}

static bool has_choices(const Function *code)
{
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (instruction_has_choice(code, &code->instructions.items[i]))
            return true;
    return false;
}

static void finish_edits(RalabAllocation *allocation)
{
    const Function *code = allocation->function->written;
    Allocation *built = &allocation->allocation;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        if (instruction->kind != INSTRUCTION_ORDINARY || built->erased[i])
            continue;
        const Operand *operands = instruction_operands(code, instruction);
        RegId *registers = built->registers + instruction->first_operand;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if (operands[o].flags & OPERAND_PHYSICAL && registers[o] == NO_REG)
                registers[o] = (RegId)operands[o].reg;
    }
    allocation_sort_edits(built, code, &allocation->scratch);
    take_forms(allocation, allocation->function->suggested_forms, built);
    /* Who names a form or a slot has made the choices, and a wrong answer is reported as it is. */
    if (!allocation->forms && !built->slots && has_choices(code) &&
        !check_allocation(code, built, &allocation->scratch, &allocation->scratch).count)
        settle(allocation);
}

static bool derive_in_forms(RalabAllocation *allocation, const uint8_t *others, Outcome *outcome)
{
    Allocation forms = {0};
    take_forms(allocation, others, &forms);
    Function formed =
        function_in_forms(allocation->function->written, &forms, &allocation->scratch);
    Liveness liveness = *allocation->function->liveness;
    Problem problem = allocation->function->problem;
    problem.function = liveness.function = &formed;
    problem.liveness = &liveness;
    problem.arena = &allocation->arena;
    problem.scratch = &allocation->scratch;
    Placement placement = {0};
    *outcome = (Outcome){0};
    if (!legalize_function(&problem, allocation->homes.items, allocation->homes.count, &placement,
                           outcome))
        return false;
    allocation->allocation = placement_realize(&problem, &liveness, &placement);
    allocation->allocation.forms = forms.forms;
    settle(allocation);
    return true;
}

/* The registers may not allow a suggested form where they allow the written one. */
static bool finish_pieces(RalabAllocation *allocation)
{
    const uint8_t *suggested = allocation->function->suggested_forms;
    Outcome outcome;
    return derive_in_forms(allocation, suggested, &outcome) ||
           (suggested && derive_in_forms(allocation, NULL, &outcome)) ||
           api_fail(allocation, "%s", outcome.message);
}

bool api_finish(RalabAllocation *allocation)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    if (allocation->error)
        return false;
    if (allocation->state == BUILT_BY_EDITS)
        finish_edits(allocation);
    else if (allocation->state != BUILT_AND_FINISHED && !finish_pieces(allocation))
        return false;
    allocation->state = BUILT_AND_FINISHED;
    return true;
}

static RalabResult judge(RalabAllocation *allocation)
{
    Assessment assessment = assess_allocation(
        allocation->function->written, &allocation->allocation,
        &allocation->function->options.weights, &allocation->arena, &allocation->scratch);
    Violations found = assessment.violations;
    if (found.count) {
        RalabViolation *violations = arena_array(&allocation->arena, RalabViolation, found.count);
        for (uint32_t i = 0; i < found.count; i++)
            violations[i] = (RalabViolation){violation_kind_name(found.items[i].kind),
                                             found.items[i].message, found.items[i].operand};
        return (RalabResult){.violations = violations, .violation_count = found.count};
    }
    Score score = assessment.score;
    return (RalabResult){.cost = score.cost,
                         .copies = score.copies,
                         .spills = score.spills,
                         .reloads = score.reloads,
                         .remats = score.remats,
                         .primings = score.primings,
                         .callee_saved = score.callee_saved};
}

bool ralab_check(RalabAllocation *allocation, RalabResult *result)
{
    *result = (RalabResult){0};
    if (!api_finish(allocation))
        return false;
    FAIL_WHEN_EXHAUSTED(allocation);
    *result = judge(allocation);
    return true;
}

uint32_t ralab_form_taken(RalabAllocation *allocation, uint32_t step)
{
    if (!api_finish(allocation))
        return RALAB_NONE;
    if (!ralab_form_count(allocation->function, step))
        return 0;
    return allocation_form(&allocation->allocation,
                           allocation->function->liveness->steps[step].instruction);
}

bool ralab_write(RalabAllocation *allocation, FILE *out)
{
    if (!api_finish(allocation))
        return false;
    text_print_header(out);
    return text_print_function(out, allocation->function->written, &allocation->allocation) ||
           api_fail(allocation, "out of memory");
}
