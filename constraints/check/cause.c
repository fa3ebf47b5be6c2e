#include "constraints/check/trace.h"

typedef struct {
    ViolationKind kind;
    const char *text;
} Cause;

static const char *describe_writer(const Check *check, Term term)
{
    return term.a != NONE ? describe_instruction(check, term.a) : describe_edit(check, term.b);
}

static const char *describe_narrower(const Check *check, uint32_t culprit)
{
    uint32_t edits = check->allocation->edits.count;
    return culprit < edits ? describe_edit(check, culprit)
                           : describe_instruction(check, culprit - edits);
}

static const char *describe_value(const Check *check, Term term)
{
    const char *result = describe_result(check, term.a);
    if (check->function->operands.items[term.a].lane_count == 1)
        return result;
    return arena_printf(check->scratch, "lane %u of %s", term.lane, result);
}

static bool is_value(Term term)
{
    return term.kind == TERM_RESULT || term.kind == TERM_FORMULA || term.kind == TERM_OTHER_RESULT;
}

static Cause find_cause(const Check *check, Term want, Term have)
{
    Arena *scratch = check->scratch;
    if (is_value(have)) {
        bool stale = is_value(want) && want.a == have.a && want.lane == have.lane;
        return (Cause){VIOLATION_WRONG_VALUE,
                       arena_printf(scratch, "finds %s%s", stale ? "an earlier value of " : "",
                                    describe_value(check, have))};
    }
    if (want.kind == TERM_HAS_RUN)
        return (Cause){VIOLATION_WRONG_VALUE,
                       "finds a rematerialization that ran before its original"};
    switch (have.kind) {
    case TERM_CLOBBERED:
        return (Cause){VIOLATION_CALL_CLOBBER, arena_printf(scratch, "finds what %s clobbered",
                                                            describe_instruction(check, have.b))};
    case TERM_NARROWED:
        return (Cause){VIOLATION_WRONG_VALUE,
                       arena_printf(scratch, "needs more bytes than were carried by %s",
                                    describe_narrower(check, have.b))};
    case TERM_PRIMED:
        return (Cause){VIOLATION_PRIMING,
                       arena_printf(scratch, "finds what was read from a register primed by %s",
                                    describe_writer(check, have))};
    case TERM_NOT_PRIMED:
        return (Cause){VIOLATION_PRIMING,
                       arena_printf(scratch,
                                    "needs a primed register whose lanes were touched by %s",
                                    describe_writer(check, have))};
    case TERM_NEVER_PRIMED:
        return (Cause){VIOLATION_PRIMING, "needs a primed register where one was not primed"};
    default:
        return (Cause){VIOLATION_UNDEFINED_READ, "finds what nothing has written"};
    }
}

void claims_report(const Trace *trace, const Reading *reading, EntryClaim refuted)
{
    Check *check = trace->check;
    const Operand *use = &check->function->operands.items[reading->operand];
    Cause cause = find_cause(check, terms_get(&trace->terms, refuted.want),
                             terms_get(&trace->terms, refuted.have));
    Site site = {reading->instruction, NONE, reading->operand};
    const char *instruction = describe_instruction(check, reading->instruction);
    const char *operand = describe_operand(check, reading->operand);
    if (is_in_memory(check, reading->operand)) {
        check_report(check, cause.kind, site, "%s reads %s from slot %u, but %s", instruction,
                     operand, allocation_slot(check->allocation, reading->operand), cause.text);
        return;
    }
    const Register *reg = check_register(
        check, operand_register(use, check->allocation->registers[reading->operand]));
    const char *lane = "";
    if (reg->lane_count > 1)
        lane = arena_printf(check->scratch, "in lane %u ($%s) ", reading->lane,
                            target_lane_name(check->target, reg->lanes[reading->lane]));
    check_report(check, cause.kind, site, "%s reads %s from $%s, but %s%s", instruction, operand,
                 reg->name, lane, cause.text);
}
