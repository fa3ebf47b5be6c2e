#include "alloc/forms/choose.h"

#include "alloc/forms/banks.h"
#include "analysis/step_operands.h"
#include "constraints/edit.h"

#include <math.h>

/* In moves. None of these is paid for certain; they rank forms that are otherwise equal. */
static const double RISK_OF_TIE = 0.25; /* where only one of its two values leans somewhere */
static const double RISK_OF_COPY =
    0.05; /* a form that copies by itself, as movprfx does, is better */
static const double RISK_OF_EARLY_CLOBBER = 0.01;
static const double RISK_OF_NARROW_CLASS = 0.1;
static const double WORTH_OF_FOLDING = 0.5;
static const double WORTH_OF_BYTE = 0.001;
/* A longer form may also lose a pairing, as v_fma does its dual issue. So it is better left to
 * settling, which takes it only where a move goes away. */
static const double BURDEN_OF_BYTE = 0.3;

typedef struct {
    FormChoice *choice;
    uint32_t step;
    const Instruction *instruction; /* as written */
    const Residency *residency;     /* NULL before spilling */
    uint64_t in_memory;
    Leaning offered; /* the origins of all sources that die here and that some form ties */
    double move;     /* the unit of the risks */
} Candidate;

static Operand operand_of(const Candidate *at, uint32_t form, uint32_t position)
{
    return operand_in_form(at->choice->written, at->instruction, form, position);
}

static bool is_in_memory(const Candidate *at, uint32_t position)
{
    return position < 64 && at->in_memory >> position & 1;
}

static bool leaves_its_register(const Candidate *at, ValueId v)
{
    const Liveness *liveness = at->choice->liveness;
    if (value_dies_at(liveness, v, at->step))
        return true;
    return at->residency && residency_spills(at->residency, v) &&
           residency_range_at(at->residency, v, write_point(at->step)) == NONE;
}

static double price_of_keeping_sources(const Candidate *at, uint32_t use, const Operand *operand)
{
    const Liveness *liveness = at->choice->liveness;
    const ValueId *values = operand_values(liveness, use);
    double price = 0;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        if (values[lane] == NONE || leaves_its_register(at, values[lane]))
            continue;
        const Value *value = &liveness->values[values[lane]];
        price += price_move(&at->choice->prices->files[value->file], value->lane_count);
    }
    return price;
}

static double risk_of_tie(const Candidate *at, ValueId result, ValueId source)
{
    Leaning wanted = at->choice->leanings.wanted[result];
    Leaning origins = at->choice->leanings.origins[source];
    if (origins & (wanted ? wanted : LEANS_NOWHERE))
        return 0;
    bool clashes = wanted && (at->offered & wanted || !(origins & LEANS_NOWHERE) ||
                              argument_is_in_the_way(&at->choice->leanings, wanted, source));
    return clashes ? 1 : RISK_OF_TIE;
}

static double price_of_tie(const Candidate *at, const Operand *use, uint32_t position)
{
    const Liveness *liveness = at->choice->liveness;
    uint32_t index = at->instruction->first_operand + position;
    ValueId result = leading_value(liveness, at->instruction->first_operand + use->tied);
    if (!operand_is_allocated(liveness, index) || result == NONE || is_in_memory(at, position))
        return 0;
    double price = price_of_keeping_sources(at, index, use);
    ValueId source = leading_value(liveness, index);
    if (price > 0 || source == NONE)
        return price * (1 + RISK_OF_COPY);
    return risk_of_tie(at, result, source) *
           price_move(&at->choice->prices->files[liveness->values[result].file], use->lane_count);
}

static bool classes_meet(const Target *target, ClassId a, ClassId b)
{
    LaneSet common = target->classes[a].shapes->bases;
    return a == b || lane_set_and_at(&common, &target->classes[b].shapes->bases, 0);
}

static bool keeps_apart(const Candidate *at, const Operand *operand, uint32_t other, uint32_t step)
{
    const Function *written = at->choice->written;
    const Operand *neighbour = &written->operands.items[other];
    const Instruction *owner =
        &written->instructions.items[at->choice->liveness->steps[step].instruction];
    if (neighbour->flags & OPERAND_PHYSICAL || neighbour->lane_count != operand->lane_count)
        return false;
    /* A later neighbour has made its choice, and an earlier one will follow this one. */
    if (step > at->step)
        return !classes_meet(written->target, operand->cls,
                             at->choice->chosen->operands.items[other].cls);
    for (uint32_t form = 0; form <= owner->form_count; form++)
        if (classes_meet(written->target, operand->cls,
                         operand_in_form(written, owner, form, other - owner->first_operand).cls))
            return false;
    return true;
}

/* Whether the class has one register, in which an instruction shortly before has fixed a value that
 * outlives this one. */
