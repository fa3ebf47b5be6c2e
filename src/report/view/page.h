/* One HTML page that needs no other file: its style, its script, and the functions as JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

void page_begin(FILE *out);

/* Takes over `sides`, an array from side_describe. `phase` may be NULL. False without memory. */
bool page_add_function(FILE *out, const char *name, const char *phase, json_t *sides);

void page_end(FILE *out);
