// An interpreter with computed goto: regular expressions as threaded code.
#include "driver.h"
#include <oniguruma.h>

static void search(const char *pattern)
{
    const UChar *start = (const UChar *)pattern, *end = text + text_size / 2;
    regex_t *regex;
    OnigErrorInfo error;
    require(onig_new(&regex, start, start + strlen(pattern), ONIG_OPTION_NONE, ONIG_ENCODING_ASCII,
                     ONIG_SYNTAX_ONIGURUMA, &error) == ONIG_NORMAL);
    OnigRegion *region = onig_region_new();
    for (const UChar *at = text; onig_search(regex, text, end, at, end, region, 0) >= 0;) {
        note_number((uint64_t)region->end[0]);
        at = text + region->end[0];
    }
    onig_region_free(region, 1);
    onig_free(regex);
}

static void work(void)
{
    OnigEncoding encoding = ONIG_ENCODING_ASCII;
    onig_initialize(&encoding, 1);
    search("(?i)(?:copy|modif|distribut)(?:y|e|ies|ed|ing|ions?)\\b");
    search("(?:[a-z]+,\\s+){2,}(?:and|or)\\s+[a-z]+");
    search("\\b(\\w+)\\b(?:\\W+\\w+){1,3}?\\W+\\1\\b");
    search("(?<group>\\((?:[^()]|\\g<group>)*\\))");
    search("(?:[^aeiou\\s][aeiou]){4,}");
    onig_end();
}
