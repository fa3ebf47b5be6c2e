#include "alloc/shared/bank.h"

static void extract_lanes(const Bank *bank, const LaneSet *set, uint64_t *mask)
{
    for (uint32_t w = 0; w < bank->words; w++)
        mask[w] = bits_window(set->words, LANE_SET_WORDS, bank->file->first_lane + 64 * (int32_t)w);
}

/* Lanes that an operand needs at its reading point beyond one for each live value. */
static uint32_t extra_lanes(const Liveness *liveness, const Demand *demand)
{
    const Operand *operand = &liveness->function->operands.items[demand->operand];
    if (operand->flags & OPERAND_DEF)
        return operand->flags & OPERAND_EARLY_CLOBBER && operand->tied == NOT_TIED
                   ? operand->lane_count
                   : 0;
    const ValueId *values = operand_values(liveness, demand->operand);
    uint32_t extra = 0;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        uint32_t first = 0;
        while (values[first] != values[lane])
            first++;
        if (values[lane] == NONE ? demand->beside_early_clobber : first < lane)
            extra += value_lanes(liveness, values[lane]);
    }
    return extra;
}

static void measure_pressure(Bank *bank)
{
    const Liveness *liveness = bank->liveness;
    uint32_t points = 2 * liveness->step_count;
    uint32_t *pressure = bank->pressure = arena_zeros(bank->scratch, uint32_t, points + 1);
    for (uint32_t n = 0; n < bank->work->values.count; n++) {
        ValueId v = bank->work->values.items[n];
        uint32_t lanes = liveness->values[v].lane_count;
        bank->interval_count += liveness->first_interval[v + 1] - liveness->first_interval[v];
        for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
            pressure[liveness->intervals[i].from] += lanes;
            pressure[liveness->intervals[i].to] -= lanes;
        }
    }
    for (uint32_t d = 0; d < bank->work->demands.count; d++) {
        const Demand *demand = &bank->work->demands.items[d];
        uint32_t extra = extra_lanes(liveness, demand);
        pressure[read_point(demand->step)] += extra;
        pressure[write_point(demand->step)] -= extra;
    }
    uint32_t peak = 0;
    for (uint32_t point = 0, sum = 0; point < points; point++) {
        sum = pressure[point] += sum;
        peak = sum > peak ? sum : peak;
    }
    bank->peak_pressure = peak;
}

void bank_init(Bank *bank, Problem *problem, const Survey *survey, FileId file,
               uint32_t disabled_steps)
{
    const Function *function = survey->liveness->function;
    const RegisterFile *lanes = &function->target->files[file];
    const Weights *weights = &problem->options->weights;
    *bank = (Bank){
        .liveness = survey->liveness,
        .function = function,
        .survey = survey,
        .work = &survey->files[file],
        .file = lanes,
        .weights = weights,
        .scratch = problem->scratch,
        .disabled_steps = disabled_steps,
        .id = file,
        .lane_count = lanes->lane_count,
        .words = bits_words(lanes->lane_count),
        .gaps = gaps_build(survey->liveness, file, problem->scratch),

        .class_masks =
            arena_zeros(problem->scratch, const uint64_t *, function->target->class_count),
    };
    uint64_t mask[MASK_WORDS] = {0};
    extract_lanes(bank, &function->reserved, mask);
    for (uint32_t w = 0; w < bank->words; w++)
        bank->usable[w] = points_in_word(w, 0, bank->lane_count) & ~mask[w];
    extract_lanes(bank, &function->callee_saved, bank->unsaved);
    extract_lanes(bank, &survey->written, mask);
    mask_and(bank->unsaved, bank->usable, bank->words);
    mask_and_not(bank->unsaved, mask, bank->words);
    /* What a call destroys is saved whether or not it is used. */
    for (uint32_t c = 0; survey->clobbers.count && c < function->clobbers.count; c++)
        mask_and(bank->unsaved, bank_survivor_mask(bank, c, 1, 1), bank->words);
    mask_copy(bank->free_of_charge, bank->usable, bank->words);
    mask_and_not(bank->free_of_charge, bank->unsaved, bank->words);
    measure_pressure(bank);
}

/* Finds the mask with this key. If there is none it adds an empty one, and sets `fresh` to it. */
static const uint64_t *keyed_mask(Bank *bank, uint32_t key, uint64_t **fresh)
{
    for (uint32_t m = 0; m < bank->other_masks.count; m++)
        if (bank->other_masks.items[m].key == key)
            return bank->other_masks.items[m].mask;
    *fresh = arena_zeros(bank->scratch, uint64_t, bank->words);
    vec_push(bank->scratch, &bank->other_masks, {key, *fresh});
    return *fresh;
}

const uint64_t *bank_make_shape_mask(Bank *bank, ClassId cls, uint32_t shape)
{
    const RegisterClass *members = &bank->function->target->classes[cls];
    uint64_t *mask = NULL;
    if (shape) {
        const uint64_t *known = keyed_mask(bank, 1U << 31 | shape << 16 | cls, &mask);
        if (!mask)
            return known;
    } else {
        bank->class_masks[cls] = mask = arena_array(bank->scratch, uint64_t, bank->words);
    }
    extract_lanes(bank, &members->shapes[shape].bases, mask);
    for (uint32_t lane = 0; lane < members->lane_count; lane++)
        mask_and_at(mask, bank->usable, members->shapes[shape].offsets[lane], bank->words);
    return mask;
}

const uint64_t *bank_home_mask(Bank *bank, const Value *value)
{
    if (value->lane_count == 1)
        return bank->usable;
    const Target *target = bank->function->target;
    ClassId widest = target->registers[target->classes[value->cls].members[0]].widest_class;
    bool plain = target->classes[widest].shape_count == 1;
    return bank_shape_mask(bank, plain ? widest : value->cls, 0);
}

const uint64_t *bank_survivor_mask(Bank *bank, uint32_t clobber, uint32_t width, uint32_t lanes)
{
    uint64_t *mask = NULL;
    const uint64_t *known = keyed_mask(bank, clobber << 15 | width << 7 | lanes, &mask);
    if (!mask)
        return known;
    const uint8_t *keeps = bank->function->clobbers.items[clobber].keeps + bank->file->first_lane;
    for (uint32_t lane = 0, run = 0; lane < bank->lane_count; lane++) {
        run = keeps[lane] >= width && bits_has(bank->usable, lane) ? run + 1 : 0;
        if (run >= lanes)
            bits_add(mask, lane + 1 - lanes);
    }
    return mask;
}

double bank_remat_price(const Bank *bank, ValueId value)
{
    const Liveness *liveness = bank->liveness;
    if (bank->disabled_steps & STEP_REMAT ||
        value_rematerializable(liveness, value) != REMAT_ANYWHERE)
        return -1;
    return price_of_remat(bank->weights, step_instruction(liveness, liveness->values[value].step));
}
