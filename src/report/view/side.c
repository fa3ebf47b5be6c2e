#include "report/view/side.h"

#include "analysis/describe.h"
#include "explain/causes.h"
#include "explain/forms.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "report/result.h"
#include "report/source_line.h"
#include "report/view/successions.h"
#include "report/view/timeline.h"
#include "support/text_buffer.h"

typedef struct {
    const Function *function; /* in the forms that were taken */
    const Function *written;
    const Allocation *allocation;
    const Weights *weights;
    Liveness liveness;
    Timeline timeline;
    /* All NULL if the allocation is malformed. */
    const Cause *causes;
    const OtherForm *other_forms;
    const double *form_costs;
    Arena *arena;
} Side;

static json_t *register_name(const Side *side, RegId reg)
{
    const Target *target = side->function->target;
    return reg < target->register_count ? json_text(target->registers[reg].name) : NULL;
}

/* Each value once, and none for undefined lanes. */
static json_t *values_json(const ValueId *values, uint32_t lane_count)
{
    json_t *list = json_array();
    for (uint32_t lane = 0; lane < lane_count; lane++)
        if (values[lane] != NONE && (lane == 0 || values[lane] != values[lane - 1]))
            json_array_append_new(list, json_integer(values[lane]));
    return list;
}

/* NULL if the register's name says it all. */
static json_t *register_lanes(const Side *side, RegId reg)
{
    const Target *target = side->function->target;
    if (reg >= target->register_count ||
        (target->registers[reg].lane_count == 1 &&
         strcmp(target->registers[reg].name,
                target_lane_name(target, target->registers[reg].lanes[0])) == 0))
        return NULL;
    json_t *list = json_array();
    for (uint32_t lane = 0; lane < target->registers[reg].lane_count; lane++)
        json_array_append_new(list, json_integer(target->registers[reg].lanes[lane]));
    return list;
}

static json_t *true_or_absent(bool condition)
{
    return condition ? json_true() : NULL;
}

static json_t *operand_json(const Side *side, uint32_t index)
{
    const Operand *operand = &side->function->operands.items[index];
    RegId reg = side->allocation->registers[index];
    uint32_t slot = allocation_slot(side->allocation, index);
    bool has_values = side->liveness.operand_lanes[index] != NONE;
    return json_pack(
        "{so so* so* so* so* so* so* so*}", "name",
        json_text(
            describe_operand_lanes(side->function, index, 0, operand->lane_count, side->arena)),
        "register", register_name(side, reg), "slot", slot == NONE ? NULL : json_integer(slot),
        "lanes", register_lanes(side, reg), "values",
        has_values ? values_json(operand_values(&side->liveness, index), operand->lane_count)
                   : NULL,
        "def", true_or_absent(operand->flags & OPERAND_DEF), "tied",
        true_or_absent(operand->tied != NOT_TIED), "early",
        true_or_absent(operand->flags & OPERAND_EARLY_CLOBBER));
}

static json_t *edit_text(const Side *side, const Edit *edit)
{
    TextBuffer text;
    text_buffer_open(&text, side->arena);
    text_print_edit(text.stream, side->function, side->allocation, edit);
    return json_text(text_buffer_close(&text));
}

static json_t *form_text(const Side *side, uint32_t instruction, uint32_t form)
{
    TextBuffer text;
    text_buffer_open(&text, side->arena);
    text_print_form(text.stream, side->written, instruction, form);
    return json_text(text_buffer_close(&text));
}

static void add_forms(const Side *side, uint32_t index, json_t *row)
{
    const Instruction *instruction = &side->written->instructions.items[index];
    if (side->form_costs && side->form_costs[index] != 0)
        json_object_set_new(row, "cost", json_real(side->form_costs[index]));
    if (!instruction->form_count)
        return;
    json_t *forms = json_array();
    for (uint32_t form = 0; form <= instruction->form_count; form++)
        json_array_append_new(forms, form_text(side, index, form));
    json_object_update_new(row, json_pack("{so si}", "forms", forms, "form",
                                          (int)allocation_form(side->allocation, index)));
}

