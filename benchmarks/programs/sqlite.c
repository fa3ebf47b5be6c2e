// A database: loads the words of the text, indexes them, and asks with joins, groups and sorts.
#include "driver.h"
#include <ctype.h>
#include <sqlite3.h>

static int note_row(void *unused, int count, char **values, char **names)
{
    for (int i = 0; i < count; i++)
        note(values[i], values[i] ? strlen(values[i]) : 0);
    return 0;
}

static void run(sqlite3 *database, const char *sql)
{
    require(sqlite3_exec(database, sql, note_row, NULL, NULL) == SQLITE_OK);
}

static void load_words(sqlite3 *database)
{
    sqlite3_stmt *insert;
    require(!sqlite3_prepare_v2(database, "insert into words(word, weight) values(lower(?), ?)", -1,
                                &insert, NULL));
    for (size_t at = 0, end = 0; at < text_size / 3; at = ++end) {
        while (isalpha(text[end]))
            end++;
        if (end == at)
            continue;
        sqlite3_bind_text(insert, 1, (char *)text + at, (int)(end - at), SQLITE_STATIC);
        sqlite3_bind_int(insert, 2, (int)(next_random() % 1000));
        require(sqlite3_step(insert) == SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
}

static void work(void)
{
    sqlite3 *database;
    require(sqlite3_open(":memory:", &database) == SQLITE_OK);
    run(database, "create table words(at integer primary key, word text, weight int); begin");
    load_words(database);
    run(database,
        "commit; create index by_word on words(word);"
        "select word, count(*) n, avg(weight) from words group by 1 order by n desc, 1 limit 50;"
        "select a.word, b.word, count(*) n from words a join words b on b.at = a.at + 1"
        "  where length(a.word) > 3 group by 1, 2 having n > 2 order by n, 1, 2;"
        "select sum(weight) from words where word like '%tion%';"
        "update words set weight = weight * 3 + 1 where weight % 5 = 0;"
        "delete from words where weight % 7 = 0;"
        "select max(total) from (select sum(weight) over (order by at rows 9 preceding) total"
        "  from words limit 1500)");
    sqlite3_close(database);
}
