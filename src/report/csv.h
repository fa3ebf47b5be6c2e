/* A report's rows as CSV (RFC 4180). */
#pragma once

#include "report/result.h"

#include <stdio.h>

void csv_print_header(FILE *out);
void csv_print_row(FILE *out, const json_t *row);