static json_t *instruction_json(const Side *side, uint32_t index)
{
    const Instruction *instruction = &side->function->instructions.items[index];
    json_t *operands = json_array();
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        json_array_append_new(operands, operand_json(side, instruction->first_operand + n));
    json_t *row = json_pack("{ss so so so* so*}", "kind",
                            instruction->kind == INSTRUCTION_ORDINARY ? "instruction" : "renaming",
                            "text", json_text(instruction->opcode), "operands", operands, "erased",
                            true_or_absent(side->allocation->erased[index]), "call",
                            true_or_absent(instruction->clobber != NO_CLOBBER));
    add_forms(side, index, row);
    return row;
}

static json_t *locations_json(const Side *side, const Edit *edit, bool destination)
{
    json_t *list = json_array();
    for (uint32_t lane = 0; lane < timeline_edit_lanes(side->function->target, edit); lane++) {
        uint32_t location = timeline_edit_location(&side->timeline, side->function->target, edit,
                                                   lane, destination);
        if (location != NONE)
            json_array_append_new(list, json_integer(location));
    }
    return list;
}

static json_t *edit_json(const Side *side, uint32_t index)
{
    const Edit *edit = &side->allocation->edits.items[index];
    const IndexVec *carried = &side->timeline.carried[index];
    json_t *row = json_pack(
        "{ss ss so so so so}", "kind", "edit", "edit", edit_verbs[edit->kind], "text",
        edit_text(side, edit), "values", values_json(carried->items, carried->count), "to",
        locations_json(side, edit, true), "from", locations_json(side, edit, false));
    if (side->causes)
        json_object_update_new(row, json_pack("{ss so so* so* sf}", "cause",
                                              cause_kind_name(side->causes[index].kind), "why",
                                              json_text(side->causes[index].text), "variable",
                                              json_text(side->causes[index].variable), "otherForm",
                                              json_text(side->other_forms[index].text), "cost",
                                              cost_of_edit(side->function, side->weights, edit)));
    return row;
}

static json_t *block_json(const Side *side, uint32_t index)
{
    const Block *block = &side->function->blocks.items[index];
    const Flow *flow = &side->liveness.flow;
    json_t *successors = json_array();
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++)
        json_array_append_new(successors, json_integer(side->function->edges.items[e].to));
    uint32_t depth =
        flow->loop_of[index] == NONE ? 0 : flow->loops.items[flow->loop_of[index]].depth;
    return json_pack("{ss so* sf si so}", "kind", "block", "text", json_text(block->name),
                     "frequency", block->frequency, "depth", (int)depth, "successors", successors);
}

/* `source` may be NULL. */
static json_t *with_source(const Side *side, json_t *row, const SourceLine *source)
{
    if (source)
        json_object_set_new(row, "source", json_text(source_describe(source, side->arena)));
    return row;
}

static json_t *row_json(const Side *side, Row row)
{
    if (row.kind == ROW_BLOCK)
        return block_json(side, row.index);
    if (row.kind == ROW_INSTRUCTION)
        return with_source(side, instruction_json(side, row.index),
                           instruction_source(side->function, row.index));
    if (row.kind == ROW_EDIT)
        return with_source(
            side, edit_json(side, row.index),
            place_source(side->function, side->allocation->edits.items[row.index].place));
    const Edge *edge = &side->function->edges.items[row.index];
    return json_pack("{ss si sf}", "kind", "edge", "successor", (int)edge->to, "frequency",
                     edge->frequency);
}

