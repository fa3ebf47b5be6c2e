#include "cli/llvm/object_file.h"

#include <elf.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    Contents file;
    bool is_wide, is_big_endian;
} ElfReader;

/* 0 past the end of the file. */
static uint64_t number_at(const ElfReader *elf, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset > elf->file.length || size > elf->file.length - offset)
        return 0;
    for (size_t b = 0; b < size; b++)
        number = number << 8 |
                 (unsigned char)elf->file.bytes[offset + (elf->is_big_endian ? b : size - 1 - b)];
    return number;
}

#define MEMBER(elf, at, type, name)                                                                \
    number_at(elf, (at) + offsetof(type, name), sizeof(((type *)NULL)->name))
#define FIELD(elf, at, kind, name)                                                                 \
    ((elf)->is_wide ? MEMBER(elf, at, Elf64_##kind, name) : MEMBER(elf, at, Elf32_##kind, name))

static uint64_t section_header(const ElfReader *elf, uint64_t index)
{
    return FIELD(elf, 0, Ehdr, e_shoff) + index * FIELD(elf, 0, Ehdr, e_shentsize);
}

static void add_symbol(const ElfReader *elf, uint64_t symbol, uint64_t names, json_t *sizes)
{
    uint64_t name = names + FIELD(elf, symbol, Sym, st_name);
    uint64_t size = FIELD(elf, symbol, Sym, st_size);
    if (ELF64_ST_TYPE(FIELD(elf, symbol, Sym, st_info)) == STT_FUNC &&
        FIELD(elf, symbol, Sym, st_shndx) != SHN_UNDEF && name < elf->file.length &&
        memchr(elf->file.bytes + name, '\0', elf->file.length - name))
        json_object_set_new(sizes, elf->file.bytes + name, json_integer((json_int_t)size));
}

static void add_symbols(const ElfReader *elf, uint64_t table, json_t *sizes)
{
    uint64_t names =
        FIELD(elf, section_header(elf, FIELD(elf, table, Shdr, sh_link)), Shdr, sh_offset);
    uint64_t first = FIELD(elf, table, Shdr, sh_offset);
    uint64_t end = first + FIELD(elf, table, Shdr, sh_size);
    for (uint64_t symbol = first; symbol < end && symbol < elf->file.length;
         symbol += elf->is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym))
        add_symbol(elf, symbol, names, sizes);
}

json_t *object_function_sizes(Contents object)
{
    json_t *sizes = json_object();
    if (object.length < EI_NIDENT || memcmp(object.bytes, ELFMAG, SELFMAG) != 0)
        return sizes;
    const ElfReader *elf = &(ElfReader){object, object.bytes[EI_CLASS] == ELFCLASS64,
                                        object.bytes[EI_DATA] == ELFDATA2MSB};
    /* A number of sections that is too large for the file's header is in the first section's. */
    uint64_t count = FIELD(elf, 0, Ehdr, e_shnum);
    count = count ? count : FIELD(elf, section_header(elf, 0), Shdr, sh_size);
    for (uint64_t s = 0; s < count && s < object.length; s++)
        if (FIELD(elf, section_header(elf, s), Shdr, sh_type) == SHT_SYMTAB)
            add_symbols(elf, section_header(elf, s), sizes);
    return sizes;
}
