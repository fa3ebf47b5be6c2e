/* What stands outside functions: the header and the targets. */
#include "ir/reader.h"
#include "target/load.h"

static void read_version(Lexer *lexer)
{
    const char *start = lexer->at;
    uint32_t version = lexer_number(lexer, "the format's version", UINT32_MAX);
    if (version != TEXT_FORMAT_VERSION)
        lexer_refuse(lexer, start, "this ralab reads version %d of the .ra format, not version %u",
                     TEXT_FORMAT_VERSION, version);
}

static void read_header(Lexer *lexer)
{
    if (lexer->at == lexer->end)
        lexer_refuse(lexer, lexer->start, "this file is empty; a .ra file starts with 'ralab %d'",
                     TEXT_FORMAT_VERSION);
    if (!lexer_take_keyword(lexer, "ralab"))
        lexer_expected(lexer, "'ralab 1', the first line of a .ra file");
    read_version(lexer);
    lexer_end_line(lexer);
}

static const CachedTarget *move_to_front(TargetCache *cache, uint32_t from, CachedTarget entry)
{
    memmove(cache->entries + 1, cache->entries, from * sizeof entry);
    cache->entries[0] = entry;
    return cache->entries;
}

/* Embedded JSON is known by how the text starts, since its end is not known before it is parsed. */
static const CachedTarget *find_cached(TargetCache *cache, const char *text, size_t length,
                                       bool embedded)
{
    for (uint32_t t = 0; t < cache->count; t++) {
        const CachedTarget *cached = &cache->entries[t];
        if (cached->embedded == embedded &&
            (embedded ? cached->length <= length : cached->length == length) &&
            memcmp(cached->spelling, text, cached->length) == 0)
            return move_to_front(cache, t, *cached);
    }
    return NULL;
}

static const CachedTarget *add_cached(Reader *reader, CachedTarget loaded)
{
    TargetCache *cache = reader->source->targets;
    if (!loaded.target)
        longjmp(reader->lexer.refused, 1);
    loaded.spelling = arena_string(cache->arena, loaded.spelling, loaded.length);
    cache->load_count++;
    cache->count += cache->count < TARGET_CACHE_SIZE;
    return move_to_front(cache, cache->count - 1, loaded);
}

/* Lines are counted as they go by, so only this one is scanned. */
static SourcePlace place_on_this_line(const Lexer *lexer, const char *at)
{
    const char *newline = memrchr(lexer->start, '\n', (size_t)(at - lexer->start));
    const char *line = newline ? newline + 1 : lexer->start;
    return (SourcePlace){lexer->place.file, lexer->line, (uint32_t)(at - line) + 1};
}

static const Target *read_embedded_target(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    TargetCache *cache = reader->source->targets;
    size_t left = (size_t)(lexer->end - lexer->at);
    const CachedTarget *cached = find_cached(cache, lexer->at, left, true);
    if (!cached) {
        CachedTarget loaded = {.spelling = lexer->at, .embedded = true};
        loaded.target = target_read_at(lexer->at, left, place_on_this_line(lexer, lexer->at),
                                       &loaded.length, cache->arena, lexer->diagnostic);
        cached = add_cached(reader, loaded);
    }
    for (const char *end = lexer->at + cached->length; lexer->at < end; lexer->at++)
        lexer->line += *lexer->at == '\n';
    lexer_skip_blanks(lexer);
    return cached->target;
}

static const char *anchor_path(const char *path, Token word, Arena *arena)
{
    const char *name = arena_string(arena, word.text, word.length);
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!slash || name[0] == '/' || target_builtin_text(name))
        return name;
    return arena_printf(arena, "%.*s/%s", (int)(slash - path), path, name);
}

static const Target *read_named_target(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    TargetCache *cache = reader->source->targets;
    SourcePlace place = place_on_this_line(lexer, lexer->at);
    Token word = lexer_word(lexer, "a target's name, a quoted path or '{'");
    if (lexer_peek(lexer) == '/')
        lexer_refuse(lexer, lexer->at, "put the path of a target in double quotes");
    const char *name = anchor_path(reader->source->path, word, &reader->scratch);
    const CachedTarget *cached = find_cached(cache, name, strlen(name), false);
    if (!cached)
        cached = add_cached(
            reader, (CachedTarget){name, strlen(name), false,
                                   target_load_at(name, place, cache->arena, lexer->diagnostic)});
    return cached->target;
}