/* Each goes to its edit, its instruction, or else the label of the block that its place is in. */
static void mark_violations(const Side *side, Violations violations, json_t *rows)
{
    const Function *function = side->function;
    uint32_t *row_of_place = arena_zeros(side->arena, uint32_t, place_count(function));
    uint32_t *row_of_edit = arena_zeros(side->arena, uint32_t, side->allocation->edits.count);
    for (uint32_t r = 0; r < side->timeline.rows.count; r++) {
        Row row = side->timeline.rows.items[r];
        if (row.kind == ROW_EDIT)
            row_of_edit[row.index] = r;
        else if (row.kind == ROW_INSTRUCTION)
            row_of_place[row.index] = r;
        else if (row.kind == ROW_BLOCK)
            row_of_place[place_at_end(function, row.index)] = r;
    }
    for (uint32_t e = 0; e < function->edges.count; e++)
        row_of_place[place_on_edge(function, e)] =
            row_of_place[place_at_end(function, function->edges.items[e].from)];
    for (uint32_t v = 0; v < violations.count; v++) {
        const Violation *violation = &violations.items[v];
        uint32_t r = violation->place < place_count(function) ? row_of_place[violation->place] : 0;
        if (violation->edit < side->allocation->edits.count)
            r = row_of_edit[violation->edit];
        json_t *row = json_array_get(rows, r);
        json_object_update_missing_new(row, json_pack("{s[]}", "violations"));
        json_array_append_new(json_object_get(row, "violations"),
                              json_pack("{ss so}", "kind", violation_kind_name(violation->kind),
                                        "message", json_text(violation->message)));
    }
}

static json_t *location_json(const Side *side, uint32_t location, uint32_t *slot)
{
    const Target *target = side->function->target;
    if (location < target->lane_count)
        return json_pack("{si ss ss so*}", "id", (int)location, "name",
                         target_lane_name(target, (LaneId)location), "file",
                         target->files[target->lane_file[location]].name, "saved",
                         true_or_absent(lane_set_has(&side->function->callee_saved, location)));
    while (side->timeline.slot_locations[*slot + 1] <= location)
        ++*slot;
    return json_pack("{si so}", "id", (int)location, "name", json_sprintf("slot.%u", *slot));
}

static void add_stays(const Side *side, json_t *described)
{
    json_t *stays = json_array();
    json_t *locations = json_array();
    uint32_t slot = 0;
    for (uint32_t i = 0; i < side->timeline.stays.count; i++) {
        const Stay *stay = &side->timeline.stays.items[i];
        if (i == 0 || stay[-1].location != stay->location)
            json_array_append_new(locations, location_json(side, stay->location, &slot));
        json_array_append_new(stays, json_pack("[iiiii]", (int)stay->location, (int)stay->from,
                                               (int)stay->to, (int)stay->value, stay->primed));
    }
    json_object_update_new(described, json_pack("{so so}", "stays", stays, "locations", locations));
}

static json_t *successions_json(const Side *side)
{
    Successions found = successions_find(&side->liveness, side->arena);
    json_t *list = json_array();
    for (uint32_t i = 0; i < found.count; i++)
        json_array_append_new(
            list, json_pack("[ii]", (int)found.items[i].earlier, (int)found.items[i].later));
    return list;
}

json_t *side_describe(const Function *function, const char *allocator, const Outcome *outcome,
                      const Weights *weights, Arena *arena, Arena *scratch)
{
    bool allocated = outcome->status == OUTCOME_ALLOCATED;
    Allocation allocation = allocated ? outcome->allocation : allocation_empty(function, arena);
    Assessment assessment = allocated
                                ? assess_allocation(function, &allocation, weights, arena, scratch)
                                : (Assessment){0};
    Function formed = function_in_forms(function, &allocation, arena);
    Side side = {
        &formed,       function, &allocation, weights, liveness_build(&formed, LANES_JOINED, arena),
        .arena = arena};
    side.timeline = timeline_build(&side.liveness, &allocation, arena);
    if (assessment.is_scored) {
        side.causes = causes_find(function, &allocation, arena, scratch);
        side.other_forms =
            other_forms_find(function, &allocation, side.causes, weights, arena, scratch);
        side.form_costs = form_costs_find(function, &allocation, weights, arena);
    }
    json_t *rows = json_array();
    for (uint32_t r = 0; r < side.timeline.rows.count; r++)
        json_array_append_new(rows, row_json(&side, side.timeline.rows.items[r]));
    mark_violations(&side, assessment.violations, rows);
    json_t *values = json_array();
    const char **names = describe_value_names(&side.liveness, arena);
    for (ValueId v = 0; v < side.liveness.value_count; v++)
        json_array_append_new(values, json_text(names[v]));
    json_t *described =
        json_pack("{so so so so}", "result",
                  result_of_assessment(function, allocator, outcome, &assessment, scratch), "rows",
                  rows, "values", values, "successions", successions_json(&side));
    add_stays(&side, described);
    return described;
}
