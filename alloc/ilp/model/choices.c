#include "alloc/ilp/model/choices.h"

#include "analysis/step_operands.h"
#include "support/hash_table.h"

typedef struct {
    FormChoices choices;
    Function *loose;
    Target *target; /* a copy, which gains unions of classes */
    VEC(RegisterClass) classes;
    HashTable unions; /* by pair of classes: their union, plus one */
    Arena *arena;
} Loosener;

static bool class_covers(const Function *function, ClassId wide, ClassId narrow)
{
    if (wide == narrow)
        return true;
    const Target *target = function->target;
    Operand in_wide = {.cls = wide};
    Operand in_narrow = {.cls = narrow};
    for (uint32_t m = 0; m < target->classes[narrow].member_count; m++) {
        const LaneId *lanes = target->registers[target->classes[narrow].members[m]].lanes;
        if (candidate_on(function, &in_wide, lanes) == NO_REG &&
            candidate_on(function, &in_narrow, lanes) != NO_REG)
            return false;
    }
    return true;
}

static bool keeps_off(Operand def, uint32_t use)
{
    return def.flags & OPERAND_EARLY_CLOBBER && def.tied != use;
}

/* Whether form `a` accepts whatever registers `b` does, and costs no more. */
static bool stands_in_for(const FormChoices *choices, const Instruction *instruction, uint32_t a,
                          uint32_t b)
{
    const Function *function = choices->written;
    if (price_form_difference(choices->prices, function, instruction, a) >
        price_form_difference(choices->prices, function, instruction, b))
        return false;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand in_a = operand_in_form(function, instruction, a, n);
        Operand in_b = operand_in_form(function, instruction, b, n);
        if ((in_a.tied != NOT_TIED && in_a.tied != in_b.tied) ||
            (in_a.flags & OPERAND_EARLY_CLOBBER &&
             (!(in_b.flags & OPERAND_EARLY_CLOBBER) || in_a.tied != in_b.tied)) ||
            (!(in_a.flags & OPERAND_PHYSICAL) && !class_covers(function, in_a.cls, in_b.cls)))
            return false;
    }
    return true;
}

static uint64_t positions_in_memory(const Function *function, const Instruction *instruction,
                                    uint32_t form)
{
    uint64_t positions = 0;
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        if (operand_in_form(function, instruction, form, n).flags & OPERAND_MEMORY)
            positions |= (uint64_t)1 << n;
    return positions;
}

static bool can_take_over(const FormChoices *choices, const Instruction *instruction, uint32_t a,
                          uint32_t b, uint64_t in_memory)
{
    return a != b && !(in_memory & ~positions_in_memory(choices->written, instruction, a)) &&
           stands_in_for(choices, instruction, a, b);
}

uint32_t choices_loosest(const FormChoices *choices, uint32_t instruction, uint32_t form,
                         uint64_t in_memory)
{
    for_each_form (other, choices->forms[instruction])
        if (can_take_over(choices, &choices->written->instructions.items[instruction],
                          (uint32_t)other, form, in_memory))
            form = (uint32_t)other;
    return form;
}

static FormSet useful_forms(const FormChoices *choices, const Instruction *instruction)
{
    FormSet forms = UINT64_MAX >> (MAX_FORMS - instruction->form_count);
    for (uint32_t form = instruction->form_count + 1U; instruction->form_count && form-- > 0;) {
        uint64_t in_memory = positions_in_memory(choices->written, instruction, form);
        for_each_form (other, forms)
            if (can_take_over(choices, instruction, (uint32_t)other, form, in_memory))
                forms &= ~((FormSet)1 << form);
    }
    return forms;
}

static void *joined(const void *a, size_t a_size, const void *b, size_t b_size, Arena *arena)
{
    char *both = arena_array(arena, char, a_size + b_size);
    memcpy(both, a, a_size);
    memcpy(both + a_size, b, b_size);
    return both;
}

/* A union that the target lacks may list a member or a shape twice. */
static ClassId union_of(Loosener *loosener, ClassId a, ClassId b)
{
    uint64_t *known = hash_table_at(&loosener->unions, a, b, loosener->arena);
    if (!*known && class_covers(loosener->loose, a, b))
        *known = a + 1U;
    if (!*known && class_covers(loosener->loose, b, a))
        *known = b + 1U;
    if (*known)
        return (ClassId)(*known - 1);
    RegisterClass both = loosener->classes.items[a];
    RegisterClass other = loosener->classes.items[b];
    both.members = joined(both.members, both.member_count * sizeof(RegId), other.members,
                          other.member_count * sizeof(RegId), loosener->arena);
    both.shapes = joined(both.shapes, both.shape_count * sizeof(Shape), other.shapes,
                         other.shape_count * sizeof(Shape), loosener->arena);
    both.member_count += other.member_count;
    both.shape_count += other.shape_count;
    vec_push(loosener->arena, &loosener->classes, both);
    loosener->target->classes = loosener->classes.items;
    *known = ++loosener->target->class_count;
    return (ClassId)(*known - 1);
}

