/* The members with which every report starts: its schema, versions, options and weights. */
#pragma once

#include "cli/setup.h"
#include "report/result.h"

/* Takes `allocators`, an array of names. `llvm_version` may be NULL. */
json_t *report_header(const Setup *setup, json_t *allocators, const char *baseline,
                      const char *llvm_version);

json_t *json_texts(Strings texts);
