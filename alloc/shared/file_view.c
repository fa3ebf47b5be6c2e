#include "alloc/shared/file_view.h"

#include "alloc/shared/operand_registers.h"
#include "analysis/remat.h"
#include "analysis/step_operands.h"
#include "constraints/edit.h"

const Parameter REMAT_COPY = NUMBER_PARAMETER(
    "remat-copy", 0.4, 0, 100,
    "factor on repeating a cheap definition in place of a move, which often frees the original");

static void extract_lanes(const FileView *view, const LaneSet *set, uint64_t *mask)
{
    for (uint32_t w = 0; w < view->words; w++)
        mask[w] = bits_window(set->words, LANE_SET_WORDS, view->file->first_lane + 64 * (int32_t)w);
}

/* Whether a tied result overwrites the use while its value lives on. The copy for it is made while
 * all inputs are still live. */
static bool use_needs_copy(const Liveness *liveness, ValueId value, uint32_t step, uint32_t use)
{
    if (liveness->function->operands.items[use].tied == NOT_TIED)
        return false;
    uint32_t interval = liveness_interval_at(liveness, value, read_point(step));
    return interval != NONE && liveness->intervals[interval].to > write_point(step);
}

/* Lanes that an operand needs at its reading point beyond one for each live value. */
static uint32_t extra_lanes(const Liveness *liveness, const Demand *demand)
{
    const Operand *operand = &liveness->function->operands.items[demand->operand];
    if (operand->flags & OPERAND_DEF)
        return operand_is_written_early(operand) ? operand->lane_count : 0;
    const ValueId *values = operand_values(liveness, demand->operand);
    uint32_t extra = 0;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        uint32_t first = 0;
        while (values[first] != values[lane])
            first++;
        if (values[lane] == NONE ? demand->beside_early_clobber
                                 : first < lane || use_needs_copy(liveness, values[lane],
                                                                  demand->step, demand->operand))
            extra += value_lanes(liveness, values[lane]);
    }
    return extra;
}

void view_measure_pressure(FileView *view)
{
    if (view->pressure)
        return;
    const Liveness *liveness = view->liveness;
    uint32_t points = 2 * liveness->step_count;
    uint32_t *pressure = view->pressure = arena_zeros(view->scratch, uint32_t, points + 1);
    for (uint32_t n = 0; n < view->work->values.count; n++) {
        ValueId v = view->work->values.items[n];
        uint32_t lanes = liveness->values[v].lane_count;
        view->interval_count += liveness->first_interval[v + 1] - liveness->first_interval[v];
        for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
            pressure[liveness->intervals[i].from] += lanes;
            pressure[liveness->intervals[i].to] -= lanes;
        }
    }
    for (uint32_t d = 0; d < view->work->demands.count; d++) {
        const Demand *demand = &view->work->demands.items[d];
        uint32_t extra = extra_lanes(liveness, demand);
        pressure[read_point(demand->step)] += extra;
        pressure[write_point(demand->step)] -= extra;
    }
    uint32_t peak = 0;
    for (uint32_t point = 0, sum = 0; point < points; point++) {
        sum = pressure[point] += sum;
        peak = sum > peak ? sum : peak;
    }
    view->peak_pressure = peak;
}

void view_init(FileView *view, Problem *problem, const OperandSurvey *survey, FileId file)
{
    const Function *function = survey->liveness->function;
    const RegisterFile *lanes = &function->target->files[file];
    *view = (FileView){
        .liveness = survey->liveness,
        .function = function,
        .survey = survey,
        .work = &survey->files[file],
        .file = lanes,
        .prices = &problem->prices,
        .price = &problem->prices.files[file],
        .scratch = problem->scratch,
        .arena = problem->arena,
        .configuration = &problem->configuration,
        .id = file,
        .lane_count = lanes->lane_count,
        .words = bits_words(lanes->lane_count),
        .gaps = gaps_build(survey->liveness, file, problem->scratch),

        .survivor_masks = arena_zeros(problem->scratch, KeyedMask *, function->clobbers.count),
        .class_masks =
            arena_zeros(problem->scratch, const uint64_t *, function->target->class_count),
    };
    uint64_t mask[MASK_WORDS] = {0};
    extract_lanes(view, &function->reserved, mask);
    for (uint32_t w = 0; w < view->words; w++)
        view->usable[w] = points_in_word(w, 0, view->lane_count) & ~mask[w];
    extract_lanes(view, &function->callee_saved, view->unsaved);
    extract_lanes(view, &survey->written, mask);
    mask_and(view->unsaved, view->usable, view->words);
    mask_and_not(view->unsaved, mask, view->words);
    /* What a call destroys is saved whether or not it is used. */
    for (uint32_t c = 0; survey->clobbers.count && c < function->clobbers.count; c++)
        mask_and(view->unsaved, view_survivor_mask(view, c, 1, 1), view->words);
    mask_copy(view->free_of_charge, view->usable, view->words);
    mask_and_not(view->free_of_charge, view->unsaved, view->words);
}

