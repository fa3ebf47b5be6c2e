/* The state of the .ra reader. A function is read in one pass; names that may be declared further
 * down are remembered by their place, and resolved at its closing brace.
 */
#pragma once

#include "ir/symbols.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "support/hash_table.h"

/* A place in the function's text. 0 is its first word, and so stands for none. */
typedef uint32_t Mark;

typedef struct {
    Mark start;
    Mark subregister;
    Mark tag;      /* the subregister that it supplies in a renaming, or its block in a PHI */
    RegId reg;     /* if `has_register` */
    uint32_t slot; /* if `has_slot` */
    bool has_slot : 1, has_register : 1, has_no_class : 1, has_lanes : 1;
} OperandText;

typedef struct {
    Mark start;
    uint32_t number; /* that its name spells, or NONE */
} VirtualText;

typedef struct {
    Mark start;
    bool erased;
    uint8_t form; /* that it takes */
} InstructionText;

typedef struct {
    Mark start;
    bool has_no_edit_at_end, unreachable;
    bool after_branch; /* one of its instructions names a block */
    uint16_t source;   /* of its instructions from here on */
} BlockText;

typedef struct {
    Mark start;
    Mark edge; /* the label of the edge's destination */
    uint32_t block;
    Mark defined;            /* of a rematerialization: its virtual register */
    uint32_t register_count; /* of a rematerialization: how many it lists */
    uint32_t line;
} EditText;

typedef struct {
    Mark label;
    uint32_t block;
} BranchText;

/* All of it lives in the lexer's scratch arena. Each `...Text` array parallels one of `function`.
 */
typedef struct {
    const char *start;
    Function function;
    Target *extended; /* the function's own copy of the target, once it has lane lists */
    Symbols virtual_names, block_labels;
    HashTable clobber_names;
    VEC(VirtualText) virtuals;
    VEC(Mark) edge_marks;
    VEC(OperandText) operands;
    VEC(InstructionText) instructions;
    VEC(BlockText) blocks;
    VEC(BranchText) branches;
    bool allocated, has_slot_count;
    Allocation allocation;
    VEC(EditText) edits;
    Mark edge;             /* that the block's edits go on from here */
    uint32_t change_count; /* in its sets of lanes */
} FunctionDraft;

typedef struct {
    Lexer lexer;
    const ModuleSource *source;
    Arena *arena; /* for the results */
    Arena scratch, word_arena;
    const Target *target;
    HashTable word_numbers;
    VEC(Word) words; /* the known ones, then the opcodes met so far */
    FunctionDraft draft;
} Reader;

static inline Mark reader_mark(const Reader *reader)
{
    return (Mark)(reader->lexer.at - reader->draft.start);
}

/* Moves the cursor back, to read a name that can now be resolved. */
static inline Lexer *reader_return_to(Reader *reader, Mark mark)
{
    reader->lexer.at = reader->draft.start + mark;
    return &reader->lexer;
}

#define refuse_at(reader, mark, ...)                                                               \
    lexer_refuse(&(reader)->lexer, (reader)->draft.start + (mark), __VA_ARGS__)

static inline void reader_limit(Reader *reader, uint32_t count, uint32_t most, const char *what)
{
    if (count >= most)
        refuse_at(reader, reader_mark(reader), "a function may have at most %u %s", most, what);
}

/* read_function.c: from the word `function` to the closing brace. */
ModuleEntry read_function(Reader *reader);

/* read_block.c */
void begin_block(Reader *reader, Mark start);
void read_label(Reader *reader, Mark start, Token label);
/* For a line that starts with `key:`. False if that is no property of blocks. */
bool read_block_property(Reader *reader, Mark start, Token key);
/* The block that statements go into, which starts without a label if need be. */
uint32_t current_block(Reader *reader);
/* Takes the label of a block that may come later. */
Mark read_block_reference(Reader *reader);
uint32_t resolve_block_reference(Reader *reader, Mark label);
/* By block: the edge from `block` to it. Other entries of `edge_to` are left alone. */
void index_successors(const Function *function, uint32_t block, uint32_t *edge_to);
uint32_t resolve_edge(Reader *reader, uint32_t block, Mark label, const uint32_t *edge_to);
void resolve_blocks(Reader *reader);

/* read_lanes.c */
RegId read_physical(Reader *reader);
/* The same, or `none`, or a lane list. */
RegId read_assigned(Reader *reader);
FileMask read_files(Reader *reader);
/* What follows the word `no-edit`. */
FileMask read_no_edit(Reader *reader);
void read_lane_set_changes(Reader *reader, LaneSet *set);
void read_clobber_definition(Reader *reader);
uint16_t read_clobber_reference(Reader *reader);

/* read_instruction.c */
void reader_learn_words(Reader *reader);
/* NULL if it has no meaning of its own and was not met as an opcode. */
const Word *reader_find_word(const Reader *reader, Token token);
const char *read_opcode_label(Reader *reader);
void read_instruction(Reader *reader, bool erased);
void read_live_ins(Reader *reader, Mark start);

#define NOT_A_FREE_DEFINITION                                                                      \
    "operand %u is no definition, or is tied already; registers count from 0"

/* read_form.c: what follows the bar. */
void read_form(Reader *reader, Mark start);

/* read_note.c: what follows the '!'. */
void read_note(Reader *reader);

/* read_virtual.c */
Token read_virtual_name(Lexer *lexer);
uint32_t read_virtual(Reader *reader);
void require_classes(Reader *reader);
void number_virtuals(Reader *reader);

/* read_operand.c */
ClassId read_class(Reader *reader);
void read_virtual_class(Reader *reader, uint32_t virtual);
void read_register_operand(Reader *reader, Mark start, uint8_t flags);
void resolve_operands(Reader *reader);

/* read_edit.c */
void require_allocated(Reader *reader, Mark mark);
uint32_t read_slot(Reader *reader);
void read_edit(Reader *reader);
Allocation *resolve_allocation(Reader *reader);

/* A copy of the array in the results' arena, with no room to spare. */
#define reader_keep(reader, vec)                                                                   \
    ((vec)->capacity = 0, vec_reserve((reader)->arena, vec, (vec)->count))

static inline const char *reader_keep_name(Reader *reader, Token name)
{
    return arena_string(reader->arena, name.text, name.length);
}
