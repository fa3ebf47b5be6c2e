/* Backtracking with forward checking: each choice keeps the registers that agree with the choices
 * made so far, and the one with the fewest left is made next. */
#include "alloc/colour/run.h"

enum {
    /* Checks of one register against another before the search gives up. */
    SEARCH_LIMIT = 20000000
};

typedef enum {
    RELATION_TIED,   /* the same lanes */
    RELATION_APART,  /* no lane in common */
    RELATION_SAME,   /* two runs of lanes coincide */
    RELATION_DIFFER, /* two runs of lanes do not meet */
    RELATION_SAME_OR_DIFFER,
} RelationKind;

typedef struct {
    uint32_t other;
    uint8_t kind, lane, lanes, other_lane, other_lanes;
} Relation;

typedef struct {
    RegId *options; /* the first `count` are still possible */
    uint32_t count;
    VEC(Relation) relations;
    RegId chosen;
} Variable;

typedef struct {
    uint32_t variable, count;
} Shrinking;

typedef struct {
    const Run *run;
    FileView *view;
    const Register *registers;
    Variable *variables;
    VEC(Shrinking) trail;
    int64_t checks_left;
} Search;

static bool lanes_meet(const LaneId *a, uint32_t a_count, const LaneId *b, uint32_t b_count)
{
    for (uint32_t i = 0; i < a_count; i++)
        for (uint32_t j = 0; j < b_count; j++)
            if (a[i] == b[j])
                return true;
    return false;
}

static bool relation_holds(const Relation *relation, const Register *own, const Register *other)
{
    const LaneId *a = own->lanes + relation->lane;
    const LaneId *b = other->lanes + relation->other_lane;
    switch (relation->kind) {
    case RELATION_TIED:
        return !memcmp(a, b, own->lane_count * sizeof *a);
    case RELATION_APART:
        return !lanes_meet(a, own->lane_count, b, other->lane_count);
    case RELATION_SAME:
        return *a == *b;
    default:
        return (relation->kind == RELATION_SAME_OR_DIFFER && *a == *b) ||
               !lanes_meet(a, relation->lanes, b, relation->other_lanes);
    }
}

static void relate(Search *search, uint32_t a, Relation relation)
{
    Arena *scratch = search->view->scratch;
    vec_push(scratch, &search->variables[a].relations, relation);
    if (relation.other != a)
        vec_push(scratch, &search->variables[relation.other].relations,
                 {a, relation.kind, relation.other_lane, relation.other_lanes, relation.lane,
                  relation.lanes});
}

static void relate_claims(Search *search, uint32_t a, const Claim *own, uint32_t b,
                          const Claim *other)
{
    const Liveness *liveness = search->view->liveness;
    if (own->to <= other->from || other->to <= own->from)
        return;
    RelationKind kind = RELATION_DIFFER;
    /* A result is in one place only, until there is a gap in which to copy it. */
    if (own->value == other->value)
        kind = own->from % 2 ? RELATION_SAME : RELATION_SAME_OR_DIFFER;
    relate(search, a,
           (Relation){b, (uint8_t)kind, own->lane, liveness->values[own->value].lane_count,
                      other->lane, liveness->values[other->value].lane_count});
}

static void relate_operands(Search *search, uint32_t a, uint32_t b)
{
    const Choice *own = &search->run->choices.items[a];
    const Choice *other = &search->run->choices.items[b];
    if (own->step != other->step || own->operand == NONE || a == b)
        return;
    const Operand *operands = search->view->function->operands.items;
    uint32_t first = step_instruction(search->view->liveness, own->step)->first_operand;
    if (operands[own->operand].tied == other->operand - first)
        relate(search, a, (Relation){.other = b, .kind = RELATION_TIED});
    else if ((operands[own->operand].flags | operands[other->operand].flags) &
             OPERAND_EARLY_CLOBBER)
        relate(search, a, (Relation){.other = b, .kind = RELATION_APART});
}

static void relate_all(Search *search)
{
    const Choice *choices = search->run->choices.items;
    const Claim *claims = search->run->claims.items;
    for (uint32_t a = 0; a < search->run->choices.count; a++) {
        for (uint32_t b = 0; b <= a; b++) {
            relate_operands(search, a, b);
            for (uint32_t i = choices[a].first_claim; i < choices[a].end_claim; i++)
                for (uint32_t j = choices[b].first_claim; j < choices[b].end_claim && j < i; j++)
                    relate_claims(search, a, &claims[i], b, &claims[j]);
        }
    }
}

static bool survives_clobbers(FileView *view, const Claim *claim, uint32_t lane)
{
    const OperandSurvey *survey = view->survey;
    const Value *value = &view->liveness->values[claim->value];
    for (uint32_t c = survey->clobber_index[(claim->from + 1) / 2];
         c < survey->clobber_index[claim->to / 2]; c++) {
        uint32_t clobber = step_instruction(view->liveness, survey->clobbers.items[c])->clobber;
        if (!bits_has(view_survivor_mask(view, clobber, value->width, value->lane_count), lane))
            return false;
    }
    return true;
}

