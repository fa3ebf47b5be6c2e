/* Two kinds of value run short before the whole file does: those too wide for some of the lanes
 * that calls keep, and those that their operands confine to a part of the file. */
#include "alloc/spill/spiller.h"

enum {
    /* From a smaller class it is cheaper to move values out and back than to spill them. */
    SMALLEST_POOL = 12,
    WIDTH_WORDS = (KEEPS_ALL + 1) / 64
};

static bool width_matters(Bank *bank, uint32_t narrow, uint32_t wide)
{
    for (uint32_t c = 0; c < bank->function->clobbers.count; c++)
        if (memcmp(bank_survivor_mask(bank, c, narrow, 1), bank_survivor_mask(bank, c, wide, 1),
                   bank->words * sizeof(uint64_t)) != 0)
            return true;
    return false;
}

static void add_width_pools(Spiller *spiller, Pools *pools)
{
    Bank *bank = spiller->bank;
    uint64_t widths[WIDTH_WORDS] = {0};
    for (uint32_t n = 0; n < bank->work->values.count; n++)
        bits_add(widths, spiller->liveness->values[bank->work->values.items[n]].width);
    uint32_t narrower = NONE;
    FOR_EACH_LANE(width, widths, WIDTH_WORDS)
    {
        if (narrower != NONE && width_matters(bank, narrower, width))
            vec_push(spiller->scratch, pools, {.least_width = width, .lanes = bank->usable});
        narrower = width;
    }
}

typedef struct {
    const uint64_t *lanes; /* NULL unless they can run short */
    uint16_t count;
} Coverage;

static const uint64_t *pool_of_lanes(Spiller *spiller, Pools *pools, const uint64_t *lanes)
{
    size_t size = spiller->bank->words * sizeof *lanes;
    for (uint32_t p = 0; p < pools->count; p++)
        if (pools->items[p].confined && !memcmp(pools->items[p].lanes, lanes, size))
            return pools->items[p].lanes;
    vec_push(spiller->scratch, pools,
             {.confined = true, .lanes = memcpy(arena_alloc(spiller->scratch, size), lanes, size)});
    return pools->items[pools->count - 1].lanes;
}

static Coverage coverage_of(Spiller *spiller, Pools *pools, ClassId cls)
{
    Bank *bank = spiller->bank;
    const RegisterClass *members = &bank->function->target->classes[cls];
    uint64_t lanes[MASK_WORDS] = {0};
    for (uint32_t shape = 0; shape < members->shape_count; shape++)
        for (uint32_t lane = 0; lane < members->lane_count; lane++)
            for (uint32_t w = 0; w < bank->words; w++)
                lanes[w] |= bits_window(bank_shape_mask(bank, cls, shape), bank->words,
                                        64 * (int32_t)w - members->shapes[shape].offsets[lane]);
    uint32_t count = mask_count(lanes, bank->words);
    uint32_t usable = mask_count(bank->usable, bank->words);
    uint32_t free_of_charge = count;
    for (uint32_t w = 0; w < bank->words; w++)
        free_of_charge -= bits_count(lanes[w] & bank->unsaved[w]);
    /* Tuples always leave a few odd lanes over, which is no reason for a pool. */
    if (count < SMALLEST_POOL || count + 2 * (members->lane_count - 1U) >= usable ||
        bank->peak_pressure <= free_of_charge)
        return (Coverage){NULL, UINT16_MAX};
    return (Coverage){pool_of_lanes(spiller, pools, lanes), (uint16_t)count};
}

static Coverage *add_class_pools(Spiller *spiller, Pools *pools)
{
    const Bank *bank = spiller->bank;
    const Target *target = bank->function->target;
    Coverage *of_class = arena_array(spiller->scratch, Coverage, target->class_count);
    for (ClassId cls = 0; cls < target->class_count; cls++)
        if (bank->survey->class_is_used[cls] && target->classes[cls].file == bank->id)
            of_class[cls] = coverage_of(spiller, pools, cls);
    return of_class;
}

static void confine_values(Spiller *spiller, const Coverage *of_class)
{
    const Liveness *liveness = spiller->liveness;
    const Bank *bank = spiller->bank;
    spiller->confinement = arena_array(spiller->scratch, const uint64_t *, liveness->value_count);
    for (uint32_t n = 0; n < bank->work->values.count; n++) {
        ValueId v = bank->work->values.items[n];
        Coverage narrowest = {NULL, UINT16_MAX};
        for (uint32_t u = liveness->first_use[v]; u <= liveness->first_use[v + 1]; u++) {
            uint32_t index = u < liveness->first_use[v + 1] ? liveness->uses[u].operand
                                                            : liveness->values[v].operand;
            const Operand *operand = index == NONE ? NULL : &bank->function->operands.items[index];
            if (operand && operand->cls != NO_CLASS &&
                operand->lane_count == liveness->values[v].lane_count &&
                of_class[operand->cls].count < narrowest.count)
                narrowest = of_class[operand->cls];
        }
        spiller->confinement[v] = narrowest.lanes;
    }
}

/* A lane or two that a class leaves out are not counted at all: values would have to take turns in
 * them exactly, and every miss costs several moves. */
static Pool take_pool_of_all(const Bank *bank, Pools *pools)
{
    Pool all = {.lanes = bank->usable};
    uint32_t kept = 0;
    for (uint32_t p = 0; p < pools->count; p++) {
        const uint64_t *lanes = pools->items[p].lanes;
        if (!pools->items[p].confined ||
            mask_count(lanes, bank->words) + 2 < mask_count(bank->usable, bank->words))
            pools->items[kept++] = pools->items[p];
        else if (mask_within(lanes, all.lanes, bank->words))
            all.lanes = lanes;
    }
    pools->count = kept;
    return all;
}

Pools spiller_pools(Spiller *spiller)
{
    Pools pools = {0};
    if (spiller->bank->survey->clobbers.count)
        add_width_pools(spiller, &pools);
    const Coverage *of_class =
        spiller->bank->peak_pressure > SMALLEST_POOL ? add_class_pools(spiller, &pools) : NULL;
    Pool all = take_pool_of_all(spiller->bank, &pools);
    if (of_class && pools.count && pools.items[pools.count - 1].confined)
        confine_values(spiller, of_class);
    vec_push(spiller->scratch, &pools, all);
    return pools;
}
