/* Hashes of contents, by which a run that resumes knows which of its work still holds. */
#pragma once

#include "cli/words.h"
#include "support/contents.h"

uint64_t digest_contents(uint64_t hash, Contents contents);

/* Of each file's path and contents, or of its absence. */
uint64_t digest_files(uint64_t hash, Strings paths);
