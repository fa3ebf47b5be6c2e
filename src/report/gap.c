#include "report/gap.h"

#include <math.h>

/* Sums of the same terms in another order, and a solver's own tolerance, differ by this much. */
static const double RELATIVE_TOLERANCE = 1e-6;

static bool is_relaxed(const json_t *row)
{
    return json_object_get(row, "relaxed") != NULL;
}

const json_t *gap_bounding_row(const json_t *rows, const json_t *like)
{
    const json_t *best = NULL, *row;
    size_t r;
    json_array_foreach (rows, r, row)
        if (json_object_get(row, "lower_bound") && !is_relaxed(row) &&
            result_has_same_weights(row, like) &&
            (!best || result_number(row, "lower_bound") > result_number(best, "lower_bound")))
            best = row;
    return best;
}

static json_t *explain_negative_gap(const json_t *row)
{
    const json_t *freedoms = json_object_get(row, "freedoms"), *freedom;
    if (!json_array_size(freedoms))
        return json_string("below the bound, by no known freedom outside the problem");
    json_t *note = json_string("below the bound, by a freedom outside the problem:");
    size_t f;
    json_array_foreach (freedoms, f, freedom) {
        json_t *longer = json_sprintf("%s%s %s", json_string_value(note), f ? "," : "",
                                      json_string_value(freedom));
        json_decref(note);
        note = longer;
    }
    return note;
}

void gap_annotate(json_t *rows)
{
    json_t *row;
    size_t r;
    json_array_foreach (rows, r, row) {
        const json_t *bounding = gap_bounding_row(rows, row);
        if (!bounding || !result_is_scored(row) || is_relaxed(row))
            continue;
        double bound = result_number(bounding, "lower_bound");
        double gap = result_number(row, "cost") - bound;
        gap = fabs(gap) <= RELATIVE_TOLERANCE * (1 + bound) ? 0 : gap;
        json_object_set_new(row, "gap", json_real(gap));
        if (gap < 0)
            json_object_set_new(row, "note", explain_negative_gap(row));
    }
}

double gap_of_best_allocation(const json_t *rows, const json_t *like)
{
    double least = INFINITY;
    const json_t *row;
    size_t r;
    json_array_foreach (rows, r, row)
        if (json_object_get(row, "gap") && result_has_status(row, "ok") &&
            result_has_same_weights(row, like) &&
            !json_array_size(json_object_get(row, "freedoms")))
            least = fmin(least, result_number(row, "gap"));
    return fmax(least, 0);
}

bool gap_is_closed(const json_t *row)
{
    return json_object_get(row, "gap") && result_number(row, "gap") <= 0;
}

bool gap_is_negative(const json_t *row)
{
    return result_number(row, "gap") < 0;
}