static void loosen_operand(Loosener *loosener, const Instruction *instruction, FormSet forms,
                           uint32_t position)
{
    const Function *function = loosener->choices.written;
    Operand *loose = &loosener->loose->operands.items[instruction->first_operand + position];
    OperandChoices *choices = &loosener->choices.operands[instruction->first_operand + position];
    Operand first =
        operand_in_form(function, instruction, (uint32_t)__builtin_ctzll(forms), position);
    *loose = first;
    for_each_form (form, forms) {
        Operand operand = operand_in_form(function, instruction, (uint32_t)form, position);
        choices->in_memory |= (FormSet) !!(operand.flags & OPERAND_MEMORY) << form;
        choices->has_tie_rule |= operand.tied != first.tied ||
                                 (operand.tied != NOT_TIED && operand.flags & OPERAND_MEMORY);
        if (!(operand.flags & OPERAND_EARLY_CLOBBER))
            loose->flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
        if (operand.flags & OPERAND_PHYSICAL || operand.cls == first.cls)
            continue;
        choices->class_varies = true;
        loose->cls = union_of(loosener, loose->cls, operand.cls);
    }
    if (!choices->has_tie_rule)
        return;
    loose->tied = NOT_TIED;
    loose->flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
}

static void add_rules(Loosener *loosener, const Instruction *instruction, FormSet forms,
                      uint32_t def)
{
    FormChoices *choices = &loosener->choices;
    uint32_t first = instruction->first_operand;
    const Operand *loose = loosener->loose->operands.items + first;
    for (uint32_t use = 0; use < instruction->operand_count; use++) {
        FormRule tie = {first + def, first + use, 0, true};
        FormRule apart = {first + def, first + use, 0, false};
        for_each_form (form, loose[use].flags & OPERAND_DEF ? 0 : forms) {
            Operand operand = operand_in_form(choices->written, instruction, (uint32_t)form, def);
            tie.forms |= (FormSet)(operand.tied == use && loose[def].tied != use) << form;
            apart.forms |= (FormSet)(keeps_off(operand, use) && !keeps_off(loose[def], use))
                           << form;
        }
        if (tie.forms)
            vec_push(loosener->arena, &choices->rules, tie);
        if (apart.forms)
            vec_push(loosener->arena, &choices->rules, apart);
    }
}

static void loosen(Loosener *loosener, uint32_t index)
{
    FormChoices *choices = &loosener->choices;
    const Instruction *instruction = &choices->written->instructions.items[index];
    FormSet forms = choices->forms[index] = useful_forms(choices, instruction);
    choices->any = true;
    loosener->loose->instructions.items[index].form_count = 0;
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        loosen_operand(loosener, instruction, forms, n);
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        if (instruction_operands(choices->written, instruction)[n].flags & OPERAND_DEF)
            add_rules(loosener, instruction, forms, n);
}

FormChoices choices_find(const Function *function, const Prices *prices, Arena *arena)
{
    uint32_t count = function->instructions.count;
    Loosener loosener = {
        .choices = {.written = function,
                    .prices = prices,
                    .forms = arena_zeros(arena, FormSet, count),
                    .operands = arena_zeros(arena, OperandChoices, function->operands.count),
                    .first_rule = arena_zeros(arena, uint32_t, count + 1)},
        .loose = memcpy(arena_array(arena, Function, 1), function, sizeof *function),
        .target = memcpy(arena_array(arena, Target, 1), function->target, sizeof(Target)),
        .classes = {function->target->classes, function->target->class_count, 0},
        .arena = arena};
    Function *loose = loosener.loose;
    loosener.choices.loose = loose;
    loose->target = loosener.target;
    loose->instructions.capacity = loose->operands.capacity = 0;
    vec_reserve(arena, &loose->instructions, count);
    vec_reserve(arena, &loose->operands, function->operands.count);
    vec_reserve(arena, &loosener.classes, function->target->class_count);
    for (uint32_t index = 0; index < count; index++) {
        if (instruction_has_choice(function, &function->instructions.items[index]))
            loosen(&loosener, index);
        loosener.choices.first_rule[index + 1] = loosener.choices.rules.count;
    }
    return loosener.choices;
}
