/* Where a JSON value stands in its text. jansson keeps no places, so errors find them afterwards.
 */
#pragma once

#include "support/diagnostic.h"

#include <jansson.h>

/* The place of `text + offset`, where `text` itself is at `start`. Columns count characters. */
SourcePlace place_in_text(SourcePlace start, const char *text, size_t offset);

/* The offset of `value` in the valid text that `root` was parsed from, without duplicate keys. */
size_t json_offset_of(const json_t *value, json_t *root, const char *text, size_t length);
