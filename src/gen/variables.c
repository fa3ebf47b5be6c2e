#include "gen/generator.h"

enum {
    MOST_CLASSES = 6,
    TRIES = 16
};

static const RegisterClass *class_of(const Generator *generator, ClassId cls)
{
    return &generator->target->classes[cls];
}

uint32_t add_virtual(Generator *generator, ClassId cls)
{
    vec_push(generator->arena, &generator->function->virtuals, (VirtualRegister){.cls = cls});
    witness_add_virtual(&generator->witness, cls, generator->scratch);
    return generator->function->virtuals.count - 1;
}

/* Big classes are likelier, as in real code, and in a growth shape all but certain. */
static ClassId choose_class(Generator *generator, bool tuple)
{
    const Target *target = generator->target;
    uint32_t wanted = generator->shape >= SHAPE_ONE_BLOCK ? 12 : 2;
    uint32_t longest = generator->shape >= SHAPE_ONE_BLOCK ? 4 : MAX_REGISTER_LANES;
    ClassId best = NO_CLASS;
    for (uint32_t n = 0; n < 4U * target->class_count && wanted > 0; n++) {
        ClassId id = (ClassId)pick(generator, target->class_count);
        const RegisterClass *cls = class_of(generator, id);
        if ((cls->lane_count > 1) != tuple || cls->lane_count > longest ||
            !class_is_usable(generator->function, id))
            continue;
        if (best == NO_CLASS || cls->member_count > class_of(generator, best)->member_count)
            best = id;
        wanted--;
    }
    for (ClassId id = 0; best == NO_CLASS && id < target->class_count; id++)
        if (class_is_usable(generator->function, id))
            best = id;
    return best;
}

/* Targets do not say which classes can be primed, but they name them alike. */
static bool is_accumulator(const Generator *generator, ClassId cls)
{
    return strncmp(class_of(generator, cls)->name, "acc", 3) == 0;
}

static ClassId choose_accumulator(Generator *generator)
{
    for (ClassId id = 0; id < generator->target->class_count; id++)
        if (is_accumulator(generator, id) && class_is_usable(generator->function, id))
            return id;
    return choose_class(generator, true);
}

/* Parts of a chosen tuple are chosen too, so that there is something to build it from. */
static ClassId choose_next_class(Generator *generator, ClassId previous)
{
    const RegisterClass *whole = previous == NO_CLASS ? NULL : class_of(generator, previous);
    if (whole && whole->subregister_count && pick(generator, 2)) {
        ClassId part = whole->subregisters[pick(generator, whole->subregister_count)].cls;
        if (class_is_usable(generator->function, part))
            return part;
    }
    if (!roll(generator, KNOB_TUPLES))
        return choose_class(generator, false);
    return roll(generator, KNOB_PRIMING) ? choose_accumulator(generator)
                                         : choose_class(generator, true);
}

void generate_variables(Generator *generator)
{
    ClassId classes[MOST_CLASSES] = {0};
    uint32_t class_count =
        generator->shape >= SHAPE_ONE_BLOCK ? MOST_CLASSES : 1 + pick(generator, MOST_CLASSES);
    for (uint32_t c = 0; c < class_count; c++)
        classes[c] = choose_next_class(generator, c ? classes[c - 1] : NO_CLASS);
    uint32_t count = classes[0] == NO_CLASS ? 0 : generator->knobs[KNOB_PRESSURE];
    generator->variable_count = count;
    generator->variables = arena_array(generator->scratch, Variable, count);
    generator->current = arena_array(generator->scratch, uint32_t, count);
    for (uint32_t v = 0; v < count; v++) {
        ClassId cls = classes[pick(generator, class_count)];
        generator->variables[v] =
            (Variable){cls, is_accumulator(generator, cls) && roll(generator, KNOB_PRIMING)};
        generator->current[v] = add_virtual(generator, cls);
    }
}

Operand whole_operand(const Generator *generator, uint32_t virtual, uint8_t flags)
{
    ClassId cls = generator->function->virtuals.items[virtual].cls;
    return (Operand){.reg = virtual,
                     .cls = cls,
                     .tied = NOT_TIED,
                     .lane_count = class_of(generator, cls)->lane_count,
                     .flags = flags};
}

static bool narrow_to_subregister(Generator *generator, uint32_t variable, Operand *operand)
{
    const RegisterClass *cls = class_of(generator, operand->cls);
    if (generator->variables[variable].primed || cls->subregister_count == 0 ||
        !roll(generator, KNOB_SUBREGISTERS))
        return false;
    const Subregister *part = &cls->subregisters[pick(generator, cls->subregister_count)];
    operand->cls = part->cls;
    operand->first_lane = part->first_lane;
    operand->lane_count = class_of(generator, part->cls)->lane_count;
    return true;
}

Operand operand_reading(Generator *generator, uint32_t variable)
{
    Operand operand = whole_operand(generator, generator->current[variable], 0);
    narrow_to_subregister(generator, variable, &operand);
    return operand;
}

Operand operand_writing(Generator *generator, uint32_t variable, bool whole)
{
    Operand operand = whole_operand(generator, generator->current[variable], OPERAND_DEF);
    bool reuses = roll(generator, KNOB_COALESCED);
    if (!reuses)
        operand.reg = add_virtual(generator, operand.cls);
    bool forgets = roll(generator, KNOB_UNDEFINED);
    if (!whole && (reuses || forgets) && narrow_to_subregister(generator, variable, &operand) &&
        forgets)
        operand.flags |= OPERAND_UNDEF;
    return operand;
}

static bool are_copyable(const RegisterClass *a, const RegisterClass *b)
{
    return a->file == b->file && a->lane_count == b->lane_count;
}

ClassId class_like(Generator *generator, ClassId cls)
{
    const RegisterClass *model = class_of(generator, cls);
    uint32_t count = generator->target->class_count;
    uint32_t start = pick(generator, count);
    for (uint32_t n = 0; n < count; n++) {
        ClassId id = (ClassId)((start + n) % count);
        const RegisterClass *other = class_of(generator, id);
        if (are_copyable(other, model) && other->width == model->width &&
            class_is_usable(generator->function, id))
            return id;
    }
    return cls;
}

uint32_t variable_like(Generator *generator, ClassId cls, bool primed)
{
    for (uint32_t n = 0; n < TRIES; n++) {
        uint32_t v = pick(generator, generator->variable_count);
        const Variable *variable = &generator->variables[v];
        if (variable->primed == primed &&
            are_copyable(class_of(generator, variable->cls), class_of(generator, cls)))
            return v;
    }
    return NONE;
}
