/* Physical registers, register files, and sets of lanes. */
#include "ir/reader.h"

RegId read_physical(Reader *reader)
{
    Mark start = reader_mark(reader);
    if (!lexer_take(&reader->lexer, '$'))
        lexer_expected(&reader->lexer, "a physical register, which starts with $");
    Token name = lexer_name(&reader->lexer, "a register's name");
    const Target *target = reader->target;
    RegId reg = target_find_register(target, name.text, name.length);
    if (reg == NO_REG)
        refuse_at(reader, start,
                  "target %s has no register $%.*s (its first and last are $%s, $%s)", target->name,
                  TOKEN_TEXT(name), target_lane_name(target, 0),
                  target_lane_name(target, target->lane_count - 1));
    return reg;
}

static RegId read_lane_list(Reader *reader, Mark start)
{
    FunctionDraft *draft = &reader->draft;
    LaneId lanes[MAX_REGISTER_LANES];
    uint32_t count = 0;
    uint32_t width = 0;
    do {
        Mark mark = reader_mark(reader);
        lexer_take(&reader->lexer, '$');
        Token name = lexer_name(&reader->lexer, "a register's name");
        RegId id = target_find_register(reader->target, name.text, name.length);
        if (id == NO_REG)
            refuse_at(reader, mark, "target %s has no register %.*s", reader->target->name,
                      TOKEN_TEXT(name));
        const Register *part = &reader->target->registers[id];
        if (count + part->lane_count > MAX_REGISTER_LANES || (width && part->width != width))
            refuse_at(reader, mark, "a lane list has at most %d lanes, all of one width",
                      MAX_REGISTER_LANES);
        memcpy(lanes + count, part->lanes, part->lane_count * sizeof *lanes);
        count += part->lane_count;
        width = part->width;
    } while (lexer_take(&reader->lexer, ','));
    lexer_expect(&reader->lexer, "]");
    if (!draft->extended)
        draft->function.target = draft->extended =
            target_extensible_copy(reader->target, reader->arena);
    RegId reg = target_add_lane_list(draft->extended, lanes, count, width, reader->arena);
    if (reg == NO_REG)
        refuse_at(reader, start,
                  "a lane list has distinct lanes of one file, and a function at most %d lists",
                  MAX_LANE_LISTS);
    return reg;
}

RegId read_assigned(Reader *reader)
{
    Mark start = reader_mark(reader);
    if (lexer_take_text(&reader->lexer, "$["))
        return read_lane_list(reader, start);
    return lexer_take_keyword(&reader->lexer, "none") ? NO_REG : read_physical(reader);
}

static FileId read_file(Reader *reader)
{
    Mark start = reader_mark(reader);
    Token name = lexer_name(&reader->lexer, "'all', 'none' or a register file");
    const Target *target = reader->target;
    FileId file = target_find_file(target, name.text, name.length);
    if (file != NO_FILE)
        return file;
    const char *names = target->files[0].name;
    for (uint32_t f = 1; f < target->file_count; f++)
        names = arena_printf(&reader->scratch, "%s, %s", names, target->files[f].name);
    refuse_at(reader, start, "target %s has no register file '%.*s' (it has %s)", target->name,
              TOKEN_TEXT(name), names);
}

FileMask read_files(Reader *reader)
{
    if (lexer_take_keyword(&reader->lexer, "all"))
        return ALL_FILES;
    if (lexer_take_keyword(&reader->lexer, "none"))
        return 0;
    FileMask files = 0;
    do
        files |= (FileMask)(1U << read_file(reader));
    while (lexer_take(&reader->lexer, ','));
    return files;
}

FileMask read_no_edit(Reader *reader)
{
    if (!lexer_take(&reader->lexer, '('))
        return ALL_FILES;
    FileMask files = read_files(reader);
    lexer_expect(&reader->lexer, ")");
    return files;
}

/* A register, or all lanes from one register to another. Unlike the ranges of target descriptions,
 * these do not depend on the order in which a target declares its registers. */
static LaneSet read_lanes(Reader *reader)
{
    Mark start = reader_mark(reader);
    const Register *first = &reader->target->registers[read_physical(reader)];
    LaneSet lanes = {0};
    if (!lexer_take_text(&reader->lexer, "..")) {
        for (uint32_t i = 0; i < first->lane_count; i++)
            lane_set_add(&lanes, first->lanes[i]);
        return lanes;
    }
    const Register *last = &reader->target->registers[read_physical(reader)];
    uint32_t last_lane = last->lanes[last->lane_count - 1];
    if (first->file != last->file || first->lanes[0] > last_lane)
        refuse_at(reader, start, "a range goes from a lower register to a higher one of its file");
    for (uint32_t lane = first->lanes[0]; lane <= last_lane; lane++)
        lane_set_add(&lanes, lane);
    return lanes;
}