const char *module_line_target_file(const char *line, size_t length, const char *path, Arena *arena)
{
    Diagnostic ignored;
    Lexer lexer;
    lexer.start = lexer.at = line;
    lexer.end = line + length;
    lexer_skip_blanks(&lexer);
    if (!lexer_take_keyword(&lexer, "target"))
        return NULL;
    lexer = (Lexer){lexer.at, lexer.end, .start = line, .scratch = arena, .diagnostic = &ignored};
    if (setjmp(lexer.refused))
        return NULL;
    const char *name = anchor_path(path, lexer_word(&lexer, "a target"), arena);
    return target_builtin_text(name) ? NULL : name;
}

static void read_target(Reader *reader)
{
    reader->target = lexer_peek(&reader->lexer) == '{' ? read_embedded_target(reader)
                                                       : read_named_target(reader);
}

static void point_lexer(Reader *reader, size_t offset, size_t end, uint32_t line)
{
    Lexer *lexer = &reader->lexer;
    const char *text = reader->source->text;
    lexer->start = lexer->at = text + offset + byte_order_mark_length(text + offset, end - offset);
    lexer->end = text + end;
    lexer->line = line;
    lexer->place = (SourcePlace){reader->source->path, line, 1};
    lexer_skip_empty_lines(lexer);
}

static void read_statement(Reader *reader, Module *module)
{
    Lexer *lexer = &reader->lexer;
    const char *start = lexer->at;
    if (lexer_take_keyword(lexer, "ralab")) {
        read_version(lexer);
        reader->target = reader->source->default_target;
    } else if (lexer_take_keyword(lexer, "target")) {
        read_target(reader);
    } else if (lexer_take_keyword(lexer, "function")) {
        if (!reader->target)
            lexer_refuse(lexer, start,
                         "no target is named; add a line such as 'target %s', or pass --target",
                         target_builtin_name(0));
        lexer->at = start;
        vec_push(reader->arena, module, read_function(reader));
    } else {
        lexer_expected(lexer, "'function' or 'target'");
    }
    lexer_end_line(lexer);
}

static void read_span(Reader *reader, const ModuleSpan *span, Module *module)
{
    Lexer *lexer = &reader->lexer;
    reader_learn_words(reader);
    reader->target = reader->source->default_target;
    if (span->offset) {
        point_lexer(reader, 0, reader->source->length, 1);
        read_header(lexer);
    }
    if (span->target_line) {
        point_lexer(reader, span->target_offset, span->offset, span->target_line);
        lexer_expect(lexer, "target");
        read_target(reader);
    }
    point_lexer(reader, span->offset, span->offset + span->length, span->line);
    if (!span->offset)
        read_header(lexer);
    while (lexer->at < lexer->end)
        read_statement(reader, module);
}

static bool read_guarded(Reader *reader, const ModuleSpan *span, Module *module)
{
    jmp_buf exhausted;
    reader->arena->on_exhausted = reader->source->targets->arena->on_exhausted = &exhausted;
    reader->scratch.on_exhausted = reader->word_arena.on_exhausted = &exhausted;
    if (setjmp(exhausted))
        return diagnose(reader->lexer.diagnostic,
                        (SourcePlace){reader->source->path, reader->lexer.line, 0},
                        "out of memory; split the file, or allow more memory");
    if (setjmp(reader->lexer.refused))
        return false;
    read_span(reader, span, module);
    return true;
}

bool module_read_span(const ModuleSource *source, const ModuleSpan *span, Arena *arena,
                      Module *module, Diagnostic *diagnostic)
{
    Reader reader = {.lexer = {.scratch = &reader.scratch, .diagnostic = diagnostic},
                     .source = source,
                     .arena = arena};
    jmp_buf *on_exhausted = arena->on_exhausted;
    jmp_buf *on_cache_exhausted = source->targets->arena->on_exhausted;
    *module = (Module){0};
    bool read = read_guarded(&reader, span, module);
    arena->on_exhausted = on_exhausted;
    source->targets->arena->on_exhausted = on_cache_exhausted;
    arena_free(&reader.scratch);
    arena_free(&reader.word_arena);
    return read;
}

bool module_read(const char *text, size_t length, const char *path, const Target *default_target,
                 Arena *arena, Module *module, Diagnostic *diagnostic)
{
    TargetCache targets = {.arena = arena};
    ModuleSource source = {length ? text : "", length, path, default_target, &targets};
    ModuleSpan whole = {.length = length, .line = 1};
    return module_read_span(&source, &whole, arena, module, diagnostic);
}
