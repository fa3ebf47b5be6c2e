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
    "entry:\n"
    "liveins: $v0, $v1\n"
    "%v0:v = COPY $v0\n"
    "%v1:v = COPY $v1\n"
    "%p0:pair = REG_SEQUENCE %v1, sub0, %v0, sub1\n";

typedef struct {
    FILE *out;
    Random random;
    uint32_t regions;
    unsigned modes;
    uint32_t loops; /* that are open */
    bool has_helpers;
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

/* Few variables are read from other threads, as all of them may need registers at once. */
static void write_sample(Writer *writer)
{
    static const char *const ADDRESSES[] = {"%v0", "%p0", "%p0.sub1, %v0"};
    fprintf(writer->out, "%%v%u = IMAGE_SAMPLE %s\n", random_below(&writer->random, VECTORS),
            ADDRESSES[random_below(&writer->random, 3)]);
}

static void write_kill(Writer *writer)
{
    fprintf(writer->out,
            "%%c%1$u:s = V_CMP %%v%2$u\n"
            "S_KILL %%c%1$u\n"
            "no-edit-at-end: vgpr\n"
            "successors: spared%1$u\n"
            "spared%1$u:\n",
            writer->regions, random_below(&writer->random, VECTORS));
    writer->regions++;
}

static void write_strict_region(Writer *writer)
{
    uint32_t n = writer->regions++;
    uint32_t a = random_below(&writer->random, VECTORS);
    uint32_t b = random_below(&writer->random, VECTORS);
    fprintf(writer->out,
            "%%saved%1$u:s = ENTER_STRICT_%2$s\n"
            "%%w%1$u:v = V_SET_INACTIVE %%v%3$u, %%saved%1$u\n"
            "%%w%1$u = V_DPP %%w%1$u\n"
            "EXIT_STRICT %%saved%1$u\n"
            "%%v%4$u = V_OP %%w%1$u\n",
            n, random_below(&writer->random, 2) ? "WWM" : "WQM", a, b);
}

static bool chooses(Writer *writer, WaveMode mode, uint32_t one_in)
{
    return writer->modes & mode && !random_below(&writer->random, one_in);
}

static void write_step(Writer *writer)
{
    if (chooses(writer, WAVE_QUADS, 5))
        write_sample(writer);
    else if (chooses(writer, WAVE_DEMOTES, 10))
        write_kill(writer);
    else if (chooses(writer, WAVE_STRICT, 10))
        write_strict_region(writer);
    else if (chooses(writer, WAVE_LANES, 8))
        fprintf(writer->out, "%%s%u = V_READLANE %%v0\n", random_below(&writer->random, SCALARS));
    else
        write_statement(writer);
}

static void write_straight_line(Writer *writer)
{
    for (uint32_t n = random_between(&writer->random, 1, 6); n > 0; n--)
        write_step(writer);
}

static void write_exact_region(Writer *writer)
{
    uint32_t n = writer->regions++;
    fprintf(writer->out, "%%saved%u:s = S_ENTER_EXACT\n", n);
    write_straight_line(writer);
    fprintf(writer->out, "S_LEAVE_EXACT %%saved%u\n", n);
}

/* It takes threads away, or brings back those of the entry, which would never let a loop end. */
static void write_arbitrary_mask(Writer *writer)
{
    uint32_t n = writer->regions++;
    if (!writer->loops && random_below(&writer->random, 2))
        fputs("S_WRITE_EXEC %first\n", writer->out);
    else
        fprintf(writer->out, "%%c%1$u:s = V_CMP %%v%2$u\nV_CMPX %%c%1$u\n", n,
                random_below(&writer->random, VECTORS));
}

static void write_code(Writer *writer, uint32_t depth);

static void write_branch(Writer *writer, uint32_t depth)
{
    uint32_t n = writer->regions++;
    fprintf(writer->out,
            "%%c%1$u:s = V_CMP %%v%2$u\n"
            "%%saved%1$u:s = S_AND_SAVEEXEC %%c%1$u\n"
            "no-edit(vgpr) S_CBRANCH_EXECZ\n"
            "successors: then%1$u, join%1$u\n"
            "then%1$u:\n",
            n, random_below(&writer->random, VECTORS));
    write_code(writer, depth + 1);
    fprintf(writer->out,
            "successors: join%1$u\n"
            "join%1$u:\n"
            "S_OR_EXEC %%saved%1$u\n",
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
    writer->loops++;
    write_code(writer, depth + 1);
    writer->loops--;
    fprintf(writer->out,
            "%%c%1$u:s = V_CMP %%v%2$u\n"
            "S_AND_EXEC %%c%1$u\n"
            "no-edit(vgpr) S_CBRANCH_EXECZ\n"
            "successors: loop%1$u, exit%1$u\n"
            "exit%1$u:\n"
            "S_OR_EXEC %%saved%1$u\n",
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
        else if (writer->has_helpers && chooses(writer, WAVE_QUADS, 4))
            write_exact_region(writer);
        else if (chooses(writer, WAVE_ARBITRARY, 8))
            write_arbitrary_mask(writer);
        else
            write_step(writer);
    }
}

/* As in LLVM, the first block alone gets its helpers back without a saved mask. */
static void write_pixel_shader(Writer *writer)
{
    if (random_below(&writer->random, 2)) {
        fputs("S_DROP_HELPERS\n", writer->out);
        write_straight_line(writer);
        fputs("S_WQM\n", writer->out);
    }
    writer->has_helpers = true;
    write_code(writer, 1);
    writer->has_helpers = false;
    fputs("S_DROP_HELPERS\n", writer->out);
}

const char *wave_program(uint64_t seed, unsigned modes, Arena *arena)
{
    char *text = NULL;
    size_t length = 0;
    Writer writer = {
        .out = open_memstream(&text, &length), .random = random_stream(seed, 0), .modes = modes};
    fputs(HEADER, writer.out);
    if (modes & WAVE_INIT)
        fputs("S_INIT_EXEC\n", writer.out);
    if (modes & WAVE_QUADS)
        fputs("S_WQM\n", writer.out);
    if (modes & WAVE_ARBITRARY)
        fputs("%first:s = S_SAVEEXEC\n", writer.out);
    for (uint32_t v = 2; v < VECTORS; v++)
        fprintf(writer.out, "%%v%u:v = V_LOAD\n", v);
    fputs("%p1:pair = V_LOAD\n", writer.out);
    for (uint32_t s = 0; s < SCALARS; s++)
        fprintf(writer.out, "%%s%u:s = S_OP\n", s);
    if (modes & WAVE_QUADS)
        write_pixel_shader(&writer);
    write_code(&writer, 0);
    for (uint32_t v = 0; v < VECTORS; v++)
        fprintf(writer.out, "V_STORE %%v%u\n", v);
    fputs("S_ENDPGM\n}\n", writer.out);
    fclose(writer.out);
    const char *program = arena_string(arena, text, length);
    free(text);
    return program;
}