/* Reads `+LANES` or `-LANES`. True if they are added. */
static bool read_change(Reader *reader, LaneSet *lanes)
{
    reader_limit(reader, reader->draft.change_count++, MAX_SET_CHANGES, "changes to its sets");
    bool adds = lexer_take(&reader->lexer, '+');
    if (!adds && !lexer_take(&reader->lexer, '-'))
        lexer_expected(&reader->lexer, "+$register to add it or -$register to remove it");
    *lanes = read_lanes(reader);
    return adds;
}

void read_lane_set_changes(Reader *reader, LaneSet *set)
{
    if (lexer_take_keyword(&reader->lexer, "none")) {
        *set = (LaneSet){0};
        if (!lexer_take(&reader->lexer, ','))
            return;
    }
    do {
        LaneSet lanes;
        bool adds = read_change(reader, &lanes);
        for (uint32_t w = 0; w < LANE_SET_WORDS; w++)
            set->words[w] = adds ? set->words[w] | lanes.words[w] : set->words[w] & ~lanes.words[w];
    } while (lexer_take(&reader->lexer, ','));
}

static uint16_t add_clobber(Reader *reader, Clobber clobber)
{
    FunctionDraft *draft = &reader->draft;
    uint32_t index = draft->function.clobbers.count;
    reader_limit(reader, index, MAX_FUNCTION_CLOBBERS, "clobbers");
    hash_table_intern(&draft->clobber_names, clobber.name, strlen(clobber.name), index,
                      &reader->scratch);
    vec_push(&reader->scratch, &draft->function.clobbers, clobber);
    return (uint16_t)index;
}

static const Clobber *require_target_clobber(Reader *reader, Mark start, Token name)
{
    const Target *target = reader->target;
    const Clobber *clobber = find_target_clobber(target, name.text, name.length);
    if (clobber)
        return clobber;
    refuse_at(reader, start,
              "there is no clobber '%.*s'; define it before the first block, as in 'clobber NAME: "
              "keeps %s, +$%s'",
              TOKEN_TEXT(name), target->clobber_count ? target->clobbers[0].name : "none",
              target_lane_name(target, 0));
}

static void read_kept_base(Reader *reader, uint8_t *keeps)
{
    Mark start = reader_mark(reader);
    size_t size = reader->target->lane_count;
    Token base = lexer_word(&reader->lexer, "'all', 'none' or a clobber of the target");
    if (token_is(base, "all"))
        memset(keeps, KEEPS_ALL, size);
    else if (token_is(base, "none"))
        memset(keeps, 0, size);
    else
        memcpy(keeps, require_target_clobber(reader, start, base)->keeps, size);
}

void read_clobber_definition(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Mark start = reader_mark(reader);
    Token name = lexer_word(lexer, "the clobber's name");
    if (hash_table_find(&reader->draft.clobber_names, name.text, name.length) != NONE)
        refuse_at(reader, start, "two clobbers are named '%.*s'", TOKEN_TEXT(name));
    lexer_expect(lexer, ":");
    lexer_expect(lexer, "keeps");
    uint8_t *keeps = arena_array(reader->arena, uint8_t, reader->target->lane_count);
    read_kept_base(reader, keeps);
    while (lexer_take(lexer, ',')) {
        LaneSet lanes;
        uint32_t width = read_change(reader, &lanes) ? KEEPS_ALL : 0;
        if (width && lexer_take(lexer, ':'))
            width = lexer_number(lexer, "a width", KEEPS_ALL - 1);
        for (uint32_t w = 0; w < LANE_SET_WORDS; w++)
            for (uint64_t left = lanes.words[w]; left; left &= left - 1)
                keeps[64 * w + (uint32_t)__builtin_ctzll(left)] = (uint8_t)width;
    }
    add_clobber(reader, (Clobber){reader_keep_name(reader, name), keeps});
}

uint16_t read_clobber_reference(Reader *reader)
{
    Mark start = reader_mark(reader);
    Token name = lexer_word(&reader->lexer, "a clobber's name");
    uint32_t index = hash_table_find(&reader->draft.clobber_names, name.text, name.length);
    if (index != NONE)
        return (uint16_t)index;
    return add_clobber(reader, *require_target_clobber(reader, start, name));
}
