#include "alloc/ilp/search.h"

#include <math.h>

enum {
    SHAKES = 12,
    MOST_ROWS = 200000,     /* which take some hundreds of megabytes */
    MOST_NAMED_CELLS = 6000 /* lanes times points at which some value is live */
};

/* Of the time that is left when the stage starts. */
static const double WHOLE_SHARE = 0.7, LARGE_SHARE = 0.6, COARSE_SHARE = 0.5, REFINING_SHARE = 0.5,
                    WINDOW_BOUND_SHARE = 0.2;

/* The simplex takes time by the square of the rows. In one second it surely solves so many, and may
 * solve so many. */
static const double EASY_ROWS = 7000, HOPEFUL_ROWS = 20000;

static const uint32_t COARSE_STEPS[] = {1, 8, 0};

static uint32_t rows_in_time(const Search *search, double rows_in_a_second)
{
    return (uint32_t)fmin(rows_in_a_second * sqrt(fmax(search->deadline - search->clock(), 0)),
                          MOST_ROWS);
}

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
        .most_rows = rows_in_time(search, HOPEFUL_ROWS),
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

static void switch_survey(Search *search, SurveyPurpose purpose)
{
    arena_reset(&search->lasting);
    search->survey = survey_build(search->function, purpose, &search->lasting);
}

/* Counts ever more steps. False if it does not get to all of them. */
static bool bound_coarsely(Search *search)
{
    switch_survey(search, SURVEY_FOR_COARSE_BOUND);
    Stage start = stage_of_whole(search, "coarse", COARSE_SHARE);
    start.scope.coarse = start.only_bounds = start.only_relaxes = true;
    bool relaxed = true;
    for (size_t n = 0;
         n < sizeof COARSE_STEPS / sizeof *COARSE_STEPS && relaxed && !search_is_over(search);
         n++) {
        Stage coarse = start;
        coarse.scope.most_strained = COARSE_STEPS[n];
        coarse.scope.free_remats = n == 0;
        stage_run(search, &coarse);
        relaxed = coarse.relaxed;
    }
    switch_survey(search, SURVEY_FOR_BOUND);
    return relaxed;
}

/* False if the model was too large, or time ran out. */
static bool solve_pooled(Search *search)
{
    Stage pooled = stage_of_whole(search, "pooled", WHOLE_SHARE);
    pooled.most_rows = rows_in_time(search, EASY_ROWS);
    pooled.shakes = search->function->clobbers.count ? 0 : SHAKES;
    stage_run(search, &pooled);
    if (!pooled.too_large)
        return pooled.finished;
    if (!bound_coarsely(search) || search_is_over(search))
        return false;
    pooled = stage_of_whole(search, "pooled", LARGE_SHARE);
    stage_run(search, &pooled);
    return pooled.finished;
}

static void solve_whole(Search *search, const char *purpose, bool thorough, FileMask named_files)
{
    if (search_is_over(search))
        return;
    Stage stage = stage_of_whole(search, purpose, REFINING_SHARE);
    stage.shakes = named_files ? 0 : SHAKES;
    stage.scope.thorough = thorough;
    stage.scope.named_files = named_files;
    stage.proves = !search->survey.keeps_values_whole;
    stage_run(search, &stage);
}

void search_run(Search *search)
{
    switch_survey(search, SURVEY_FOR_BOUND);
    bool finished = solve_pooled(search);
    bool has_calls = search->function->clobbers.count;
    if (finished && has_calls)
        solve_whole(search, "thorough", true, 0);
    FileMask named_files = finished ? files_to_name(&search->survey) : 0;
    if (named_files)
        solve_whole(search, "named", false, named_files);
    if (!finished)
        windows_bound(search, WINDOW_BOUND_SHARE);
    if (search_is_over(search))
        return;
    switch_survey(search, SURVEY_FOR_GUIDE);
    if (finished || !search->best)
        solve_whole(search, "whole values", has_calls, 0);
    if (search->best)
        windows_improve(search);
}
