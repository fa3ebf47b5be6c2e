/* Allocations of the public API. Numbers are checked here, and legality by the checker. */
#include "api/handles.h"

#include "ir/syntax.h"

#include <stdarg.h>
#include <stdlib.h>

RalabAllocation *ralab_allocation_new(RalabFunction *function)
{
    RalabAllocation *allocation = calloc(1, sizeof *allocation);
    if (allocation)
        allocation->function = function;
    return allocation;
}

void ralab_allocation_free(RalabAllocation *allocation)
{
    if (!allocation)
        return;
    arena_free(&allocation->arena);
    arena_free(&allocation->scratch);
    free(allocation);
}

bool api_fail(RalabAllocation *allocation, const char *format, ...)
{
    if (allocation->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(allocation->failure.text, sizeof allocation->failure.text, format, arguments);
    va_end(arguments);
    allocation->error = allocation->failure.text;
    return false;
}

const char *ralab_allocation_error(const RalabAllocation *allocation)
{
    return allocation->error;
}

void ralab_give_up(RalabAllocation *allocation, const char *reason)
{
    api_fail(allocation, "%s", reason ? reason : "the allocator gave up");
}

static const Function *code_of(const RalabAllocation *allocation)
{
    return allocation->function->written;
}

static bool can_change(RalabAllocation *allocation)
{
    if (allocation->state == BUILT_AND_FINISHED)
        return api_fail(allocation, "the allocation is finished and cannot be changed");
    return !allocation->error;
}

static bool build_by(RalabAllocation *allocation, BuildState way)
{
    if (!can_change(allocation))
        return false;
    if (allocation->state != BUILT_NOT_YET && allocation->state != way)
        return api_fail(allocation, "give either the values' lanes or the registers and edits, "
                                    "but not both");
    if (allocation->state == BUILT_NOT_YET && way == BUILT_BY_EDITS)
        allocation->allocation = allocation_empty(code_of(allocation), &allocation->arena);
    allocation->state = way;
    return true;
}

static bool exists(RalabAllocation *allocation, const char *kind, uint32_t number, uint32_t count)
{
    return number < count ||
           api_fail(allocation, "there is no %s %u: there are %u, from 0", kind, number, count);
}

static bool register_exists(RalabAllocation *allocation, uint32_t reg)
{
    return exists(allocation, "register", reg, code_of(allocation)->target->register_count);
}

static bool fail_to_fit(RalabAllocation *allocation, uint32_t value, uint32_t lane)
{
    const Target *target = code_of(allocation)->target;
    const Value *found = &allocation->function->liveness->values[value];
    return api_fail(allocation,
                    "value %u cannot start in lane %u (%s): it needs %u unreserved lane%s of %s",
                    value, lane, target_lane_name(target, (LaneId)lane), found->lane_count,
                    found->lane_count == 1 ? "" : "s that form a register",
                    found->cls == NO_CLASS ? target->files[found->file].name
                                           : target->classes[found->cls].name);
}

bool ralab_assign_piece(RalabAllocation *allocation, uint32_t value, uint32_t lane, uint32_t from,
                        uint32_t to)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    const Liveness *liveness = allocation->function->liveness;
    if (!build_by(allocation, BUILT_BY_PIECES) ||
        !exists(allocation, "value", value, liveness->value_count) ||
        !exists(allocation, "lane", lane, code_of(allocation)->target->lane_count))
        return false;
    if (!ralab_fits(allocation->function, value, lane))
        return fail_to_fit(allocation, value, lane);
    if (from > to)
        return api_fail(allocation, "a piece of value %u runs backwards, from %u to %u", value,
                        from, to);
    for (uint32_t i = liveness->first_interval[value]; i < liveness->first_interval[value + 1];
         i++) {
        const Interval *live = &liveness->intervals[i];
        Piece piece = {value, from > live->from ? from : live->from, to < live->to ? to : live->to,
                       (LaneId)lane};
        if (piece.from < piece.to)
            vec_push(&allocation->arena, &allocation->homes, piece);
    }
    return true;
}

bool ralab_assign(RalabAllocation *allocation, uint32_t value, uint32_t lane)
{
    return ralab_assign_piece(allocation, value, lane, 0, UINT32_MAX);
}

bool ralab_set_register(RalabAllocation *allocation, uint32_t operand, uint32_t reg)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    if (!build_by(allocation, BUILT_BY_EDITS) ||
        !exists(allocation, "operand", operand, code_of(allocation)->operands.count) ||
        !register_exists(allocation, reg))
        return false;
    allocation->allocation.registers[operand] = (RegId)reg;
    if (allocation->allocation.slots)
        allocation->allocation.slots[operand] = NONE;
    return true;
}

static bool take_slot(RalabAllocation *allocation, uint32_t slot)
{
    if (!exists(allocation, "slot", slot, MAX_ITEMS))
        return false;
    if (slot >= allocation->allocation.slot_count)
        allocation->allocation.slot_count = slot + 1;
    return true;
}

bool ralab_set_slot(RalabAllocation *allocation, uint32_t operand, uint32_t slot)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    if (!build_by(allocation, BUILT_BY_EDITS) ||
        !exists(allocation, "operand", operand, code_of(allocation)->operands.count) ||
        !take_slot(allocation, slot))
        return false;
    allocation_put_in_slot(&allocation->allocation, code_of(allocation), operand, slot,
                           &allocation->arena);
    return true;
}

