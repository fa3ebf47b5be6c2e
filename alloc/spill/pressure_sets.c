/* Two kinds of value run short before the whole file does: those too wide for some of the lanes
 * that calls keep, and those that their operands confine to a part of the file. */
#include "alloc/spill/spiller.h"

const Parameter SMALLEST_SET = INTEGER_PARAMETER(
    "smallest-set", 12, 1, MAX_FILE_LANES,
    "from a class of fewer lanes, values are moved out and back instead of spilled");

enum {
    WIDTH_WORDS = (KEEPS_ALL + 1) / 64
};

static bool width_matters(FileView *view, uint32_t narrow, uint32_t wide)
{
    for (uint32_t c = 0; c < view->function->clobbers.count; c++)
        if (memcmp(view_survivor_mask(view, c, narrow, 1), view_survivor_mask(view, c, wide, 1),
                   view->words * sizeof(uint64_t)) != 0)
            return true;
    return false;
}

static void add_width_sets(Spiller *spiller, PressureSets *sets)
{
    FileView *view = spiller->view;
    uint64_t widths[WIDTH_WORDS] = {0};
    for (uint32_t n = 0; n < view->work->values.count; n++)
        bits_add(widths, spiller->liveness->values[view->work->values.items[n]].width);
    uint32_t narrower = NONE;
    FOR_EACH_LANE (width, widths, WIDTH_WORDS) {
        if (narrower != NONE && width_matters(view, narrower, width))
            vec_push(spiller->scratch, sets, {.least_width = width, .lanes = view->usable});
        narrower = width;
    }
}

typedef struct {
    const uint64_t *lanes; /* NULL unless they can run short */
    uint16_t count;
} Coverage;

static const uint64_t *set_of_lanes(Spiller *spiller, PressureSets *sets, const uint64_t *lanes)
{
    size_t size = spiller->view->words * sizeof *lanes;
    for (uint32_t p = 0; p < sets->count; p++)
        if (sets->items[p].confined && !memcmp(sets->items[p].lanes, lanes, size))
            return sets->items[p].lanes;
    vec_push(spiller->scratch, sets,
             {.confined = true, .lanes = memcpy(arena_alloc(spiller->scratch, size), lanes, size)});
    return sets->items[sets->count - 1].lanes;
}

static Coverage coverage_of(Spiller *spiller, PressureSets *sets, ClassId cls)
{
    FileView *view = spiller->view;
    const RegisterClass *members = &view->function->target->classes[cls];
    uint64_t lanes[MASK_WORDS] = {0};
    for (uint32_t shape = 0; shape < members->shape_count; shape++)
        for (uint32_t lane = 0; lane < members->lane_count; lane++)
            for (uint32_t w = 0; w < view->words; w++)
                lanes[w] |= bits_window(view_shape_mask(view, cls, shape), view->words,
                                        64 * (int32_t)w - members->shapes[shape].offsets[lane]);
    uint32_t count = mask_count(lanes, view->words);
    uint32_t usable = mask_count(view->usable, view->words);
    uint32_t free_of_charge = count;
    for (uint32_t w = 0; w < view->words; w++)
        free_of_charge -= bits_count(lanes[w] & view->unsaved[w]);
    /* Tuples always leave a few odd lanes over, which is no reason for a set. */
    if (count < parameter_integer(spiller->view->configuration, &SMALLEST_SET) ||
        count + 2 * (members->lane_count - 1U) >= usable || view->peak_pressure <= free_of_charge)
        return (Coverage){NULL, UINT16_MAX};
    return (Coverage){set_of_lanes(spiller, sets, lanes), (uint16_t)count};
}

static Coverage *add_class_sets(Spiller *spiller, PressureSets *sets)
{
    const FileView *view = spiller->view;
    const Target *target = view->function->target;
    Coverage *of_class = arena_array(spiller->scratch, Coverage, target->class_count);
    for (ClassId cls = 0; cls < target->class_count; cls++)
        if (view->survey->class_is_used[cls] && target->classes[cls].file == view->id)
            of_class[cls] = coverage_of(spiller, sets, cls);
    return of_class;
}

static void confine_values(Spiller *spiller, const Coverage *of_class)
{
    const Liveness *liveness = spiller->liveness;
    const FileView *view = spiller->view;
    spiller->confinement = arena_array(spiller->scratch, const uint64_t *, liveness->value_count);
    for (uint32_t n = 0; n < view->work->values.count; n++) {
        ValueId v = view->work->values.items[n];
        Coverage narrowest = {NULL, UINT16_MAX};
        for (uint32_t u = liveness->first_use[v]; u <= liveness->first_use[v + 1]; u++) {
            uint32_t index = u < liveness->first_use[v + 1] ? liveness->uses[u].operand
                                                            : liveness->values[v].operand;
            const Operand *operand = index == NONE ? NULL : &view->function->operands.items[index];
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
static PressureSet take_set_of_all(const FileView *view, PressureSets *sets)
{
    PressureSet all = {.lanes = view->usable};
    uint32_t kept = 0;
    for (uint32_t p = 0; p < sets->count; p++) {
        const uint64_t *lanes = sets->items[p].lanes;
        if (!sets->items[p].confined ||
            mask_count(lanes, view->words) + 2 < mask_count(view->usable, view->words))
            sets->items[kept++] = sets->items[p];
        else if (mask_within(lanes, all.lanes, view->words))
            all.lanes = lanes;
    }
    sets->count = kept;
    return all;
}

PressureSets spiller_pressure_sets(Spiller *spiller)
{
    PressureSets sets = {0};
    if (spiller->view->survey->clobbers.count)
        add_width_sets(spiller, &sets);
    const Coverage *of_class =
        spiller->view->peak_pressure >
                parameter_integer(spiller->view->configuration, &SMALLEST_SET)
            ? add_class_sets(spiller, &sets)
            : NULL;
    PressureSet all = take_set_of_all(spiller->view, &sets);
    if (of_class && sets.count && sets.items[sets.count - 1].confined)
        confine_values(spiller, of_class);
    vec_push(spiller->scratch, &sets, all);
    return sets;
}
