#include "cli/compare/journal.h"

#include "support/escape.h"
#include "support/hash.h"
#include "support/hash_table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEY_DIGITS = 16,
    PREFIX_LENGTH = 2 * (KEY_DIGITS + 1), /* of a source and its digest */
    LARGEST_INDEX = 1 << 30
};

static const char SIGNATURE[] = "ralab journal ", VERSION[] = "2";
static const char DONE[] = "done";

static uint64_t key_of(const InputFile *source)
{
    return hash_text(HASH_START, source->name);
}

static const char *name_of(const Journal *journal)
{
    return journal->path ? journal->path : "a temporary file";
}

static void note_record(Journal *journal, InputFile *source, const char *record, Arena *arena)
{
    unsigned long index = strtoul(record, NULL, 10);
    if (index >= LARGEST_INDEX)
        return;
    while (source->records.count <= index)
        vec_push(arena, &source->records, 0);
    source->records.items[index] = journal->length;
    journal->records++;
}

static ssize_t read_whole_line(Journal *journal)
{
    ssize_t length = getline(&journal->line, &journal->line_capacity, journal->file);
    bool whole =
        length > 0 && journal->line[length - 1] == '\n' && strlen(journal->line) == (size_t)length;
    return whole ? length : 0;
}

void journal_set_digest(Journal *journal, InputFile *source, uint64_t digest)
{
    if (digest == source->digest)
        return;
    for (uint32_t index = 0; index < source->records.count; index++)
        journal->records -= source_has_record(source, index);
    source->records.count = 0;
    source->finished = false;
    source->digest = digest;
}

static bool heading_fits(const char *heading, Fingerprint fingerprint, Arena *arena)
{
    Strings words = strings_split(heading + strlen(SIGNATURE), " \n", arena), own = {0};
    for (uint32_t h = 0; h < fingerprint.count; h++)
        vec_push(arena, &own, arena_printf(arena, "%016" PRIx64, fingerprint.items[h]));
    for (uint32_t w = 1; w < words.count; w++)
        if (!strings_have(own, words.items[w]))
            return false;
    return words.count > 1 && strcmp(words.items[0], VERSION) == 0;
}

static void recover(Journal *journal, Fingerprint fingerprint, InputFiles sources, Arena *arena)
{
    if (read_whole_line(journal) < (ssize_t)sizeof SIGNATURE)
        return;
    if (!heading_fits(journal->line, fingerprint, arena)) {
        print_line(stderr,
                   "ralab: starting afresh: an option, or a file that the run uses, has "
                   "changed since %s",
                   journal->path);
        return;
    }
    journal->length = strlen(journal->line);
    HashTable by_key = {0};
    for (uint32_t s = 0; s < sources.count; s++)
        if (!sources.items[s].error)
            hash_table_intern(&by_key,
                              arena_printf(arena, "%016" PRIx64, key_of(&sources.items[s])),
                              KEY_DIGITS, s, arena);
    for (ssize_t length; (length = read_whole_line(journal)); journal->length += (uint64_t)length) {
        uint32_t s =
            length > PREFIX_LENGTH ? hash_table_find(&by_key, journal->line, KEY_DIGITS) : NONE;
        if (s == NONE)
            continue;
        InputFile *source = &sources.items[s];
        const char *record = journal->line + PREFIX_LENGTH;
        journal_set_digest(journal, source, strtoull(journal->line + KEY_DIGITS, NULL, 16));
        if (text_starts_with(record, DONE))
            source->finished = true;
        else
            note_record(journal, source, record, arena);
    }
}

/* It may be cut short anywhere. */
static bool is_journal(FILE *file)
{
    char start[sizeof SIGNATURE - 1];
    size_t length = fread(start, 1, sizeof start, file);
    return fseeko(file, 0, SEEK_SET) == 0 && memcmp(start, SIGNATURE, length) == 0;
}

static bool open_file(Journal *journal, Diagnostic *diagnostic)
{
    if (!journal->path) {
        Temporary temporary;
        bool opened = temporary_open(&temporary, diagnostic);
        journal->file = temporary.stream;
        return opened;
    }
    FILE *file = fopen(journal->path, "a+e");
    if (!file)
        return diagnose_cannot("write", journal->path, diagnostic);
    const char *obstacle = NULL;
    /* Children do not inherit this kind of lock, so it ends with this process. */
    if (lockf(fileno(file), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
        obstacle = "another ralab is writing the same report";
    else if (!path_check_regular(journal->path, diagnostic) || !is_journal(file))
        obstacle = "unfinished work would go here, but this file is something else";
    if (obstacle)
        fclose(file);
    journal->file = obstacle ? NULL : file;
    return !obstacle || diagnose(diagnostic, (SourcePlace){.file = journal->path}, "%s", obstacle);
}

/* Flushes what fprintf has just written. */
static bool count_written(Journal *journal, int length, Diagnostic *diagnostic)
{
    journal->length += (uint64_t)length;
    return (length >= 0 && fflush(journal->file) == 0) ||
           diagnose_cannot("write", name_of(journal), diagnostic);
}

bool journal_open(Journal *journal, const char *path, Fingerprint fingerprint, bool resume,
                  InputFiles sources, Arena *arena, Diagnostic *diagnostic)
{
    *journal = (Journal){.path = path};
    if (!open_file(journal, diagnostic))
        return false;
    const char *heading = arena_printf(arena, "%s%s", SIGNATURE, VERSION);
    for (uint32_t h = 0; h < fingerprint.count; h++)
        heading = arena_printf(arena, "%s %016" PRIx64, heading, fingerprint.items[h]);
    if (resume)
        recover(journal, fingerprint, sources, arena);
    if (ftruncate(fileno(journal->file), (off_t)journal->length) != 0 ||
        fseeko(journal->file, 0, SEEK_END) != 0)
        return diagnose_cannot("write", name_of(journal), diagnostic);
    return journal->length ||
           count_written(journal, fprintf(journal->file, "%s\n", heading), diagnostic);
}

static bool append(Journal *journal, const InputFile *source, const char *text,
                   Diagnostic *diagnostic)
{
    int length = fprintf(journal->file, "%016" PRIx64 " %016" PRIx64 " %s\n", key_of(source),
                         source->digest, text);
    return count_written(journal, length, diagnostic);
}

bool journal_add(Journal *journal, InputFile *source, const char *record, Arena *arena,
                 Diagnostic *diagnostic)
{
    note_record(journal, source, record, arena);
    return append(journal, source, record, diagnostic);
}

bool journal_finish_source(Journal *journal, InputFile *source, Diagnostic *diagnostic)
{
    if (source->finished)
        return true;
    source->finished = true;
    return append(journal, source, DONE, diagnostic);
}

json_t *journal_read(Journal *journal, uint64_t offset, Diagnostic *diagnostic)
{
    const char *text = NULL;
    if (fseeko(journal->file, (off_t)offset, SEEK_SET) == 0 &&
        read_whole_line(journal) > PREFIX_LENGTH)
        text = strchr(journal->line + PREFIX_LENGTH, ' ');
    json_t *record = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    if (!record)
        diagnose(diagnostic, (SourcePlace){.file = name_of(journal)},
                 "the record of finished work is damaged; run again with --restart");
    return record;
}

bool journal_close(Journal *journal, bool keep)
{
    keep = keep && journal->records && journal->path;
    if (journal->file && journal->path && !keep)
        unlink(journal->path);
    if (journal->file)
        fclose(journal->file);
    free(journal->line);
    return keep;
}
