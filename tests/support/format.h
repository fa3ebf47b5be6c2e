/* Text from functions and targets, for the tests of the formats. All of it lasts until the test
 * ends. */
#pragma once

#include "support/text.h"

const char *contents_of_file(const char *path);
const char *text_of_module(const Module *module);
const char *text_of_target(const Target *target);

/* The body of the nth code block of a Markdown file that is marked with `language`, or NULL. */
const char *code_block_of_file(const char *path, const char *language, unsigned nth);

/* `text` with each `from` replaced. Fails the test if there is none. */
const char *text_with(const char *text, const char *from, const char *to);
