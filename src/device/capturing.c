// Gathers a launch's code, its sources, and the memory that it can reach: whatever a word of its parameters, of its
// module's variables or of memory so reached points into.
#include <stdio.h>
#include <sys/stat.h>

#include "device/captures.h"
#include "device/real/real.h"
#include "scout/survey.h"
#include "symbols/host.h"

enum { LARGEST_SOURCE = 1 << 26 };

struct search {
    struct process *process;
    struct number_map seen;
    VEC(struct region *) found;
    uint64_t lowest, span; // Of all regions.
};

static void add_region(struct search *search, struct region *region)
{
    if (region && !number_map_get(&search->seen, (uintptr_t)region)) {
        number_map_put(&search->seen, (uintptr_t)region, region);
        VEC_PUSH(search->found, region);
    }
}

// A pointer may be to the end of its object, and then also to the start of the next.
static void follow(struct search *search, uint64_t address)
{
    for (uint64_t at = address - 1; at <= address; at++) {
        struct region *region = memory_map_nearest(&search->process->gpu.memory, at);
        if (region && at - region->start < region->size && !(region->freed && region->name))
            add_region(search, region);
    }
}

static void scan(struct search *search, const uint8_t *bytes, uint64_t size, uint64_t first)
{
    for (uint64_t at = first, word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word - search->lowest <= search->span)
            follow(search, word);
    }
}

static struct error *bring_whole(struct process *process, struct region *region)
{
    if (region->kind == REGION_REGISTERED)
        fetch_mirror(process, region);
    return !gpu_bring(&process->gpu, region, region->start, region->size, false)
               ? error_new("the GPU's memory cannot be read")
               : NULL;
}

static void find_roots(struct search *search, const struct work *work, const struct module *module,
                       const struct capture *capture)
{
    struct process *process = work->process;
    for (uint64_t at = 0, word; process->real && at + sizeof word <= capture->parameters.size; at += sizeof word) {
        memcpy(&word, capture->parameters.data + at, sizeof word);
        process->gpu.discover(process, word);
    }
    if (process->gpu.memory.regions.count) {
        const struct region *last = VEC_LAST(process->gpu.memory.regions);
        search->lowest = process->gpu.memory.regions.items[0]->start;
        search->span = last->start + last->size - search->lowest;
    }
    VEC_EACH(variable, module->variables)
        if ((*variable)->device == work->request.device || ((*variable)->kind == REGION_MANAGED))
            add_region(search, *variable);
    VEC_EACH(texture, capture->textures)
        for (unsigned level = 0; level < texture->texture.level_count; level++)
            add_region(search, memory_map_find(&process->gpu.memory, texture->texture.levels[level].address));
    scan(search, capture->parameters.data, capture->parameters.size, 0);
}

static struct error *gather_memory(const struct work *work, const struct module *module, struct capture *capture)
{
    struct search search = {work->process};
    struct error *error = NULL;
    find_roots(&search, work, module, capture);
    for (size_t i = 0; i < search.found.count && !error; i++) {
        struct region *region = search.found.items[i];
        error = region->freed ? NULL : bring_whole(work->process, region);
        uint64_t size = region->freed || error ? 0 : region->size;
        bool is_own = false;
        VEC_EACH(variable, module->variables)
            is_own |= *variable == region;
        VEC_PUSH(capture->memory, {region->start,
                                   region->size,
                                   region->kind,
                                   is_own ? region->name : NULL,
                                   region->freed,
                                   {region->bytes, size},
                                   {region->defined, region->defined ? size : 0}});
        scan(&search, region->bytes, size, -region->start % sizeof(uint64_t));
    }
    number_map_release(&search.seen);
    VEC_FREE(search.found);
    return error;
}

static void add_source(struct capture *capture, const char *path)
{
    struct stat status;
    VEC_EACH(source, capture->sources)
        if (string_equal(source->path, path))
            return;
    bool is_plain = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < LARGEST_SOURCE;
    FILE *file = is_plain ? fopen(path, "re") : NULL;
    if (!file)
        return;
    uint8_t *text = arena_allocate(&capture->arena, (size_t)status.st_size + 1);
    VEC_PUSH(capture->sources, {path, {text, fread(text, 1, (size_t)status.st_size, file)}});
    fclose(file);
}

static void gather_code(const struct module *module, const struct image *image, struct capture *capture)
{
    for (struct cursor payload = {.bytes = module->payload}; cursor_left(&payload);)
        VEC_PUSH(capture->code, cursor_slice(&payload, cursor_number(&payload, sizeof(uint64_t))));
    VEC_EACH(unit, module->sources) {
        AUTO_FREE bool *has_code = NEW_ARRAY(bool, (*unit)->files.count + 1);
        VEC_EACH(line, (*unit)->lines)
            has_code[MIN(line->file, (*unit)->files.count)] = true;
        for (size_t i = 0; i < (*unit)->files.count; i++)
            if (has_code[i] && (*unit)->files.items[i] && !is_system_source((*unit)->files.items[i]))
                add_source(capture, (*unit)->files.items[i]);
        VEC_EACH(function, (*unit)->functions)
            if (!in_window(image_function_address(image, *function), CODE_WINDOW))
                VEC_PUSH(capture->functions, {(*function)->name, image_function_address(image, *function)});
    }
}

static struct error *gather_textures(struct work *work, const struct kernel *kernel, struct capture *capture)
{
    const struct gpu *gpu = &work->process->gpu;
    struct kernel_survey survey;
    survey_create(kernel, &survey);
    const char *why_not = work->process->real ? real_why_not_on_cpu(work, &survey) : NULL;
    for (size_t i = 0; (survey.samples_textures || survey.why_not_on_cpu) && i < gpu->textures.count; i++)
        if (gpu->textures.items[i])
            VEC_PUSH(capture->textures, {i, *gpu->textures.items[i]});
    survey_release(&survey);
    return why_not ? error_new("on the GPU, it %s; capture it with --device cpu", why_not) : NULL;
}

struct error *device_capture(struct device *device, struct capture *capture)
{
    struct work *work = device->current;
    struct process *process = work->process;
    const struct launch_config *config = launch_describe(work->launch);
    const struct kernel_info *info = kernel_describe(config->kernel);
    const struct module *module = process->kernels.items[work->request.launch.kernel].module;
    *capture = (struct capture){.device = process->real ? device->options.gpu_name : "the virtual GPU",
                                .kernel = info->function->name,
                                .architecture = process->model.architecture,
                                .multiprocessors = process->gpu.multiprocessors,
                                .grid = config->grid,
                                .block = config->block,
                                .cluster = config->cluster,
                                .dynamic_shared = config->dynamic_shared,
                                .cooperative = config->cooperative,
                                .first_block = launch_next_block(work->launch),
                                .heap_limit = process->gpu.heap_limit,
                                .parameters = {config->parameters, info->parameter_bytes}};
    AUTO_FREE char *site = device_launch_site(device);
    capture->launched_at = site ? arena_format(&capture->arena, "%s", site) : NULL;
    gather_code(module, info->image, capture);
    TRY(gather_textures(work, config->kernel, capture));
    return gather_memory(work, module, capture);
}

void device_end_announcements(struct device *device)
{
    device->options.announces_launches = false;
}
