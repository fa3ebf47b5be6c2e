#include "support/random.h"
#include "support/wave.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    VECTORS = 6,
    PAIRS = 2,
    SCALARS = 3,
    DEEPEST = 3
};

static const char HEADER[] =
    "ralab 1\n"
    "target {\"ralab_target\": 1, \"name\": \"wave\",\n"
    " \"files\": [{\"name\": \"vgpr\", \"lanes\": 7}, {\"name\": \"sgpr\", \"lanes\": 4}],\n"
    " \"registers\": [{\"name\": \"v{0}\", \"count\": 7, \"file\": \"vgpr\", \"width\": 4},\n"
    "  {\"name\": \"v{0}_v{1}\", \"count\": 6, \"file\": \"vgpr\", \"width\": 4, \"lanes\": 2},\n"
    "  {\"name\": \"s{0}\", \"count\": 4, \"file\": \"sgpr\", \"width\": 4}],\n"
    " \"classes\": [{\"name\": \"v\", \"members\": [\"v0..v6\"]},\n"
    "  {\"name\": \"s\", \"members\": [\"s0..s3\"]},\n"
    "  {\"name\": \"pair\", \"members\": [\"v0_v1..v5_v6\"],\n"
    "   \"subregisters\": [{\"name\": \"sub{0}\", \"count\": 2, \"class\": \"v\"}]}]}\n"
    "function wave {\n"
    "entry:\n";

typedef struct {
    FILE *out;
    Random random;
    uint32_t regions;
} Writer;

static void write_statement(Writer *writer)
{
    uint32_t a = random_below(&writer->random, VECTORS);
    uint32_t b = random_below(&writer->random, VECTORS);
    uint32_t c = random_below(&writer->random, VECTORS);
    FILE *out = writer->out;
    switch (random_below(&writer->random, 10)) {
    case 0:
        fprintf(out, "%%v%u = COPY %%v%u\n", a, b);
        break;
    case 1:
        fprintf(out, "%%v%u = remat-cheap V_MOV\n", a);
        break;
    case 2:
        fprintf(out, "%%p%u = REG_SEQUENCE %%v%u, sub0, %%v%u, sub1\n", a % PAIRS, b, c);
        break;
    case 3:
        fprintf(out, "%%p%u = V_OP %%p%u(tied-def 0), %%v%u\n", a % PAIRS, b % PAIRS, c);
        break;
    case 4:
        fprintf(out, "%%v%u = V_OP %%p%u.sub%u, %%s%u\n", a, b % PAIRS, c % 2, c % SCALARS);
        break;
    case 5:
        fprintf(out, "%%s%u = S_OP %%s%u, %%s%u\n", a % SCALARS, b % SCALARS, c % SCALARS);
        break;
    case 6:
        fprintf(out, "V_STORE %%v%u, %%p%u\n", a, b % PAIRS);
        break;
    default:
        fprintf(out, "%%v%u = V_OP %%v%u, %%v%u\n", a, b, c);
        break;
    }
}

static void write_code(Writer *writer, uint32_t depth);

static void write_branch(Writer *writer, uint32_t depth)
{
    uint32_t n = writer->regions++;
    fprintf(writer->out,
            "%%c%1$u:s = V_CMP %%v%2$u\n"
            "%%saved%1$u:s = S_AND_SAVEEXEC %%c%1$u\n"
            "no-edit(vgpr) S_CBRANCH_EXECZ\n"
            "successors: then%1$u, join%1$u(no-edit(vgpr))\n"
            "then%1$u:\n",
            n, random_below(&writer->random, VECTORS));
    write_code(writer, depth + 1);
    fprintf(writer->out,
            "successors: join%1$u\n"
            "join%1$u:\n"
            "no-edit(vgpr) S_RESTORE_EXEC %%saved%1$u\n",
            n);
}

static void write_loop(Writer *writer, uint32_t depth)
{
    uint32_t n = writer->regions++;
    fprintf(writer->out,
            "%%saved%1$u:s = S_SAVEEXEC\n"
            "successors: loop%1$u\n"
            "loop%1$u:\n",
            n);
    write_code(writer, depth + 1);
    fprintf(writer->out,
            "%%c%1$u:s = V_CMP %%v%2$u\n"
            "S_AND_EXEC %%c%1$u\n"
            "no-edit(vgpr) S_CBRANCH_EXECZ\n"
            "successors: loop%1$u, exit%1$u(no-edit(vgpr))\n"
            "exit%1$u:\n"
            "no-edit(vgpr) S_RESTORE_EXEC %%saved%1$u\n",
            n, random_below(&writer->random, VECTORS));
}

static void write_code(Writer *writer, uint32_t depth)
{
    for (uint32_t n = random_between(&writer->random, 2, depth ? 5 : 9); n > 0; n--) {
        uint32_t choice = depth < DEEPEST ? random_below(&writer->random, 7) : NONE;
        if (choice == 0)
            write_branch(writer, depth);
        else if (choice == 1)
            write_loop(writer, depth);
        else
            write_statement(writer);
    }
}

const char *wave_program(uint64_t seed, Arena *arena)
{
    char *text = NULL;
    size_t length = 0;
    Writer writer = {open_memstream(&text, &length), random_stream(seed, 0), 0};
    fputs(HEADER, writer.out);
    for (uint32_t v = 0; v < VECTORS; v++)
        fprintf(writer.out, "%%v%u:v = V_LOAD\n", v);
    for (uint32_t p = 0; p < PAIRS; p++)
        fprintf(writer.out, "%%p%u:pair = V_LOAD\n", p);
    for (uint32_t s = 0; s < SCALARS; s++)
        fprintf(writer.out, "%%s%u:s = S_OP\n", s);
    write_code(&writer, 0);
    for (uint32_t v = 0; v < VECTORS; v++)
        fprintf(writer.out, "V_STORE %%v%u\n", v);
    fputs("S_ENDPGM\n}\n", writer.out);
    fclose(writer.out);
    const char *program = arena_string(arena, text, length);
    free(text);
    return program;
}
