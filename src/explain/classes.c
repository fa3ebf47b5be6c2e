/* The rule for disjoint classes, and the search for the operand that narrowed a class.
 *
 * A move crosses between two confinements that share no lane. One is what an instruction accepts.
 * Another is the class of a virtual register on the way, which binds only an allocator that gives
 * each virtual register one place, as LLVM's do. */
#include "explain/rules.h"

typedef struct {
    LaneSet lanes;
    uint32_t operand;
    bool is_variable; /* the class of the operand's virtual register, not what it accepts */
} Confinement;

static bool are_disjoint(const LaneSet *a, const LaneSet *b)
{
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        if (a->words[word] & b->words[word])
            return false;
    return true;
}

static bool is_physical(const Journey *journey, uint32_t operand)
{
    return journey_operand(journey, operand)->flags & OPERAND_PHYSICAL;
}

static ClassId variable_class(const Journey *journey, uint32_t operand)
{
    return journey->facts->function->virtuals.items[journey_operand(journey, operand)->reg].cls;
}

static Confinement accepted(const Journey *journey, uint32_t operand)
{
    return (Confinement){facts_accepted_lanes(journey->facts, operand), operand, false};
}

static Confinement declared(const Journey *journey, uint32_t operand)
{
    return (Confinement){journey->facts->class_lanes[variable_class(journey, operand)], operand,
                         true};
}

static const char *describe_accepted(const Journey *journey, uint32_t operand)
{
    const Function *function = journey->facts->function;
    Arena *arena = journey->facts->arena;
    const Instruction *instruction =
        journey_instruction(journey, journey->facts->instruction_of[operand]);
    const char *name = operand_name(function, operand, arena);
    if (instruction->flags & INSTRUCTION_LIVE_INS)
        return arena_printf(arena, "it arrives in %s", name);
    if (is_physical(journey, operand))
        return arena_printf(arena, "%s has it in %s", instruction->opcode, name);
    return arena_printf(arena, "operand %u of %s needs %s", operand - instruction->first_operand,
                        instruction->opcode,
                        function->target->classes[journey_operand(journey, operand)->cls].name);
}

/* Sets `*narrowing` to the operand that is at fault, if the confinement has one. */
static const char *describe(const Journey *journey, const Confinement *own,
                            const Confinement *other, uint32_t *narrowing)
{
    const Facts *facts = journey->facts;
    *narrowing = own->operand;
    if (!own->is_variable)
        return describe_accepted(journey, own->operand);
    const char *name = operand_name(facts->function, own->operand, facts->arena);
    const char *cls = facts->function->target->classes[variable_class(journey, own->operand)].name;
    uint32_t strictest = facts->strictest_operand[journey_operand(journey, own->operand)->reg];
    if (strictest != NONE) {
        LaneSet needed = facts_accepted_lanes(facts, strictest);
        if (are_disjoint(&needed, &other->lanes)) {
            *narrowing = strictest;
            return arena_printf(facts->arena, "%s is narrowed to %s because %s", name, cls,
                                describe_accepted(journey, strictest));
        }
    }
    return arena_printf(facts->arena, "%s is narrowed to %s, though no instruction needs that",
                        name, cls);
}

static bool blame_pair(const Journey *journey, Cause *cause, Confinement source,
                       Confinement destination)
{
    bool both_fixed =
        is_physical(journey, source.operand) && is_physical(journey, destination.operand);
    if (both_fixed || lane_set_has(&destination.lanes, journey->from) ||
        !lane_set_has(&destination.lanes, journey->to) ||
        !are_disjoint(&source.lanes, &destination.lanes))
        return false;
    uint32_t at_source = NONE;
    uint32_t at_destination = NONE;
    const char *before = describe(journey, &source, &destination, &at_source);
    const char *after = describe(journey, &destination, &source, &at_destination);
    bool source_narrows =
        source.is_variable || (!destination.is_variable && !is_physical(journey, source.operand));
    cause->narrowing_operand = source_narrows ? at_source : at_destination;
    return blame(journey, cause, CAUSE_DISJOINT_CLASSES,
                 journey->facts->instruction_of[cause->narrowing_operand],
                 "no register suits both ends: %s; %s", before, after);
}

static bool blame_instructions(const Journey *journey, Cause *cause)
{
    const Liveness *liveness = &journey->facts->liveness;
    Confinement reader = accepted(journey, journey->reader.operand);
    if (journey->writer.operand != NONE &&
        blame_pair(journey, cause, accepted(journey, journey->writer.operand), reader))
        return true;
    for (uint32_t u = liveness->first_use[journey->read];
         u < liveness->first_use[journey->read + 1]; u++) {
        uint32_t use = liveness->uses[u].operand;
        if (!is_physical(journey, use) && !is_physical(journey, reader.operand) &&
            lane_set_has(&journey->facts->class_lanes[journey_operand(journey, use)->cls],
                         journey->from) &&
            blame_pair(journey, cause, accepted(journey, use), reader))
            return true;
    }
    return false;
}

/* LLVM's copies stand at the renaming that they came from. */
static bool blame_renaming(const Journey *journey, Cause *cause)
{
    if (journey->edit->place >= journey->facts->function->instructions.count)
        return false;
    const Instruction *renaming = journey_instruction(journey, journey->edit->place);
    for (uint32_t n = 1; renaming->kind == INSTRUCTION_RENAME && n < renaming->operand_count; n++) {
        uint32_t definition = renaming->first_operand;
        if (is_physical(journey, definition) || is_physical(journey, definition + n))
            continue;
        Confinement source = declared(journey, definition + n);
        if (lane_set_has(&source.lanes, journey->from) &&
            (blame_pair(journey, cause, source, accepted(journey, journey->reader.operand)) ||
             blame_pair(journey, cause, source, declared(journey, definition))))
            return true;
    }
    return false;
}

bool rule_disjoint_classes(const Journey *journey, Cause *cause)
{
    return blame_renaming(journey, cause) || blame_instructions(journey, cause);
}
