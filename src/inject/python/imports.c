// Finds an import's entries in the global offset table by the library's relocations.
#include "inject/python/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "inject/pages.h"

bool table_entry_replace(void **entry, void *function)
{
    if (mprotect((void *)page_of((uintptr_t)entry), PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return false;

    __atomic_store_n(entry, function, __ATOMIC_RELEASE);
    return true;
}

// Gives zero if there is no such entry. The loader has already added the library's base to those that are addresses.
static uintptr_t dynamic_entry(const struct link_map *map, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static void divert_in_table(const struct link_map *map, Elf64_Sxword table_tag, Elf64_Sxword size_tag,
                            struct diverted_import *import)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(map, DT_STRTAB);
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(map, table_tag);
    size_t count = dynamic_entry(map, size_tag) / sizeof *relocations;
    if (!symbols || !names || !relocations)
        return;

    for (size_t i = 0; i < count; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
            continue;

        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        void **entry = (void **)(map->l_addr + relocations[i].r_offset);
        if (strcmp(name, import->symbol) == 0 && table_entry_replace(entry, import->replacement))
            import->is_diverted = true;
    }
}

void imports_divert(void *library, struct diverted_import *imports, size_t count)
{
    const struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return;

    for (struct diverted_import *import = imports; import < imports + count; import++) {
        *import->original = dlsym(library, import->symbol);
        if (!*import->original)
            continue;

        divert_in_table(map, DT_RELA, DT_RELASZ, import);
        divert_in_table(map, DT_JMPREL, DT_PLTRELSZ, import);
    }
}
