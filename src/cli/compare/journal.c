#include "cli/compare/journal.h"

#include "support/hash_table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEY_DIGITS = 16,
    LARGEST_INDEX = 1 << 30
};

static const char DONE[] = "done";

static const char *name_of(const Journal *journal)
{
    return journal->path ? journal->path : "a temporary file";
}

static void note_record(Journal *journal, Source *source, const char *record, Arena *arena)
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
    bool whole = length > KEY_DIGITS + 1 && journal->line[length - 1] == '\n' &&
                 strlen(journal->line) == (size_t)length;
    return whole ? length : 0;
}

static void recover(Journal *journal, const char *heading, Sources sources, Arena *arena)
{
    if (!read_whole_line(journal) || strcmp(journal->line, heading) != 0)
        return;
    journal->length = strlen(heading);
    HashTable by_key = {0};
    for (uint32_t s = 0; s < sources.count; s++)
        hash_table_intern(&by_key, arena_printf(arena, "%016" PRIx64, sources.items[s].key),
                          KEY_DIGITS, s, arena);
    for (ssize_t length; (length = read_whole_line(journal)); journal->length += (uint64_t)length) {
        uint32_t s = hash_table_find(&by_key, journal->line, KEY_DIGITS);
        const char *record = journal->line + KEY_DIGITS + 1;
        if (s != NONE && strncmp(record, DONE, strlen(DONE)) == 0)
            sources.items[s].finished = true;
        else if (s != NONE)
            note_record(journal, &sources.items[s], record, arena);
    }
}

static bool open_file(Journal *journal, Diagnostic *diagnostic)
{
    if (!journal->path) {
        Temporary temporary;
        bool opened = temporary_open(&temporary, diagnostic);
        journal->file = temporary.stream;
        return opened;
    }
    journal->file = fopen(journal->path, "a+e");
    if (!journal->file)
        return diagnose_cannot("write", journal->path, diagnostic);
    /* Children do not inherit this kind of lock, so it ends with this process. */
    if (lockf(fileno(journal->file), F_TLOCK, 0) == 0 || (errno != EAGAIN && errno != EACCES))
        return true;
    fclose(journal->file);
    journal->file = NULL;
    return diagnose(diagnostic, (SourcePlace){.file = journal->path},
                    "another ralab is writing the same report");
}

/* Flushes what fprintf has just written. */
static bool count_written(Journal *journal, int length, Diagnostic *diagnostic)
{
    journal->length += (uint64_t)length;
    return (length >= 0 && fflush(journal->file) == 0) ||
           diagnose_cannot("write", name_of(journal), diagnostic);
}

bool journal_open(Journal *journal, const char *path, uint64_t settings, bool resume,
                  Sources sources, Arena *arena, Diagnostic *diagnostic)
{
    *journal = (Journal){.path = path};
    if (!open_file(journal, diagnostic))
        return false;
    const char *heading = arena_printf(arena, "ralab journal 1 %016" PRIx64 "\n", settings);
    if (resume)
        recover(journal, heading, sources, arena);
    if (ftruncate(fileno(journal->file), (off_t)journal->length) != 0 ||
        fseeko(journal->file, 0, SEEK_END) != 0)
        return diagnose_cannot("write", name_of(journal), diagnostic);
    return journal->length ||
           count_written(journal, fprintf(journal->file, "%s", heading), diagnostic);
}

static bool append(Journal *journal, const Source *source, const char *text, Diagnostic *diagnostic)
{
    return count_written(journal, fprintf(journal->file, "%016" PRIx64 " %s\n", source->key, text),
                         diagnostic);
}

bool journal_add(Journal *journal, Source *source, const char *record, Arena *arena,
                 Diagnostic *diagnostic)
{
    note_record(journal, source, record, arena);
    return append(journal, source, record, diagnostic);
}

bool journal_finish_source(Journal *journal, Source *source, Diagnostic *diagnostic)
{
    source->finished = true;
    return append(journal, source, DONE, diagnostic);
}

json_t *journal_read(Journal *journal, uint64_t offset, Diagnostic *diagnostic)
{
    const char *text = NULL;
    if (fseeko(journal->file, (off_t)offset, SEEK_SET) == 0 && read_whole_line(journal))
        text = strchr(journal->line + KEY_DIGITS + 1, ' ');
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
