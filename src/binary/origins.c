#include "binary/origins.h"

#include "base/text.h"

// nvcc hands the host compiler "tmpxft_PID_N-M_STEM[.compute_NN].cudafe1.cpp", or with --keep no prefix.
static const char *cuda_source_name(struct arena *arena, const char *generated)
{
    const char *stem = base_name(generated), *end = strstr(stem, ".cudafe1.");
    if (!end)
        return NULL;
    const char *dash = starts_with(stem, "tmpxft_") ? strchr(stem, '-') : NULL;
    const char *prefix_end = dash ? strchr(dash, '_') : NULL;
    stem = prefix_end && prefix_end < end ? prefix_end + 1 : stem;
    const char *architecture = strstr(stem, ".compute_");
    end = architecture && architecture < end ? architecture : end;
    return arena_format(arena, "%.*s.cu", (int)(end - stem), stem);
}

// Each object's local symbols follow the symbol that names its file.
void origins_of_fatbins(struct arena *arena, struct bytes file, struct number_map *names)
{
    Elf *elf = elf_open_bytes((void *)file.data, file.size);
    struct symbol_walk walk = elf_walk_symbols(elf, ".symtab");
    const char *source = NULL;
    Elf64_Sym symbol;
    GElf_Shdr section;
    for (const char *name; (name = elf_next_symbol(&walk, &symbol));) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
            source = cuda_source_name(arena, name);
        else if (source && string_equal(name, "fatbinData") && gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
            number_map_put(names, (uintptr_t)file.data + section.sh_offset + symbol.st_value - section.sh_addr,
                           (void *)source);
    }
    elf_end(elf);
}

bool origins_include(struct bytes file, const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    Elf *elf = elf_open_bytes((void *)file.data, file.size);
    struct symbol_walk walk = elf_walk_symbols(elf, ".symtab");
    bool found = false;
    Elf64_Sym symbol;
    for (const char *candidate; !found && (candidate = elf_next_symbol(&walk, &symbol));) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FILE)
            continue;
        const char *source = cuda_source_name(&arena, candidate);
        found = string_equal(source ? source : base_name(candidate), name);
    }
    elf_end(elf);
    return found;
}
