/* One row of a report: what one allocator made of one function. */
#pragma once

#include "alloc/allocator.h"
#include "constraints/assessment.h"

#include <jansson.h>

enum {
    REPORT_SCHEMA = 1,
    /* Fifteen digits print 0.2 as 0.2, and survive any number of readings and writings. */
    REPORT_JSON_FLAGS = JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY
};

/* One phase as a row of the report, with everything but "file". The caller owns the row, and may
 * add to it. */
json_t *result_of_assessment(const Function *function, const char *allocator,
                             const Outcome *outcome, const Assessment *assessment, Arena *scratch);

/* The same for an outcome that is not assessed yet. Without `check` it is only scored. */
json_t *result_of_phase(const Function *function, const char *allocator, const Outcome *outcome,
                        const Weights *weights, bool check, Arena *scratch);

/* Adds a later phase of the same function to `total`. */
void result_add_phase(json_t *total, const json_t *phase);

/* A row for a phase that could not be scored or checked, with null for its figures. `status` is
 * "unchecked" where an allocation exists but could not be followed, else "gave-up". */
json_t *result_without_score(const Function *function, const char *allocator, const char *status,
                             const char *message, double seconds);

/* A "gave-up" row for the function that `like` is a row of. */
json_t *result_given_up(const json_t *like, const char *allocator, const char *message);

typedef struct {
    const char *member; /* NULL if nothing is wrong */
    const char *wanted; /* "a number of at least 0" */
} ResultFlaw;

/* For a row from outside: the first member that no run could have written. */
ResultFlaw result_flaw(const json_t *row);

/* A number of at least 0, and small enough to be summed. */
bool json_is_amount(const json_t *value);

bool result_has_status(const json_t *row, const char *status);

/* Whether the row is "invalid", "infeasible" or "gave-up". The other statuses are "ok", and
 * "unchecked" for an allocation that the checker did not see. */
bool result_failed(const json_t *row);

/* Whether the row has figures, and they count. */
bool result_is_scored(const json_t *row);

/* Whether its figures were counted in a run, by `measure`. */
static inline bool result_is_executed(const json_t *row)
{
    return json_object_get(row, "executed") != NULL;
}

/* Whether it is one point of a sweep, and so has a "series" and a "point". */
bool result_is_swept(const json_t *row);

/* How often its cost is paid: the function's calls where they were counted, and else once. */
double result_calls(const json_t *row);

/* Whether two rows of a report are priced alike, as those of a sweep of weights may not be. */
bool result_has_same_weights(const json_t *row, const json_t *other);

/* With what every allocation pays. */
double result_total_cost(const json_t *row);

/* Why the row is not "ok", in one line. */
const char *result_trouble(const json_t *row, Arena *arena);

/* A member of a row: 0 or "" if it is absent or null. */
double result_number(const json_t *row, const char *key);
const char *result_text(const json_t *row, const char *key);

/* As json_string, but text that is not UTF-8, as a file's name may be, has its bytes escaped. */
json_t *json_text(const char *text);

/* In words: "block 3 (loop), instruction 12 (ADD)". */
const char *place_describe(const Function *function, Place place, Arena *arena);

/* As json_dumpf by default with REPORT_JSON_FLAGS, but in few writes, and safe on a terminal and
 * within a web page. False if memory ran out; a failed write leaves its mark on the stream. */
bool json_print(FILE *out, const json_t *value, size_t flags);
