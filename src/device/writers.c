// Which launch or copy last changed each byte of global memory. A launch's part is found by comparing the pages that
// its history saved with what they have become, so a write that changed nothing is not seen.
#include <emmintrin.h>

#include "device/inspect.h"
#include "device/state.h"

enum { PAGE = 4096, MASK_WORDS = PAGE / 64 };

struct writer {
    enum { BY_LAUNCH, BY_COPY, BY_HOST_COPY, BY_FILL, BY_USER } kind;
    const char *kernel;
    uint64_t launch;
    uint32_t newest_region; // A later one at the same address is not what it wrote.
    const uint64_t *origin;
};

// The bytes of a page that are one writer's, unless an earlier layer in the list has them too.
struct layer {
    struct layer *next;
    size_t writer;
    bool is_whole;
    uint64_t mask[]; // Unless it is whole.
};

struct writers {
    VEC(struct writer) all;
    struct number_map pages; // To the newest layer.
};

static void free_layers(struct layer *layer)
{
    for (struct layer *next; layer; layer = next) {
        next = layer->next;
        free(layer);
    }
}

void writers_destroy(struct writers *writers)
{
    if (!writers)
        return;
    for (size_t i = 0; i < writers->pages.capacity; i++)
        free_layers(writers->pages.entries[i].value);
    number_map_release(&writers->pages);
    VEC_FREE(writers->all);
    free(writers);
}

static void add_writer(struct process *process, struct writer writer, const uint64_t *origin)
{
    process->writers = process->writers ? process->writers : NEW(struct writers);
    writer.newest_region = process->gpu.memory.serial;
    writer.origin = origin ? keep_origin(process, origin) : NULL;
    VEC_PUSH(process->writers->all, writer);
}

// Takes the bytes out of the layers, and drops those that are left empty.
static void uncover(struct layer **link, const uint64_t *mask)
{
    while (*link && !(*link)->is_whole) {
        struct layer *layer = *link;
        uint64_t left = 0;
        for (size_t i = 0; i < MASK_WORDS; i++)
            left |= layer->mask[i] &= ~mask[i];
        if (left) {
            link = &layer->next;
        } else {
            *link = layer->next;
            free(layer);
        }
    }
}

// Gives bytes to the newest writer. A null mask is the whole page.
static void claim(struct writers *writers, uint64_t page, const uint64_t *mask)
{
    struct layer *top = number_map_get(&writers->pages, page);
    size_t writer = writers->all.count - 1;
    if (!mask) {
        free_layers(top);
        top = NULL;
    }
    if (!top || top->writer != writer) {
        struct layer *layer = allocate(sizeof *layer + (mask ? MASK_WORDS * sizeof *mask : 0));
        *layer = (struct layer){top, writer, !mask};
        number_map_put(&writers->pages, page, top = layer);
    }
    if (!mask || top->is_whole)
        return;
    for (size_t i = 0; i < MASK_WORDS; i++)
        top->mask[i] |= mask[i];
    uncover(&top->next, mask);
}

// Without `before`, all the bytes count as changed.
static void claim_range(struct writers *writers, uint64_t address, size_t size, const uint8_t *before,
                        const uint8_t *now)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t first = (address + done) % PAGE;
        uint64_t mask[MASK_WORDS] = {0}, any = !before;
        part = MIN(size - done, PAGE - first);
        for (size_t i = 0, count; i < part && (before || part < PAGE); i += count) {
            count = (first + i) % 16 || part - i < 16 ? 1 : 16;
            uint64_t changed =
                !before ? low_bits(UINT64_MAX, (unsigned)count)
                : count == 1
                    ? before[done + i] != now[done + i]
                    : (uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(before + done + i)),
                                                                  _mm_loadu_si128((const void *)(now + done + i))));
            mask[(first + i) / 64] |= changed << (first + i) % 64;
            any |= changed;
        }
        if (any)
            claim(writers, (address + done) / PAGE, before || part < PAGE ? mask : NULL);
    }
}