const char *view_find_unserved_use(const FileView *view, uint32_t *instruction)
{
    const Liveness *liveness = view->liveness;
    const FileSurvey *work = view->work;
    for (const Demand *demand = work->demands.items;
         demand < work->demands.items + work->demands.count; demand++) {
        const Operand *use = &view->function->operands.items[demand->operand];
        const Instruction *owner = step_instruction(liveness, demand->step);
        *instruction = liveness->steps[demand->step].instruction;
        if (use->flags & OPERAND_PHYSICAL && use->tied != NOT_TIED &&
            form_has_impossible_tie(view->function, owner, 0))
            return arena_printf(view->arena,
                                "%s (instruction %u) ties two different fixed registers",
                                owner->opcode, *instruction);
        if (operand_values(liveness, demand->operand)[0] != NONE || use->flags & OPERAND_PHYSICAL ||
            register_for_undefined(view->function, use->cls) != NO_REG)
            continue;
        return arena_printf(
            view->arena, "%s (instruction %u) has a use in %s, all of which is reserved",
            owner->opcode, *instruction, view->function->target->classes[use->cls].name);
    }
    return NULL;
}

/* Finds the mask with this key in a list. If there is none it adds an empty one, and sets `fresh`
 * to it. */
static const uint64_t *keyed_mask(FileView *view, KeyedMask **list, uint32_t key, uint64_t **fresh)
{
    for (const KeyedMask *entry = *list; entry; entry = entry->next)
        if (entry->key == key)
            return entry->mask;
    *fresh = arena_zeros(view->scratch, uint64_t, view->words);
    KeyedMask *added = arena_array(view->scratch, KeyedMask, 1);
    *added = (KeyedMask){key, *fresh, *list};
    *list = added;
    return *fresh;
}

const uint64_t *view_make_shape_mask(FileView *view, ClassId cls, uint32_t shape)
{
    const RegisterClass *members = &view->function->target->classes[cls];
    uint64_t *mask = NULL;
    if (shape) {
        const uint64_t *known = keyed_mask(view, &view->shape_masks, shape << 16 | cls, &mask);
        if (!mask)
            return known;
    } else {
        view->class_masks[cls] = mask = arena_array(view->scratch, uint64_t, view->words);
    }
    extract_lanes(view, &members->shapes[shape].bases, mask);
    for (uint32_t lane = 0; lane < members->lane_count; lane++)
        mask_and_at(mask, view->usable, members->shapes[shape].offsets[lane], view->words);
    return mask;
}

const uint64_t *view_home_mask(FileView *view, const Value *value)
{
    if (value->lane_count == 1)
        return view->usable;
    const Target *target = view->function->target;
    ClassId widest = target->registers[target->classes[value->cls].members[0]].widest_class;
    bool plain = target->classes[widest].shape_count == 1;
    return view_shape_mask(view, plain ? widest : value->cls, 0);
}

const uint64_t *view_survivor_mask(FileView *view, uint32_t clobber, uint32_t width, uint32_t lanes)
{
    uint64_t *mask = NULL;
    const uint64_t *known =
        keyed_mask(view, &view->survivor_masks[clobber], width << 7 | lanes, &mask);
    if (!mask)
        return known;
    const uint8_t *keeps = view->function->clobbers.items[clobber].keeps + view->file->first_lane;
    uint64_t kept[MASK_WORDS];
    for (uint32_t w = 0; w < view->words; w++) {
        uint64_t word = 0;
        for (uint64_t left = view->usable[w]; left; left &= left - 1)
            word |= keeps[64 * w + (uint32_t)__builtin_ctzll(left)] >= width ? left & -left : 0;
        mask[w] = kept[w] = word;
    }
    for (uint32_t lane = 1; lane < lanes; lane++)
        mask_and_at(mask, kept, (int32_t)lane, view->words);
    return mask;
}

double view_remat_price(const FileView *view, ValueId value)
{
    const Liveness *liveness = view->liveness;
    if (view->no_remat || value_rematerializable(liveness, value) != REMAT_ANYWHERE)
        return -1;
    return price_remat(view->prices, step_instruction(liveness, liveness->values[value].step));
}

double view_copy_price(const FileView *view, ValueId v)
{
    const Value *value = &view->liveness->values[v];
    double price = price_move(view->price, value->lane_count);
    if (value->primed)
        price += 2 * view->prices->priming;
    double remat = view_remat_price(view, v);
    return remat >= 0 && remat <= price ? remat * parameter_value(view->configuration, &REMAT_COPY)
                                        : price;
}
