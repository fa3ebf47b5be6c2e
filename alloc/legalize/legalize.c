#include "alloc/legalize/legalize.h"

#include "alloc/legalize/repair.h"
#include "support/sort.h"

bool home_fits(const Liveness *liveness, ValueId value, uint32_t lane)
{
    const Target *target = liveness->function->target;
    const Value *found = &liveness->values[value];
    LaneId lanes[MAX_REGISTER_LANES];
    for (uint32_t i = 0; i < found->lane_count; i++) {
        if (lane + i >= target->lane_count || target->lane_file[lane + i] != found->file ||
            lane_set_has(&liveness->function->reserved, lane + i))
            return false;
        lanes[i] = (LaneId)(lane + i);
    }
    return found->cls == NO_CLASS || class_register_on(target, found->cls, lanes) != NO_REG;
}

static void add_pieces(const FileView *view, Piece piece, Point to, Placement *placement)
{
    for (; piece.from < to; piece.from = piece.to) {
        piece.to = piece_end(view, piece.from, to);
        vec_push(view->scratch, &placement->pieces, piece);
    }
}

/* As sort entries, by home and then by start. */
static const uint64_t *sort_vacancies(const Repairs *repairs)
{
    const Vacancy *vacancies = repairs->vacancies.items;
    uint32_t count = repairs->vacancies.count;
    uint64_t *order = arena_array(repairs->homes->arena, uint64_t, count);
    for (uint32_t v = 0; v < count; v++)
        order[v] = sort_entry(vacancies[v].from, v);
    sort_entries(order, count, repairs->homes->arena);
    for (uint32_t n = 0; n < count; n++)
        order[n] = sort_entry(vacancies[(uint32_t)order[n]].home, (uint32_t)order[n]);
    sort_entries(order, count, repairs->homes->arena);
    return order;
}

static void add_homes_less_vacancies(const Repairs *repairs)
{
    const Homes *homes = repairs->homes;
    const FileView *view = homes->view;
    Placement *placement = repairs->placement;
    uint32_t count = homes->first_of_value[view->liveness->value_count];
    vec_reserve(view->scratch, &placement->pieces,
                placement->pieces.count + count + repairs->vacancies.count);
    const uint64_t *next = sort_vacancies(repairs);
    const uint64_t *end = next + repairs->vacancies.count;
    for (uint32_t h = 0; h < count; h++) {
        Piece rest = homes->all[h];
        for (; next < end && *next >> 32 == h; next++) {
            const Vacancy *vacancy = &repairs->vacancies.items[(uint32_t)*next];
            add_pieces(view, rest, vacancy->from, placement);
            rest.from = vacancy->to;
        }
        add_pieces(view, rest, rest.to, placement);
    }
}

static bool repair_defects(const Homes *homes, Placement *placement, Outcome *outcome)
{
    uint32_t step_count = homes->view->liveness->step_count;
    bool *is_defective = arena_zeros(homes->arena, bool, step_count);
    homes_find_defects(homes, placement->registers, is_defective);
    Repairs repairs = repairs_start(homes, placement);
    for (uint32_t step = 0; step < step_count; step++)
        if (is_defective[step] && repairs.marks[step] == STEP_IN_NO_RUN &&
            !repair_run(&repairs, step, outcome))
            return false;
    add_homes_less_vacancies(&repairs);
    return true;
}

bool legalize(FileView *view, const Piece *homes, uint32_t count, Placement *placement,
              Outcome *outcome)
{
    Homes indexed;
    const char *clash = homes_index(&indexed, view, homes, count, arena_borrow(view->scratch));
    if (clash) {
        outcome->status = OUTCOME_GAVE_UP;
        outcome->message = clash;
    }
    bool is_legal = !clash && repair_defects(&indexed, placement, outcome);
    arena_give_back(view->scratch);
    return is_legal;
}

bool legalize_function(Problem *problem, const Piece *homes, uint32_t count, Placement *placement,
                       Outcome *outcome)
{
    const Liveness *liveness = problem_liveness(problem);
    const Function *function = problem->function;
    OperandSurvey survey = survey_build(liveness, problem->scratch);
    *placement =
        (Placement){.registers = arena_nones(problem->arena, RegId, function->operands.count)};
    for (FileId file = 0; file < function->target->file_count; file++) {
        if (!(liveness->files >> file & 1))
            continue;
        FileView view;
        view_init(&view, problem, &survey, file);
        view.save_price = price_callee_saved(view.price, 1, 1);
        placement->gaps[file] = view.gaps;
        if (!legalize(&view, homes, count, placement, outcome))
            return false;
    }
    return true;
}
