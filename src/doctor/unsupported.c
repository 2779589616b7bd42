// Links the library's code into an image that never runs, so that the engine's own decoders can be asked about it.
#include "doctor/unsupported.h"

#include "base/text.h"
#include "scout/survey.h"

enum { MOST_PTX_EXAMINED = 64 << 20 };

// Making the image

// Loading writes only the addresses that the variable starts with, so the rest of it needs no memory.
static struct region *place_variable(void *arena, const struct ptx_variable *variable, bool *initialized)
{
    uint64_t written = 0;
    for (size_t i = 0; i < variable->relocation_count; i++)
        written = MAX(written, variable->relocations[i].offset + variable->relocations[i].size);

    struct region *region = ARENA_NEW(arena, struct region);
    *region = (struct region){.start = HEAP_BASE, .size = variable->size, .bytes = arena_allocate(arena, written + 1)};
    *initialized = true;
    return region;
}

// All the units go in, since with -rdc a kernel may call into any of them.
static struct image *link_library(struct arena *arena, const struct library *library)
{
    struct ptx_module **modules = ARENA_ARRAY(arena, struct ptx_module *, library->units.count);
    for (size_t i = 0; i < library->units.count; i++)
        modules[i] = symbols_module(library->units.items[i]);

    struct image *image = NULL;
    error_free(image_create(modules, library->units.count, (struct image_host){arena, place_variable}, &image));
    return image;
}

// Judging a kernel

static const char *file_of(const struct ptx_function *kernel)
{
    const struct ptx_module *module = kernel->module;
    const char *path = kernel->line_count ? ptx_file_name(module, module->lines.items[kernel->first_line].file) : NULL;
    return path ? path : kernel->name;
}

static struct problem *runs_on_gpu_alone(struct arena *arena, const char *file, const char *kernel, const char *reason)
{
    return problem_new(arena, PROBLEM_UNSUPPORTED_KERNEL, file,
                       "%s will run on the GPU alone, where it cannot stop or be checked, because it %s.", kernel,
                       reason);
}

static const struct problem *judge(struct arena *arena, struct kernel_survey *survey, unsigned gpu_architecture)
{
    // A kernel whose own text cannot be read is reported when it is launched.
    if (!survey->functions.count)
        return NULL;

    const char *file = file_of(survey->kernel);
    const struct refusal *refusal = survey_find_refusal(survey);
    AUTO_FREE char *name = survey_kernel_name(survey);
    if (refusal && gpu_architecture)
        return runs_on_gpu_alone(arena, file, name, refusal->why_not_on_cpu);
    if (refusal)
        return problem_new(arena, PROBLEM_UNSUPPORTED_KERNEL, file,
                           "A launch of %s will stop if it gets to %s, where %s.", name, refusal->place,
                           refusal->reason);

    const char *reason = gpu_architecture ? survey_why_gpu_keeps(survey, gpu_architecture) : NULL;
    if (!reason)
        return NULL;

    struct problem *problem = runs_on_gpu_alone(arena, file, name, reason);
    return problem_with_remedy(arena, problem, (struct remedy){"Debug it with --device cpu."});
}

// The kernels that reach some sites

struct site_question {
    struct arena *arena;
    struct image *image;
    unsigned gpu_architecture;
    struct number_map functions; // The set of those that have a site.
};

// Finding what a kernel reaches means parsing it, so this first rules out those that plainly do not.
static bool may_reach_site(const struct ptx_function *kernel, const struct scope *sites, size_t site_count)
{
    for (size_t i = 0; i < site_count; i++) {
        const struct ptx_function *function = sites[i].function;
        if (function == kernel)
            return true;
        if (!function->is_kernel && name_map_find(&kernel->module->function_names, function->name))
            return true;
    }
    return false;
}

static const struct problem *judge_if_reaching(const struct site_question *question, const struct ptx_function *kernel)
{
    struct kernel_survey survey;
    survey_create(question->image, kernel, &survey);

    bool reaches = false;
    VEC_EACH(function, survey.functions)
        reaches |= number_map_get(&question->functions, (uintptr_t)*function) != NULL;

    const struct problem *problem = reaches ? judge(question->arena, &survey, question->gpu_architecture) : NULL;
    survey_release(&survey);
    return problem;
}

const struct problem *unsupported_kernel_at(struct arena *arena, const struct library *library,
                                            unsigned gpu_architecture, const struct scope *sites, size_t site_count)
{
    struct site_question question = {arena, site_count ? link_library(arena, library) : NULL, gpu_architecture};
    if (!question.image)
        return NULL;
    for (size_t i = 0; i < site_count; i++)
        number_map_put(&question.functions, (uintptr_t)sites[i].function, &question);

    const struct problem *problem = NULL;
    VEC_EACH(unit, library->units)
        VEC_EACH(function, symbols_module(*unit)->functions)
            if (!problem && (*function)->is_kernel && may_reach_site(*function, sites, site_count))
                problem = judge_if_reaching(&question, *function);

    number_map_release(&question.functions);
    image_destroy(question.image);
    return problem;
}

// All the kernels

static void judge_module(struct arena *arena, struct image *image, const struct ptx_module *module,
                         unsigned gpu_architecture, problem_list *problems)
{
    VEC_EACH(function, module->functions) {
        if (!(*function)->is_kernel)
            continue;

        struct kernel_survey survey;
        survey_create(image, *function, &survey);
        problem_list_add(problems, judge(arena, &survey, gpu_architecture));
        survey_release(&survey);
    }
}

void unsupported_kernels_of(struct arena *arena, const struct library *library, unsigned gpu_architecture,
                            const source_list *sources, problem_list *problems)
{
    struct image *image = link_library(arena, library);
    if (!image)
        return;

    size_t examined = 0;
    VEC_EACH(source, *sources) {
        VEC_EACH(unit, source->package->units) {
            if (source->level < DEBUG_LINES || examined > MOST_PTX_EXAMINED)
                continue;
            judge_module(arena, image, symbols_module(*unit), gpu_architecture, problems);
            examined += symbols_module(*unit)->size;
        }
    }
    image_destroy(image);
}