/* Callee-saved registers are offered in a second round, so that they are the last to be tried. */
static void offer(Search *search, uint32_t index, RegId option, bool saved)
{
    FileView *view = search->view;
    const Choice *choice = &search->run->choices.items[index];
    Variable *variable = &search->variables[index];
    const Register *reg = &search->registers[option];
    LaneId first = view->file->first_lane;
    bool possible = bits_has(view->unsaved, reg->lanes[0] - first) == saved;
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        possible &= bits_has(view->usable, reg->lanes[lane] - first);
    for (uint32_t c = choice->first_claim; possible && c < choice->end_claim; c++) {
        const Claim *claim = &search->run->claims.items[c];
        possible = survives_clobbers(view, claim, reg->lanes[claim->lane] - first);
    }
    for (uint32_t r = 0; possible && r < variable->relations.count; r++)
        possible = variable->relations.items[r].other != index ||
                   relation_holds(&variable->relations.items[r], reg, reg);
    if (possible)
        variable->options[variable->count++] = option;
}

static void list_options(Search *search, uint32_t index, bool saved)
{
    FileView *view = search->view;
    const Target *target = view->function->target;
    const Choice *choice = &search->run->choices.items[index];
    if (choice->operand == NONE) {
        const Value *merge = &view->liveness->values[choice->merge];
        FOR_EACH_LANE (lane, view_home_mask(view, merge), view->words)
            offer(search, index,
                  target_register_at(target, (LaneId)(lane + view->file->first_lane),
                                     merge->lane_count, merge->width),
                  saved);
        return;
    }
    const Operand *operand = &view->function->operands.items[choice->operand];
    if (operand->flags & OPERAND_PHYSICAL) {
        offer(search, index, (RegId)operand->reg, saved);
        return;
    }
    for (uint32_t m = 0; m < target->classes[operand->cls].member_count; m++)
        offer(search, index, target->classes[operand->cls].members[m], saved);
}

static bool narrow_neighbours(Search *search, const Variable *variable)
{
    for (uint32_t r = 0; r < variable->relations.count; r++) {
        const Relation *relation = &variable->relations.items[r];
        Variable *other = &search->variables[relation->other];
        if (other->chosen != NO_REG)
            continue;
        uint32_t kept = 0;
        for (uint32_t o = 0; o < other->count; o++) {
            RegId option = other->options[o];
            if (!relation_holds(relation, &search->registers[variable->chosen],
                                &search->registers[option]))
                continue;
            other->options[o] = other->options[kept];
            other->options[kept++] = option;
        }
        search->checks_left -= other->count;
        if (kept < other->count)
            vec_push(search->view->scratch, &search->trail, {relation->other, other->count});
        other->count = kept;
        if (!kept)
            return false;
    }
    return true;
}

static void undo_to(Search *search, uint32_t trail_length)
{
    while (search->trail.count > trail_length) {
        Shrinking undone = search->trail.items[--search->trail.count];
        search->variables[undone.variable].count = undone.count;
    }
}

static Variable *most_constrained(Search *search)
{
    Variable *best = NULL;
    for (Variable *variable = search->variables;
         variable < search->variables + search->run->choices.count; variable++)
        if (variable->chosen == NO_REG && (!best || variable->count < best->count))
            best = variable;
    return best;
}

typedef struct {
    Variable *variable;
    uint32_t next_option, trail_length;
} Decision;

static bool solve(Search *search)
{
    Decision *stack = arena_array(search->view->scratch, Decision, search->run->choices.count + 1);
    Decision *top = stack;
    *top = (Decision){most_constrained(search), 0, 0};
    while (top->variable && search->checks_left > 0) {
        undo_to(search, top->trail_length);
        if (top->next_option == top->variable->count) {
            top->variable->chosen = NO_REG;
            if (top-- == stack)
                return false;
            continue;
        }
        top->variable->chosen = top->variable->options[top->next_option++];
        if (narrow_neighbours(search, top->variable))
            *++top = (Decision){most_constrained(search), 0, search->trail.count};
    }
    return !top->variable;
}

static void lanes_of_options(const Search *search, uint32_t index, uint64_t *lanes)
{
    const Variable *variable = &search->variables[index];
    for (uint32_t o = 0; o < variable->count; o++) {
        const Register *reg = &search->registers[variable->options[o]];
        for (uint32_t lane = 0; lane < reg->lane_count; lane++)
            bits_add(lanes, reg->lanes[lane] - search->view->file->first_lane);
    }
}

