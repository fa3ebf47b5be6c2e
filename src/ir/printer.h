/* The state of the .ra printer. It says only what the reader would not assume. */
#pragma once

#include "ir/syntax.h"
#include "ir/text.h"

/* The arrays are NULL when a line is printed alone. */
typedef struct {
    FILE *out;
    const Function *function;
    const Allocation *allocation;
    bool by_number;              /* the names of virtual registers are not all distinct */
    const uint32_t *definitions; /* see find_definitions */
    const char **clobber_names;  /* all distinct */
} Printer;

/* print_instruction.c */
/* Quoted, unless it is a plain word without a meaning of its own. */
void print_word(FILE *out, const char *word);
void print_quoted(FILE *out, const char *text);
void print_virtual(const Printer *printer, uint32_t virtual);
void print_files(const Printer *printer, FileMask files);
void print_no_edit(const Printer *printer, FileMask files);
void print_instruction(const Printer *printer, uint32_t index);
/* Its other forms, each after a line break. */
void print_forms(const Printer *printer, uint32_t index);
void print_edit(const Printer *printer, const Edit *edit);

/* print_properties.c: the lines before the first block, as differences from `named`. */
void print_properties(Printer *printer, const Target *named, Arena *scratch);