void writers_note_launch(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size)
{
    struct process *process = context;
    const struct work *work = process->device->current;
    if (!work || !work->launch || process->real)
        return;
    if (!process->writers || VEC_LAST(process->writers->all).launch != launch_number(work->launch))
        add_writer(process,
                   (struct writer){BY_LAUNCH, kernel_describe(launch_describe(work->launch)->kernel)->function->name,
                                   launch_number(work->launch)},
                   work->request.origin);
    claim_range(process->writers, address, size, before, now);
}

void writers_note_transfer(struct process *process, const struct request *request)
{
    const struct fill_request *fill = &request->fill;
    bool fills = request->kind == REQUEST_FILL;
    struct copy_request copy = fills ? (struct copy_request){{fill->address, fill->pitch},
                                                             {0},
                                                             fill->width * fill->element_size,
                                                             fill->height,
                                                             1}
                                     : request->copy;
    if (!process->device->options.debugging || !memory_map_find(&process->gpu.memory, copy.to.address))
        return;
    const struct region *source = fills ? NULL : memory_map_find(&process->gpu.memory, copy.from.address);
    bool from_host = !source || source->kind == REGION_PINNED || source->kind == REGION_REGISTERED;
    add_writer(process, (struct writer){fills ? BY_FILL : from_host ? BY_HOST_COPY : BY_COPY}, request->origin);
    for (uint64_t z = 0; z < copy.depth; z++)
        for (uint64_t y = 0; y < copy.height; y++)
            claim_range(process->writers, copy.to.address + z * copy.to.slice_pitch + y * copy.to.pitch, copy.width,
                        NULL, NULL);
}

void device_note_user_write(struct device *device, uint64_t address, size_t size)
{
    struct process *process;
    if (!device_find_region(device, address, &process))
        return;
    add_writer(process, (struct writer){BY_USER}, NULL);
    claim_range(process->writers, address, size, NULL, NULL);
}

static const struct writer *last_writer(const struct writers *writers, uint64_t address, size_t size)
{
    const struct writer *last = NULL;
    for (uint64_t at = address; writers && at < address + size; at++) {
        const struct layer *layer = number_map_get(&writers->pages, at / PAGE);
        while (layer && !layer->is_whole && !(layer->mask[at % PAGE / 64] >> at % 64 & 1))
            layer = layer->next;
        if (layer && (!last || last < &writers->all.items[layer->writer]))
            last = &writers->all.items[layer->writer];
    }
    return last;
}

static void add_launch(const struct device *device, const struct writer *writer, const char *name, struct text *text)
{
    AUTO_FREE char *kernel = demangle_briefly(writer->kernel);
    if (device->current && device->current->launch && launch_number(device->current->launch) == writer->launch)
        text_format(text, "%s was last changed before the start of history, by this launch of %s", name, kernel);
    else
        text_format(text, "%s was last changed by an earlier launch: number %lu, of %s", name, writer->launch, kernel);
}

void device_describe_writer(struct device *device, uint64_t address, size_t size, const char *name, struct text *text)
{
    static const char *const deeds[] = {[BY_COPY] = "a copy within the device",
                                        [BY_HOST_COPY] = "a copy from the host",
                                        [BY_FILL] = "a memset",
                                        [BY_USER] = "you, in the debugger"};
    struct process *process = NULL;
    const struct region *region = device_find_region(device, address, &process);
    if (device->options.kind == ON_GPU || device->is_replay) {
        text_format(text,
                    "%s was last changed before the start of history. Earlier writers are not known on a real GPU or "
                    "in a capture.",
                    name);
        return;
    }
    const struct writer *writer = region ? last_writer(process->writers, address, size) : NULL;
    bool host_can_write = !region || region->kind == REGION_MANAGED || region->kind == REGION_PINNED;
    if (!writer || writer->newest_region < region->serial) {
        text_format(text, "No kernel or copy is known to have changed %s%s.", name,
                    host_can_write ? ". Host code can write that memory directly"
                    : region->name ? ", so it has its initial value"
                                   : " since it was allocated");
        return;
    }
    AUTO_FREE char *site = host_site(process->pid, writer->origin);
    if (writer->kind == BY_LAUNCH)
        add_launch(device, writer, name, text);
    else
        text_format(text, "%s was written by %s", name, deeds[writer->kind]);
    text_format(text, "%s%s%s.", site ? ", at " : "", site ? site : "",
                host_can_write ? ", unless host code has written it directly since" : "");
}