static bool is_claimed(const Candidate *at, ClassId id)
{
    enum {
        LOOK_BACK = 32
    };
    const Liveness *liveness = at->choice->liveness;
    const Target *target = liveness->function->target;
    const RegisterClass *cls = &target->classes[id];
    for (uint32_t step = at->step;
         cls->member_count == 1 && step-- && at->step - step <= LOOK_BACK;) {
        if (liveness->steps[step].instruction == NONE)
            return false;
        const Instruction *earlier = step_instruction(liveness, step);
        for (uint32_t o = earlier->first_operand;
             o < earlier->first_operand + earlier->operand_count; o++) {
            const Operand *fixed = &liveness->function->operands.items[o];
            ValueId v = leading_value(liveness, o);
            if (fixed->flags & OPERAND_PHYSICAL && v != NONE &&
                registers_overlap(&target->registers[fixed->reg],
                                  &target->registers[cls->members[0]]) &&
                liveness_interval_at(liveness, v, write_point(at->step)) != NONE)
                return true;
        }
    }
    return false;
}

/* A value moves if its definition, or a use of it, has no register in common with the class. One
 * that has claimed its only register moves out and back. */
static double price_of_class(const Candidate *at, const Operand *operand, uint32_t index)
{
    const Liveness *liveness = at->choice->liveness;
    ValueId v = leading_value(liveness, index);
    if (v == NONE)
        return 0;
    const Value *value = &liveness->values[v];
    if (operand->flags & OPERAND_DEF && is_claimed(at, operand->cls))
        return 2 * price_move(&at->choice->prices->files[value->file], operand->lane_count);
    bool moves = false;
    if (operand->flags & OPERAND_DEF)
        for (uint32_t u = liveness->first_use[v]; !moves && u < liveness->first_use[v + 1]; u++)
            moves = keeps_apart(at, operand, liveness->uses[u].operand, liveness->uses[u].step);
    else if (value->operand != NONE)
        moves = keeps_apart(at, operand, value->operand, value->step);
    return moves ? price_move(&at->choice->prices->files[value->file], operand->lane_count) : 0;
}

static bool class_varies(const Candidate *at, uint32_t position)
{
    for (uint32_t form = 1; form <= at->instruction->form_count; form++)
        if (operand_of(at, form, position).cls != operand_of(at, 0, position).cls)
            return true;
    return false;
}

static double risk_of_class(const Candidate *at, const Operand *operand, uint32_t position)
{
    const RegisterClass *classes = at->choice->written->target->classes;
    double share = (double)classes[operand->cls].member_count /
                   classes[operand_of(at, 0, position).cls].member_count;
    return share < 1 ? RISK_OF_NARROW_CLASS * (1 - share) / share : 0;
}

/* Lanes were joined into values on the word of the written classes. */
static bool may_scatter_lanes(const Candidate *at, const Operand *operand, uint32_t position)
{
    const RegisterClass *cls = &at->choice->written->target->classes[operand->cls];
    return operand->cls != operand_of(at, 0, position).cls && operand->lane_count > 1 &&
           (cls->shape_count > 1 || !cls->shapes->consecutive);
}

static double estimate(const Candidate *at, uint32_t form, uint64_t varying_classes)
{
    const FormChoice *choice = at->choice;
    double price = price_form_difference(choice->prices, choice->written, at->instruction, form);
    int bytes = form ? instruction_form(choice->written, at->instruction, form)->bytes : 0;
    double risk = bytes * (bytes > 0 ? BURDEN_OF_BYTE : WORTH_OF_BYTE);
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        Operand operand = operand_of(at, form, n);
        if (operand.flags & OPERAND_EARLY_CLOBBER)
            risk += RISK_OF_EARLY_CLOBBER;
        if (n < 64 && varying_classes >> n & 1) {
            if (may_scatter_lanes(at, &operand, n) ||
                (operand.cls != operand_of(at, 0, n).cls &&
                 form_is_only_shorter(instruction_form(choice->written, at->instruction, form))))
                return INFINITY;
            price += price_of_class(at, &operand, at->instruction->first_operand + n);
            risk += risk_of_class(at, &operand, n);
        }
        if (operand.flags & OPERAND_DEF)
            continue;
        if (operand.tied != NOT_TIED)
            price += price_of_tie(at, &operand, n);
        else if (operand.flags & OPERAND_MEMORY && is_in_memory(at, n))
            risk -= WORTH_OF_FOLDING;
    }
    return price + risk * at->move;
}

static Leaning origins_on_offer(const Candidate *at)
{
    const Liveness *liveness = at->choice->liveness;
    Leaning offered = 0;
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        ValueId v = leading_value(liveness, at->instruction->first_operand + n);
        if (v == NONE || operand_of(at, 0, n).flags & OPERAND_DEF || is_in_memory(at, n))
            continue;
        bool may_be_tied = false;
        for (uint32_t form = 0; !may_be_tied && form <= at->instruction->form_count; form++)
            may_be_tied = operand_of(at, form, n).tied != NOT_TIED;
        if (may_be_tied && leaves_its_register(at, v))
            offered |= at->choice->leanings.origins[v];
    }
    return offered;
}

