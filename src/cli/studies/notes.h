/* The report of a study: its tables, its listings, and the findings that it stands or falls by. */
#pragma once

#include "cli/studies/lab.h"

/* Starts a table. `headings` are separated by '|'. */
void note_table(Lab *lab, const char *title, const char *headings);

/* Add cells to the last table, row by row. A count of NONE was not measured. */
void note_text(Lab *lab, const char *text);
void note_count(Lab *lab, uint32_t count);
void note_amount(Lab *lab, double amount);
/* The copies of linear-scan, greedy and ilp. */
void note_ours(Lab *lab, Ours ours);

#define OUR_HEADINGS "linear-scan|greedy|ilp"

void note_listing(Lab *lab, const char *title, const char *text);
/* The function with its allocation, if it has one. */
void note_code(Lab *lab, const char *title, Module phases);
void note_explanation(Lab *lab, const char *title, Measure measure);

void note_finding(Lab *lab, bool holds, const char *claim);
/* A finding that is left open without llc. */
void note_llc_finding(Lab *lab, bool holds, const char *claim);

/* Whether no finding failed. */
bool notes_reproduce(const json_t *report);

void notes_print(FILE *out, const json_t *report, Arena *arena);
