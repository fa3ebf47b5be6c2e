/* Says which demands of a run could not be met. */
#include "alloc/exact/search.h"

enum {
    MOST_DESCRIBED = 40
};

static const char *describe_demand(const FileView *view, const Operand *operand, Arena *arena)
{
    const Target *target = view->function->target;
    bool physical = operand->flags & OPERAND_PHYSICAL;
    return arena_printf(
        arena, "%s%s%s %s%s", operand->flags & OPERAND_EARLY_CLOBBER ? "early-clobber " : "",
        operand->tied == NOT_TIED ? "" : "tied ",
        operand->flags & OPERAND_DEF ? "result in" : "use in", physical ? "$" : "",
        physical ? target->registers[operand->reg].name : target->classes[operand->cls].name);
}

static const char *add_demands(const Run *run, const char *text)
{
    const FileView *view = run->view;
    uint32_t described = NONE;
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const Choice *choice = &run->choices.items[index];
        if (index == MOST_DESCRIBED)
            return arena_printf(view->arena, "%s, and %u more", text, run->choices.count - index);
        if (choice->operand == NONE)
            continue;
        const char *demand =
            describe_demand(view, &view->function->operands.items[choice->operand], view->arena);
        if (choice->step == described)
            text = arena_printf(view->arena, "%s, %s", text, demand);
        else
            text = arena_printf(view->arena, "%s%s %s (instruction %u): %s", text,
                                described == NONE ? "" : "; and with no edit between, of",
                                step_instruction(view->liveness, choice->step)->opcode,
                                view->liveness->steps[choice->step].instruction, demand);
        described = choice->step;
    }
    return text;
}

static const char *add_clobbers(const Run *run, const char *text)
{
    const FileView *view = run->view;
    for (uint32_t s = 0, described = 0; s < run->steps.count && described < MOST_DESCRIBED; s++) {
        uint32_t index = view->liveness->steps[run->steps.items[s]].instruction;
        const Instruction *call = index == NONE ? NULL : &view->function->instructions.items[index];
        if (!call || call->clobber == NO_CLOBBER)
            continue;
        text = arena_printf(
            view->arena, "%s; with no edit round %s (instruction %u), whose clobber is %s", text,
            call->opcode, index, view->function->clobbers.items[call->clobber].name);
        described++;
    }
    return text;
}

void run_report_failure(const Run *run, RunVerdict verdict, Outcome *outcome)
{
    const FileView *view = run->view;
    bool proven = verdict == RUN_INFEASIBLE;
    const char *text =
        proven ? "no registers meet all the demands of" : "found no registers for the demands of";
    outcome->clashing = (IndexVec){0};
    for (uint32_t s = 0; s < run->steps.count; s++)
        if (view->liveness->steps[run->steps.items[s]].instruction != NONE)
            vec_push(view->arena, &outcome->clashing,
                     view->liveness->steps[run->steps.items[s]].instruction);
    outcome->status = proven ? OUTCOME_INFEASIBLE : OUTCOME_GAVE_UP;
    outcome->message = arena_printf(view->arena, "%s (file %s has %u usable lanes)",
                                    add_clobbers(run, add_demands(run, text)), view->file->name,
                                    mask_count(view->usable, view->words));
}