static uint32_t best_form(Candidate *at)
{
    /* Repeats are made from the chosen function, and have to be as written. */
    if (!at->instruction->form_count || at->instruction->flags & INSTRUCTION_REMAT)
        return 0;
    at->offered = origins_on_offer(at);
    at->move = fmax(at->choice->prices->form_move, 1e-6);
    uint64_t varying_classes = 0;
    for (uint32_t n = 0; n < at->instruction->operand_count && n < 64; n++)
        varying_classes |= (uint64_t)class_varies(at, n) << n;
    uint32_t best = 0;
    double least = estimate(at, 0, varying_classes);
    for (uint32_t form = 1; form <= at->instruction->form_count; form++) {
        double price = estimate(at, form, varying_classes);
        if (price < least && !form_has_impossible_tie(at->choice->written, at->instruction, form)) {
            least = price;
            best = form;
        }
    }
    return best;
}

static bool is_memory_use(Operand operand)
{
    return (operand.flags & (OPERAND_MEMORY | OPERAND_DEF)) == OPERAND_MEMORY &&
           operand.tied == NOT_TIED;
}

static bool write_form(const Candidate *at, uint32_t form)
{
    Function *chosen = at->choice->chosen;
    Operand *operands = chosen->operands.items + at->instruction->first_operand;
    bool changed = false;
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        Operand operand = operand_of(at, form, n);
        bool may_fold = is_memory_use(operand);
        for (uint32_t other = 0; !at->residency && other <= at->instruction->form_count; other++)
            may_fold |= is_memory_use(operand_of(at, other, n));
        may_fold &= !(at->instruction->flags & INSTRUCTION_REMAT);
        operand.flags =
            (uint8_t)((operand.flags & ~OPERAND_MEMORY) | (may_fold ? OPERAND_MEMORY : 0));
        changed |= operand.cls != operands[n].cls || operand.tied != operands[n].tied ||
                   (operand.flags ^ operands[n].flags) & OPERAND_EARLY_CLOBBER;
        operands[n] = operand;
    }
    at->choice->forms[at->choice->liveness->steps[at->step].instruction] = (uint8_t)form;
    return changed;
}

/* A source that hands its register to the result is wanted where the result is. */
static void pass_on_wishes(const Candidate *at)
{
    const Liveness *liveness = at->choice->liveness;
    Leaning *wanted = at->choice->leanings.wanted;
    uint32_t first = at->instruction->first_operand;
    const Operand *operands = at->choice->chosen->operands.items + first;
    for (uint32_t n = 0; n < at->instruction->operand_count; n++) {
        if (operands[n].tied == NOT_TIED || operands[n].flags & OPERAND_DEF)
            continue;
        ValueId source = leading_value(liveness, first + n);
        ValueId result = leading_value(liveness, first + operands[n].tied);
        if (source != NONE && result != NONE && !wanted[source] &&
            value_dies_at(liveness, source, at->step))
            wanted[source] = wanted[result];
    }
}

static Candidate candidate_at_step(FormChoice *choice, uint32_t step)
{
    uint32_t index = choice->liveness->steps[step].instruction;
    return (Candidate){
        .choice = choice, .step = step, .instruction = &choice->written->instructions.items[index]};
}

FormChoice forms_choose(Liveness *liveness, const Prices *prices, Arena *arena)
{
    FormChoice choice = {.written = liveness->function, .liveness = liveness, .prices = prices};
    if (forms_are_only_shorter(choice.written))
        return choice;
    choice.leanings = leanings_find(liveness, arena);
    choice.chosen = arena_array(arena, Function, 1);
    *choice.chosen = *choice.written;
    choice.chosen->operands.capacity = 0;
    vec_reserve(arena, &choice.chosen->operands, choice.chosen->operands.count);
    choice.forms = arena_zeros(arena, uint8_t, choice.written->instructions.count);
    liveness->function = choice.chosen;
    for (uint32_t step = liveness->step_count; step-- > 0;) {
        if (liveness->steps[step].instruction == NONE)
            continue;
        Candidate at = candidate_at_step(&choice, step);
        if (at.instruction->form_count)
            write_form(&at, best_form(&at));
        pass_on_wishes(&at);
    }
    BankChanges changes = banks_balance(&choice, arena);
    for (uint32_t c = 0; c < changes.count; c++) {
        Candidate at = candidate_at_step(&choice, changes.items[c].step);
        write_form(&at, changes.items[c].form);
    }
    return choice;
}

bool forms_choose_again(FormChoice *choice, uint32_t step, FileId file, const Residency *residency,
                        uint64_t in_memory)
{
    Candidate at = candidate_at_step(choice, step);
    at.residency = residency;
    at.in_memory = in_memory;
    if (!at.instruction->form_count)
        return false;
    /* Files are assigned in turn, and earlier ones rely on the form as it is. */
    FileMask files = choice->liveness->steps[step].reads | choice->liveness->steps[step].writes;
    bool is_settled = files & (((FileMask)1 << file) - 1);
    uint32_t index = choice->liveness->steps[step].instruction;
    return write_form(&at, is_settled ? choice->forms[index] : best_form(&at));
}
