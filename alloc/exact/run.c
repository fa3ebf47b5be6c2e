#include "alloc/exact/run.h"

static void add_step(Run *run, uint32_t step, uint8_t *marks)
{
    if (marks[step])
        return;
    marks[step] = STEP_IN_RUN;
    vec_push(run->arena, &run->steps, step);
}

static void add_neighbours(Run *run, uint32_t step, uint8_t *marks)
{
    const FileView *view = run->view;
    const Liveness *liveness = view->liveness;
    const Edge *edges = view->function->edges.items;
    uint32_t b = liveness->steps[step].block;
    const Block *block = &view->function->blocks.items[b];
    bool is_entry = step == liveness->entry_step[b];
    bool is_exit = step + 1 == liveness->entry_step[b + 1];
    if (!is_entry && !gap_is_editable(&view->gaps, step))
        add_step(run, step - 1, marks);
    if (!is_exit && !gap_is_editable(&view->gaps, step + 1))
        add_step(run, step + 1, marks);
    for (uint32_t nth = 0; is_entry && nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(view->function, block, nth);
        if (edge_binds(view, edge)) {
            run->crosses_edges = true;
            add_step(run, liveness->entry_step[edges[edge].from + 1] - 1, marks);
        }
    }
    for (uint32_t nth = 0; is_exit && nth < block->successor_count; nth++) {
        if (edge_binds(view, block->first_successor + nth)) {
            run->crosses_edges = true;
            add_step(run, liveness->entry_step[edges[block->first_successor + nth].to], marks);
        }
    }
}

static void add_claim(Run *run, uint32_t first, Claim claim)
{
    for (uint32_t c = first; c < run->claims.count; c++) {
        const Claim *known = &run->claims.items[c];
        if (known->value == claim.value && known->from == claim.from && known->to >= claim.to &&
            known->lane == claim.lane)
            return;
    }
    vec_push(run->arena, &run->claims, claim);
}

Point claim_start(const FileView *view, ValueId value, Point point)
{
    const Liveness *liveness = view->liveness;
    uint32_t gap = gap_at_or_before(&view->gaps, point / 2);
    Point from =
        gap == NONE ? block_start(liveness, block_of_point(liveness, point)) : read_point(gap);
    Point born = birth_of(&liveness->values[value]);
    return born > from && born <= point ? born : from;
}

static void claim_until(Run *run, uint32_t first, ValueId v, Point point, uint8_t lane)
{
    add_claim(run, first, (Claim){v, claim_start(run->view, v, point), point + 1, lane});
}

/* The value is there at `from`, and stays until the next chance to save it. */
static void claim_from(Run *run, uint32_t first, ValueId v, Point from, uint8_t lane)
{
    const Liveness *liveness = run->view->liveness;
    uint32_t interval = liveness_interval_at(liveness, v, from);
    if (interval != NONE)
        add_claim(run, first,
                  (Claim){v, from,
                          held_until(&run->view->gaps, from / 2, liveness->intervals[interval].to),
                          lane});
}

static void claim_before_block(Run *run, uint32_t first, Claim claim)
{
    const Liveness *liveness = run->view->liveness;
    uint32_t block = block_of_point(liveness, claim.from);
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, claim.value, block, nth);
        if (inflow.value != NONE && edge_binds(run->view, inflow.edge))
            claim_until(run, first, inflow.value, block_end(liveness, inflow.from) - 1, claim.lane);
    }
}

static void claim_after_block(Run *run, uint32_t first, Claim claim)
{
    const FileView *view = run->view;
    const Block *block = &view->function->blocks.items[block_of_point(view->liveness, claim.from)];
    for (uint32_t edge = block->first_successor;
         edge < block->first_successor + block->successor_count; edge++) {
        uint32_t next = view->function->edges.items[edge].to;
        Point start = block_start(view->liveness, next);
        if (edge_binds(view, edge) && view->liveness->values[claim.value].step != start / 2)
            claim_from(run, first, claim.value, start, claim.lane);
    }
}

static void follow_claims(Run *run, uint32_t first, ValueId defined)
{
    const Liveness *liveness = run->view->liveness;
    for (uint32_t c = first; c < run->claims.count; c++) {
        Claim claim = run->claims.items[c];
        uint32_t block = block_of_point(liveness, claim.from);
        bool since_gap = claim.from % 2 == 0 && claim.from != block_start(liveness, block);
        if (claim.from == block_start(liveness, block))
            claim_before_block(run, first, claim);
        if (claim.value == defined && claim.to == block_end(liveness, block) && !since_gap)
            claim_after_block(run, first, claim);
    }
}

static void add_operand(Run *run, uint32_t step, uint32_t index)
{
    const Liveness *liveness = run->view->liveness;
    const Operand *operand = &liveness->function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    Choice choice = {step, index, NONE, run->claims.count, 0};
    bool defines = operand->flags & OPERAND_DEF;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        uint32_t first = run->claims.count;
        if (defines)
            claim_from(run, first, values[lane], write_point(step), (uint8_t)lane);
        else if (values[lane] != NONE)
            claim_until(run, first, values[lane], read_point(step), (uint8_t)lane);
        follow_claims(run, first, defines ? values[lane] : NONE);
    }
    choice.end_claim = run->claims.count;
    vec_push(run->arena, &run->choices, choice);
}

static void add_merges(Run *run, uint32_t step)
{
    const Liveness *liveness = run->view->liveness;
    uint32_t block = liveness->steps[step].block;
    for (ValueId v = liveness->first_merge[block]; v < liveness->first_merge[block + 1]; v++) {
        if (liveness->values[v].file != run->view->id ||
            merge_can_start_in_memory(&run->view->gaps, v, run->arena))
            continue;
        uint32_t first = run->claims.count;
        claim_from(run, first, v, read_point(step), 0);
        follow_claims(run, first, v);
        vec_push(run->arena, &run->choices, {step, NONE, v, first, run->claims.count});
    }
}

static void add_choices(Run *run, uint32_t step)
{
    const Liveness *liveness = run->view->liveness;
    const Function *function = liveness->function;
    if (step == liveness->entry_step[liveness->steps[step].block])
        add_merges(run, step);
    if (liveness->steps[step].instruction == NONE)
        return;
    const Instruction *instruction = step_instruction(liveness, step);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (liveness->operand_lanes[index] != NONE &&
            operand_file(function->target, &function->operands.items[index]) == run->view->id)
            add_operand(run, step, index);
    }
}

Run run_around(FileView *view, uint32_t step, uint8_t *marks, Arena *arena)
{
    Run run = {.view = view, .arena = arena};
    add_step(&run, step, marks);
    for (uint32_t next = 0; next < run.steps.count; next++)
        add_neighbours(&run, run.steps.items[next], marks);
    for (uint32_t s = 0; s < run.steps.count; s++) {
        marks[run.steps.items[s]] = run.crosses_edges ? STEP_IN_WIDE_RUN : STEP_IN_RUN;
        add_choices(&run, run.steps.items[s]);
    }
    return run;
}
