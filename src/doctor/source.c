#include "doctor/source.h"

#include "binary/origins.h"
#include "doctor/search.h"
#include "symbols/host.h"

bool is_header(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    return !dot || word_index("cu|c|cc|cpp|cxx|C", dot + 1, strlen(dot + 1)) < 0;
}

// The fatbin has the path as it was typed, and the line table has it in full.
static const char *full_path(const struct ptx_module *module, const char *name)
{
    VEC_EACH(path, module->files)
        if (*path &&
            (name ? string_equal(base_name(*path), base_name(name)) : !is_header(*path) && !is_system_source(*path)))
            return *path;
    return name;
}

static const char *title_without_name(struct arena *arena, const struct ptx_module *module)
{
    if (!module)
        return "an unnamed source";
    AUTO_FREE char *name = demangle_briefly(VEC_LAST(module->functions)->name);
    return arena_format(arena, "%s's source", name);
}

bool source_describe(struct arena *arena, const struct package *package, const char *name, struct source *source)
{
    const struct ptx_module *module = package->units.count ? symbols_module(package->units.items[0]) : NULL;
    if (module ? !module->functions.count : !package->problem)
        return false;
    if (name && string_equal(name, "cuda_device_runtime.cu")) // NVIDIA's, from libcudadevrt.a.
        return false;
    *source = (struct source){package, DEBUG_UNREADABLE, package->source ? package->source : name};
    if (module) {
        source->level = module->debug ? DEBUG_FULL : module->lines.count ? DEBUG_LINES : DEBUG_NONE;
        source->path = full_path(module, source->path);
    } else if (package->defect == DEFECT_MACHINE_CODE) {
        source->level = DEBUG_NONE;
    }
    source->title = source->path ? base_name(source->path) : title_without_name(arena, module);
    return true;
}

void sources_of_library(struct arena *arena, const struct library *library, const struct executable *executable,
                        source_list *sources)
{
    struct number_map names = {0};
    struct source source;
    origins_of_fatbins(arena, executable->file, &names);
    VEC_EACH(package, library->packages)
        if (source_describe(arena, *package, number_map_get(&names, (*package)->origin), &source))
            VEC_PUSH(*sources, source);
    number_map_release(&names);
}

bool source_is_named(const struct source *source, const char *typed)
{
    if (!source->path || source->path[0] == '/')
        return file_matches(typed, source->path);
    // The folder is not known, and the extension may be a guess.
    const char *name = base_name(typed), *dot = strrchr(name, '.');
    return string_equal(name, source->title) ||
           (!is_header(name) && !strncmp(name, source->title, (size_t)(dot - name)) &&
            string_equal(source->title + (dot - name), ".cu"));
}

static const struct problem *package_problem(struct arena *arena, const struct source *source, const char *file)
{
    unsigned lowest = source->package->lowest_architecture;
    switch (source->package->defect) {
    case DEFECT_MACHINE_CODE:
        return problem_with_remedy(
            arena,
            problem_new(arena, PROBLEM_NO_PTX, file,
                        "The device code of %s is machine code alone, with no lines and no PTX for the virtual GPU.",
                        source->title),
            (struct remedy){NULL,
                            arena_format(arena,
                                         "add -g -G (or, just to run it, -gencode arch=compute_%u,code=compute_%u)",
                                         lowest, lowest),
                            problem_remedy(PROBLEM_NO_PTX).cmake});
    case DEFECT_LINK_TIME_IR:
        return problem_new(arena, PROBLEM_LINK_TIME_OPTIMIZATION, file,
                           "The device code of %s was built for link-time optimisation, which leaves no PTX.",
                           source->title);
    case DEFECT_LATER_GPU:
        return problem_with_remedy(
            arena,
            problem_new(arena, PROBLEM_GPU_MISMATCH, file,
                        "The device code of %s needs sm_%u or later, but the virtual GPU is sm_%u.", source->title,
                        lowest, source->package->architecture),
            (struct remedy){arena_format(arena, "Give warpstep --arch sm_%u.", lowest)});
    default:
        return problem_new(arena, PROBLEM_UNREADABLE, file, "The device code of %s cannot be read: %s.", source->title,
                           source->package->problem);
    }
}

const struct problem *source_problem(struct arena *arena, const struct source *source)
{
    const char *file = source->path ? source->path : source->binary ? source->binary->path : NULL;
    if (source->package->problem)
        return package_problem(arena, source, file);
    if (source->level == DEBUG_NONE)
        return problem_new(arena, PROBLEM_NO_DEVICE_DEBUG_INFO, file,
                           "The device code of %s has no line information, so no breakpoint on its lines can bind.",
                           source->title);
    if (source->level == DEBUG_LINES)
        return problem_new(arena, PROBLEM_LINE_INFO_ONLY, file,
                           "The device code of %s is optimised: it has lines but no variables, and some of its lines "
                           "and functions may be gone.",
                           source->title);
    return NULL;
}

const char *source_architectures(struct arena *arena, const struct source *source, const char *separator)
{
    static const char *const prefixes[] = {"sm", "compute", "lto"};
    AUTO_TEXT struct text text = {0};
    for (size_t rank = 0; rank < COUNT_OF(prefixes); rank++) {
        for (size_t i = 0; i < source->entry_count; i++) {
            const struct fatbin_entry *entry = &source->entries[i];
            if (entry->architecture && rank == (entry->kind == CODE_CUBIN ? 0 : entry->kind == CODE_PTX ? 1 : 2))
                text_format(&text, "%s%s_%u%s", text.length ? separator : "", prefixes[rank], entry->architecture,
                            fatbin_suffix(entry));
        }
    }
    return arena_format(arena, "%s", text_string(&text));
}