bool ralab_set_form(RalabAllocation *allocation, uint32_t step, uint32_t form)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    if (!can_change(allocation))
        return false;
    if (form >= ralab_form_count(allocation->function, step))
        return api_fail(allocation, "step %u has no form %u: it has %u, from 0", step, form,
                        ralab_form_count(allocation->function, step));
    if (!allocation->forms)
        allocation->forms =
            arena_nones(&allocation->arena, uint32_t, code_of(allocation)->instructions.count);
    allocation->forms[allocation->function->liveness->steps[step].instruction] = form;
    return true;
}

/* NONE after a failure. */
static uint32_t repeatable_instruction(RalabAllocation *allocation, uint32_t step)
{
    if (ralab_step(allocation->function, step).opcode &&
        ralab_step(allocation->function, step).remat_cost >= 0)
        return allocation->function->liveness->steps[step].instruction;
    api_fail(allocation, "step %u cannot be rematerialized", step);
    return NONE;
}

bool ralab_erase(RalabAllocation *allocation, uint32_t step)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    uint32_t instruction = repeatable_instruction(allocation, step);
    if (!build_by(allocation, BUILT_BY_EDITS))
        return false;
    allocation->allocation.erased[instruction] = true;
    return true;
}

static bool find_place(RalabAllocation *allocation, const RalabEdit *given, Place *place)
{
    const Liveness *liveness = allocation->function->liveness;
    const Function *code = code_of(allocation);
    if (given->on_edge) {
        *place = place_on_edge(code, given->at);
        return exists(allocation, "edge", given->at, code->edges.count);
    }
    if (!exists(allocation, "step", given->at, liveness->step_count))
        return false;
    const Step *step = &liveness->steps[given->at];
    if (given->at == liveness->entry_step[step->block])
        return api_fail(allocation, "no edit can go before step %u, an entry step", given->at);
    *place = step->instruction == NONE ? place_at_end(code, step->block) : step->instruction;
    return true;
}

static bool take_register(RalabAllocation *allocation, uint32_t given, RegId *reg)
{
    *reg = (RegId)given;
    return register_exists(allocation, given);
}

static bool take_repeat(RalabAllocation *allocation, const RalabEdit *given, Edit *edit)
{
    edit->instruction = repeatable_instruction(allocation, given->repeat);
    if (edit->instruction == NONE || !given->registers)
        return api_fail(allocation, "a rematerialization needs the registers of its operands");
    const Instruction *instruction = &code_of(allocation)->instructions.items[edit->instruction];
    const Operand *operands = instruction_operands(code_of(allocation), instruction);
    edit->first_register = allocation->allocation.remat_registers.count;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        RegId *reg = vec_add(&allocation->arena, &allocation->allocation.remat_registers);
        if (!take_register(allocation, given->registers[i], reg))
            return false;
        if (operands[i].flags & OPERAND_DEF)
            edit->to = *reg;
    }
    return true;
}

static bool take_operands(RalabAllocation *allocation, const RalabEdit *given, Edit *edit)
{
    if (given->kind == RALAB_SPILL || given->kind == RALAB_RELOAD)
        edit->slot = given->slot;
    switch (given->kind) {
    case RALAB_MOVE:
        return take_register(allocation, given->to, &edit->to) &&
               take_register(allocation, given->from, &edit->from);
    case RALAB_SPILL:
        return take_register(allocation, given->from, &edit->from) &&
               take_slot(allocation, given->slot);
    case RALAB_RELOAD:
        return take_register(allocation, given->to, &edit->to) &&
               take_slot(allocation, given->slot);
    case RALAB_REMAT:
        return take_repeat(allocation, given, edit);
    case RALAB_PRIME:
    case RALAB_UNPRIME:
        return take_register(allocation, given->to, &edit->to);
    }
    return api_fail(allocation, "there is no kind of edit %d", (int)given->kind);
}

_Static_assert((int)RALAB_SPILL == EDIT_SPILL && (int)RALAB_RELOAD == EDIT_RELOAD &&
                   (int)RALAB_REMAT == EDIT_REMAT && (int)RALAB_UNPRIME == EDIT_UNPRIME,
               "kinds are converted by a cast");

bool ralab_add_edit(RalabAllocation *allocation, const RalabEdit *edit)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    Edit taken = {.kind = (uint8_t)edit->kind, .to = NO_REG, .from = NO_REG};
    if (!build_by(allocation, BUILT_BY_EDITS) || !find_place(allocation, edit, &taken.place) ||
        !take_operands(allocation, edit, &taken))
        return false;
    vec_push(&allocation->arena, &allocation->allocation.edits, taken);
    return true;
}

bool api_run(RalabAllocation *allocation, AllocatorFinder *find, const char *allocator)
{
    FAIL_WHEN_EXHAUSTED(allocation);
    Allocator found;
    Diagnostic diagnostic;
    if (allocation->state != BUILT_NOT_YET || allocation->forms || allocation->error)
        return api_fail(allocation, "ralab_run needs an empty allocation");
    if (!find(allocator, &allocation->arena, &found, &diagnostic))
        return api_fail(allocation, "%s", diagnostic.text);
    Outcome outcome = allocator_run(&found, code_of(allocation), &allocation->function->options,
                                    &allocation->arena, &allocation->scratch);
    if (outcome.status != OUTCOME_ALLOCATED)
        return api_fail(allocation, "%s: %s", allocator, outcome.message);
    allocation->allocation = outcome.allocation;
    allocation->state = BUILT_AND_FINISHED;
    return true;
}
