// A parser: the text as XML, with attributes, name spaces and entities, whole and in pieces.
#include "driver.h"
#include <ctype.h>
#include <expat.h>

static size_t write_document(char *out)
{
    char *end = out + sprintf(out, "<!DOCTYPE text [<!ENTITY stop 'full stop'>]>"
                                   "<text xmlns='urn:a' xmlns:b='urn:b'><line>");
    for (size_t i = 0; i < text_size; i++)
        if (text[i] == '\n')
            end += sprintf(end, "</line>\n<line at='%zu' b:kind=\"k&#%u;\">", i,
                           65 + next_random() % 26);
        else if (text[i] == '.' || text[i] == ',')
            end += sprintf(end, text[i] == '.' ? "&stop;" : "<b:comma/><!-- pause -->");
        else
            *end++ = (char)(isalnum(text[i]) ? text[i] : ' ');
    return (size_t)(end + sprintf(end, "</line></text>") - out);
}

static void on_element(void *unused, const char *name, const char **attributes)
{
    for (note_number(strlen(name)); *attributes; attributes++)
        note_number((unsigned char)**attributes);
}

static void on_text(void *unused, const char *characters, int size)
{
    note_number((uint64_t)size);
}

static void work(void)
{
    size_t size = write_document((char *)packed);
    for (size_t piece = 64; piece < 1 << 20; piece *= 8) {
        XML_Parser parser = piece == 512 ? XML_ParserCreate(NULL) : XML_ParserCreateNS(NULL, '|');
        XML_SetHashSalt(parser, 1);
        XML_SetStartElementHandler(parser, on_element);
        XML_SetCharacterDataHandler(parser, on_text);
        for (size_t at = 0; at < size; at += piece) {
            int last = at + piece >= size;
            require(XML_Parse(parser, (char *)packed + at, (int)(last ? size - at : piece), last));
        }
        XML_ParserFree(parser);
    }
}
