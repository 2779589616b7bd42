// Creates and destroys a module's symbols.
#include "symbols/module.h"

#include "symbols/debug_info.h"
#include "symbols/source/sites.h"

struct symbols *symbols_create(struct ptx_module *module)
{
    struct symbols *symbols = NEW(struct symbols);
    symbols->module = module;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    symbols_forget_sources(symbols);
    source_build_destroy(symbols->build);
    dwarf_end(symbols->dwarf);
    elf_end(symbols->elf);
    free(symbols->elf_image);
    ptx_debug_data_release(&symbols->data);

    VEC_FREE(symbols->cubin.rows);
    number_map_release(&symbols->cubin.kernel_infos);

    number_map_release(&symbols->subprograms);
    VEC_FREE(symbols->globals);
    VEC_FREE(symbols->named_types);
    VEC_FREE(symbols->enumerations);

    number_map_release(&symbols->routines);
    number_map_release(&symbols->types);
    number_map_release(&symbols->registers);
    number_map_release(&symbols->class_evidence);
    number_map_release(&symbols->triton.kernels);
    bare_state_release(&symbols->bare);
    arena_release(&symbols->arena);
    ptx_module_destroy(symbols->module);
    free(symbols);
}

void symbols_use_sources_of(struct symbols *symbols, const struct executable *executable)
{
    symbols->executable = executable;
    source_build_destroy(symbols->build);
    symbols->build = source_build_create(executable, symbols);
}

struct source_build *symbols_build(const struct symbols *symbols)
{
    return symbols->build;
}

void symbols_forget_sources(struct symbols *symbols)
{
    source_build_forget_files(symbols->build);
    number_map_release(&symbols->outlines);
    number_map_release(&symbols->routine_outlines);
    number_map_release(&symbols->instances);
    number_map_release(&symbols->tracks);
}

struct ptx_module *symbols_module(const struct symbols *symbols)
{
    return symbols->module;
}

struct arena *symbols_arena(struct symbols *symbols)
{
    return &symbols->arena;
}

bool symbols_mentions(struct symbols *symbols, const char *text, size_t length)
{
    debug_info_open(symbols);
    VEC_EACH(section, symbols->data.sections)
        if (section->bytes.count && memmem(section->bytes.items, section->bytes.count, text, length))
            return true;
    return false;
}

bool function_parses(struct ptx_function *function)
{
    struct error *error = ptx_parse_body(function);
    if (!error)
        return true;
    error_free(error);
    return false;
}
