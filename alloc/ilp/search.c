#include "alloc/ilp/search.h"

#include <math.h>

enum {
    MOST_NAMED_CELLS = 6000 /* lanes times points at which some value is live */
};

static const double WHOLE_SHARE = 0.7;

bool search_is_over(const Search *search)
{
    return search->ledger->infeasible || search->clock() >= search->deadline ||
           (search->best && search->ledger->bound >= search->cost - bound_tolerance(search->cost));
}

void search_raise_bound(Search *search, double bound)
{
    if (bound > search->ledger->bound)
        search->ledger->bound = bound;
}

Stage stage_of_whole(Search *search, const char *purpose, double share_of_time)
{
    double now = search->clock();
    return (Stage){
        .scope = {.survey = &search->survey,
                  .weights = search->weights,
                  .arena = &search->staged,
                  .end_step = search->survey.liveness->step_count,
                  .costly = search->survey.costly,
                  .callee_saved_share = 1},
        .purpose = purpose,
        .deadline = now + share_of_time * (search->deadline - now),
        .ceiling = search->cost,
        .proves = true,
    };
}

/* Those whose model, with every lane named, is small enough to solve. */
static FileMask files_to_name(const Survey *survey)
{
    const Liveness *liveness = survey->liveness;
    uint64_t cells[MAX_FILES] = {0};
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        const Value *value = &liveness->values[interval->value];
        cells[value->file] += (uint64_t)(interval->to - interval->from) * value->lane_count *
                              survey->target->files[value->file].lane_count;
    }
    FileMask files = 0;
    for (uint32_t f = 0; f < MAX_FILES; f++)
        files |= (FileMask)((cells[f] && cells[f] <= MOST_NAMED_CELLS) << f);
    return files;
}

/* The values that the bound leaves out may need spills that it knows nothing of. */
static bool guide_with_all_values(Search *search, FileMask named_files)
{
    Survey all = search->survey;
    if (search_is_over(search) || !survey_carry_all(&all, &search->lasting))
        return false;
    Stage stage = stage_of_whole(search, "all merges", WHOLE_SHARE);
    stage.scope.survey = &all;
    stage.scope.named_files = named_files;
    stage.proves = false;
    stage_run(search, &stage);
    return true;
}

void search_run(Search *search)
{
    search->survey = survey_build(search->function, &search->lasting);
    Stage pooled = stage_of_whole(search, "pooled", WHOLE_SHARE);
    stage_run(search, &pooled);
    if (pooled.finished && !search_is_over(search) && search->function->clobbers.count) {
        Stage thorough = stage_of_whole(search, "thorough", WHOLE_SHARE);
        thorough.scope.thorough = true;
        stage_run(search, &thorough);
    }
    if (pooled.finished)
        guide_with_all_values(search, 0);
    FileMask named_files = files_to_name(&search->survey);
    if (pooled.finished && named_files && !search_is_over(search)) {
        Stage named = stage_of_whole(search, "named", WHOLE_SHARE);
        named.scope.named_files = named_files;
        stage_run(search, &named);
        guide_with_all_values(search, named_files);
    }
    if (!pooled.finished)
        windows_bound(search, pooled.too_large ? 0.4 : 0.3);
    survey_carry_all(&search->survey, &search->lasting);
    if (search->best)
        windows_improve(search);
}
