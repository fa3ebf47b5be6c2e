#include "alloc/segments/pins.h"

#include "alloc/exact/search.h"

static void record(Pins *pins, const Run *run, const RegId *chosen)
{
    const FileView *view = run->view;
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const Choice *choice = &run->choices.items[index];
        const LaneId *lanes = view->function->target->registers[chosen[index]].lanes;
        if (choice->operand != NONE)
            pins->registers[choice->operand] = chosen[index];
        for (const Claim *claim = run->claims.items + choice->first_claim;
             claim < run->claims.items + choice->end_claim; claim++)
            vec_push(view->scratch, &pins->pieces,
                     {claim->value, claim->from, claim->to,
                      (LaneId)(lanes[claim->lane] - view->file->first_lane)});
    }
}

void pins_add(Pins *pins, FileView *view, uint32_t step)
{
    if (!pins->state)
        pins->state = arena_zeros(view->scratch, uint8_t, view->liveness->step_count);
    if (pins->state[step] || pins->failed)
        return;
    Run run = run_around(view, step, pins->state, view->scratch);
    RegId *chosen = arena_array(view->scratch, RegId, run.choices.count);
    RunVerdict verdict = run_solve(&run, NULL, chosen);
    pins->run_count++;
    pins->failed = verdict != RUN_SOLVED;
    if (pins->failed)
        run_report_failure(&run, verdict, pins->outcome);
    else
        record(pins, &run, chosen);
}