/* The lanes needed at `point` by the choices that are confined to `within`. */
static uint32_t lanes_claimed(const Search *search, Point point, const uint64_t *within,
                              const uint64_t *reach)
{
    const Run *run = search->run;
    FileView *view = search->view;
    IndexVec counted = {0};
    uint32_t lanes = 0;
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const Choice *choice = &run->choices.items[index];
        if (!mask_within(reach + (size_t)index * view->words, within, view->words))
            continue;
        const Operand *operand =
            choice->operand == NONE ? NULL : &view->function->operands.items[choice->operand];
        if (operand && operand->flags & OPERAND_EARLY_CLOBBER && operand->tied == NOT_TIED &&
            point == read_point(choice->step))
            lanes += operand->lane_count;
        for (const Claim *claim = run->claims.items + choice->first_claim;
             claim < run->claims.items + choice->end_claim; claim++) {
            uint32_t seen = 0;
            while (seen < counted.count && counted.items[seen] != claim->value)
                seen++;
            if (seen < counted.count || point < claim->from || point >= claim->to)
                continue;
            vec_push(view->scratch, &counted, claim->value);
            lanes += view->liveness->values[claim->value].lane_count;
        }
    }
    return lanes;
}

/* Counting settles at once what search would need a factorial of steps for. */
static bool is_overcrowded(const Search *search)
{
    const Run *run = search->run;
    FileView *view = search->view;
    uint64_t *reach =
        arena_zeros(view->scratch, uint64_t, (size_t)run->choices.count * view->words);
    for (uint32_t index = 0; index < run->choices.count; index++)
        lanes_of_options(search, index, reach + (size_t)index * view->words);
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const uint64_t *within = reach + (size_t)index * view->words;
        for (Point point = read_point(run->choices.items[index].step);
             point <= write_point(run->choices.items[index].step); point++)
            if (lanes_claimed(search, point, within, reach) > mask_count(within, view->words))
                return true;
    }
    return false;
}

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

static void report(Pins *pins, const Run *run, bool proven)
{
    const FileView *view = run->view;
    const char *text =
        proven ? "no registers meet all the demands of" : "found no registers for the demands of";
    uint32_t described = NONE;
    for (const Choice *choice = run->choices.items;
         choice < run->choices.items + run->choices.count; choice++) {
        if (choice->operand == NONE)
            continue;
        const Instruction *instruction = step_instruction(view->liveness, choice->step);
        const char *demand =
            describe_demand(view, &view->function->operands.items[choice->operand], pins->arena);
        if (choice->step == described)
            text = arena_printf(pins->arena, "%s, %s", text, demand);
        else
            text = arena_printf(pins->arena, "%s%s %s (instruction %u): %s", text,
                                described == NONE ? "" : "; and with no edit between, of",
                                instruction->opcode,
                                view->liveness->steps[choice->step].instruction, demand);
        described = choice->step;
    }
    for (uint32_t s = 0; s < run->steps.count; s++) {
        const Step *step = &view->liveness->steps[run->steps.items[s]];
        const Instruction *call = step->instruction == NONE
                                      ? NULL
                                      : step_instruction(view->liveness, run->steps.items[s]);
        if (call && call->clobber != NO_CLOBBER)
            text = arena_printf(pins->arena,
                                "%s; with no edit round %s (instruction %u), whose clobber is %s",
                                text, call->opcode, step->instruction,
                                view->function->clobbers.items[call->clobber].name);
    }
    pins->failed = true;
    pins->outcome->status = proven ? OUTCOME_INFEASIBLE : OUTCOME_GAVE_UP;
    pins->outcome->message = arena_printf(pins->arena, "%s (file %s has %u usable lanes)", text,
                                          view->file->name, mask_count(view->usable, view->words));
}

static void record(Pins *pins, const Search *search)
{
    const Run *run = search->run;
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const Choice *choice = &run->choices.items[index];
        RegId chosen = search->variables[index].chosen;
        if (choice->operand != NONE)
            pins->registers[choice->operand] = chosen;
        for (const Claim *claim = run->claims.items + choice->first_claim;
             claim < run->claims.items + choice->end_claim; claim++)
            vec_push(run->view->scratch, &pins->pieces,
                     {claim->value, claim->from, claim->to,
                      (LaneId)(search->registers[chosen].lanes[claim->lane] -
                               run->view->file->first_lane)});
    }
}

void pins_add(Pins *pins, FileView *view, uint32_t step)
{
    if (!pins->state)
        pins->state = arena_zeros(view->scratch, uint8_t, view->liveness->step_count);
    if (pins->state[step] || pins->failed)
        return;
    Run run = run_around(view, step, pins->state);
    pins->run_count++;
    Search search = {&run, view, view->function->target->registers,
                     arena_zeros(view->scratch, Variable, run.choices.count),
                     .checks_left = SEARCH_LIMIT};
    relate_all(&search);
    for (uint32_t index = 0; index < run.choices.count; index++) {
        uint32_t operand = run.choices.items[index].operand;
        ClassId cls = operand == NONE ? NO_CLASS : view->function->operands.items[operand].cls;
        uint32_t most =
            cls == NO_CLASS ? view->lane_count : view->function->target->classes[cls].member_count;
        search.variables[index].options = arena_array(view->scratch, RegId, most);
        search.variables[index].chosen = NO_REG;
        list_options(&search, index, false);
        list_options(&search, index, true);
    }
    if (!is_overcrowded(&search) && solve(&search))
        record(pins, &search);
    else
        report(pins, &run, search.checks_left > 0 && !run.crosses_edges);
}
