// Each page has a list of *layers*, newest first. A layer says which of the page's bytes one writer changed, and a byte
// belongs to the first layer that has it. Where values settle one by one, each of thousands of launches would keep a
// layer, so a long list is flattened into a table.
#include "device/writers.h"

#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/transfers.h"
#include "engine/launch.h"
#include "engine/simd/baseline.h"

enum {
    PAGE_BYTES = 4096,
    WORD_BITS = 64,
    MASK_WORDS = PAGE_BYTES / WORD_BITS, // A mask has a bit for each byte of a page.
    GROUP_BYTES = 16,                    // This many bytes are compared at once.
    MOST_LAYERS = 16,
};

#define NO_WRITER UINT32_MAX

struct writer_layer {
    struct writer_layer *next;
    uint32_t writer; // An index into the list of all writers.
    bool is_whole;   // It has every byte, and so it has no mask and is the last layer.
    uint32_t *table; // If a whole layer has this, it gives each byte's writer, or NO_WRITER, in place of `writer`.
    uint64_t mask[];
};

struct writers {
    VEC(struct memory_writer) all; // Oldest first.
    struct number_map pages;       // The newest layer of each page, by the page's number.
};

static void free_layers(struct writer_layer *layer)
{
    while (layer) {
        struct writer_layer *next = layer->next;
        free(layer->table);
        free(layer);
        layer = next;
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

// Giving bytes to the newest writer

static struct writer_layer *push_layer(struct writers *writers, uint64_t page, struct writer_layer *next, bool is_whole)
{
    struct writer_layer *layer = allocate(sizeof *layer + (is_whole ? 0 : MASK_WORDS * sizeof *layer->mask));
    *layer = (struct writer_layer){.next = next, .writer = (uint32_t)writers->all.count - 1, .is_whole = is_whole};
    number_map_put(&writers->pages, page, layer);
    return layer;
}

// Takes the bytes out of the layers, and drops those layers that are left empty. Gives how many with masks remain.
static size_t remove_from_layers(struct writer_layer **link, const uint64_t *mask)
{
    size_t count = 0;
    while (*link && !(*link)->is_whole) {
        struct writer_layer *layer = *link;
        uint64_t remaining = 0;
        for (size_t i = 0; i < MASK_WORDS; i++) {
            layer->mask[i] &= ~mask[i];
            remaining |= layer->mask[i];
        }

        if (remaining) {
            link = &layer->next;
            count++;
        } else {
            *link = layer->next;
            free(layer);
        }
    }
    return count;
}

// Gives the table of the last of the layers, which it takes away from that layer, or else a new one.
static uint32_t *take_table(struct writer_layer *layer)
{
    while (layer->next)
        layer = layer->next;

    uint32_t *table = layer->table;
    layer->table = NULL;
    if (table)
        return table;

    table = NEW_ARRAY(uint32_t, PAGE_BYTES);
    for (size_t at = 0; at < PAGE_BYTES; at++)
        table[at] = layer->is_whole ? layer->writer : NO_WRITER;
    return table;
}

// No byte is in two masks, so their order does not matter.
static struct writer_layer *flatten(struct writer_layer *layers)
{
    struct writer_layer *flat = NEW(struct writer_layer);
    *flat = (struct writer_layer){.writer = NO_WRITER, .is_whole = true, .table = take_table(layers)};
    for (const struct writer_layer *layer = layers; layer && !layer->is_whole; layer = layer->next)
        for (size_t i = 0; i < MASK_WORDS; i++)
            for (uint64_t bits = layer->mask[i]; bits; bits &= bits - 1)
                flat->table[i * WORD_BITS + (size_t)__builtin_ctzll(bits)] = layer->writer;

    free_layers(layers);
    return flat;
}

static void claim_whole_page(struct writers *writers, uint64_t page)
{
    free_layers(number_map_get(&writers->pages, page));
    push_layer(writers, page, NULL, true);
}

static void claim_part_of_page(struct writers *writers, uint64_t page, const uint64_t *mask)
{
    struct writer_layer *top = number_map_get(&writers->pages, page);
    if (!top || top->writer != writers->all.count - 1)
        top = push_layer(writers, page, top, false);
    if (top->is_whole)
        return;

    for (size_t i = 0; i < MASK_WORDS; i++)
        top->mask[i] |= mask[i];
    if (remove_from_layers(&top->next, mask) > MOST_LAYERS)
        top->next = flatten(top->next);
}

// Gives how many of the range's bytes lie in its first page.
static size_t size_in_page(uint64_t address, size_t size)
{
    return MIN(size, PAGE_BYTES - address % PAGE_BYTES);
}

static void mark_range(uint64_t *mask, size_t first, size_t size)
{
    for (size_t at = first, count; at < first + size; at += count) {
        count = MIN(first + size - at, WORD_BITS - at % WORD_BITS);
        mask[at / WORD_BITS] |= low_bits(UINT64_MAX, (unsigned)count) << (at % WORD_BITS);
    }
}

static uint64_t differing_bytes_64(const uint8_t *before, const uint8_t *now)
{
    uint64_t changes = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < WORD_BITS; at += GROUP_BYTES)
        changes |= (uint64_t)differing_bytes_16(before + at, now + at) << at;
    return changes;
}

// The two buffers start at byte `first` of the page. Gives whether any byte differs.
static bool mark_changes(uint64_t *mask, size_t first, size_t size, const uint8_t *before, const uint8_t *now)
{
    uint64_t all_changes = 0;
    for (size_t i = 0; i < size;) {
        size_t at = first + i;
        uint64_t changes;
        if (at % WORD_BITS == 0 && size - i >= WORD_BITS) {
            changes = differing_bytes_64(before + i, now + i);
            i += WORD_BITS;
        } else {
            changes = before[i] != now[i];
            i++;
        }

        mask[at / WORD_BITS] |= changes << (at % WORD_BITS);
        all_changes |= changes;
    }
    return all_changes != 0;
}

static void claim_range(struct writers *writers, uint64_t address, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        part = size_in_page(at, size - done);
        if (part == PAGE_BYTES) {
            claim_whole_page(writers, at / PAGE_BYTES);
            continue;
        }

        uint64_t mask[MASK_WORDS] = {0};
        mark_range(mask, at % PAGE_BYTES, part);
        claim_part_of_page(writers, at / PAGE_BYTES, mask);
    }
}

static void claim_changes(struct writers *writers, uint64_t address, size_t size, const uint8_t *before,
                          const uint8_t *now)
{
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        part = size_in_page(at, size - done);

        uint64_t mask[MASK_WORDS] = {0};
        if (mark_changes(mask, at % PAGE_BYTES, part, before + done, now + done))
            claim_part_of_page(writers, at / PAGE_BYTES, mask);
    }
}

// Noting writes

static void add_writer(struct process *process, struct memory_writer writer, const uint64_t *origin)
{
    if (!process->writers)
        process->writers = NEW(struct writers);

    writer.newest_region = process->gpu.memory.serial;
    writer.origin = origin ? process_keep_origin(process, origin) : NULL;
    VEC_PUSH(process->writers->all, writer);
}

void writers_note_launch(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size)
{
    struct process *process = context;
    const struct work *work = process->device->queue.current;
    if (!work || !work->launch)
        return;

    uint64_t number = launch_number(work->launch);
    if (!process->writers || VEC_LAST(process->writers->all).launch_number != number) {
        struct memory_writer writer = {
            .kind = WRITER_LAUNCH, .kernel = work_kernel(work)->name, .launch_number = number};
        add_writer(process, writer, work->request.origin);
    }
    claim_changes(process->writers, address, size, before, now);
}

static enum writer_kind kind_of_transfer(struct process *process, const struct request *request)
{
    if (request->kind == REQUEST_FILL)
        return WRITER_FILL;
    if (request->kind == REQUEST_WRITE_WORD)
        return WRITER_WORD;
    if (request->kind == REQUEST_ACCESS)
        return WRITER_LIBRARY;

    const struct region *source = memory_map_find(&process->gpu.memory, request->copy.from.address);
    return is_host_side(source) ? WRITER_HOST_COPY : WRITER_DEVICE_COPY;
}

void writers_note_transfer(struct process *process, const struct request *request)
{
    if (!process->device->options.debugging)
        return;
    struct transfer_shape shape = transfer_shape(request);
    if (!memory_map_find(&process->gpu.memory, shape.to.address))
        return;

    add_writer(process, (struct memory_writer){.kind = kind_of_transfer(process, request)}, request->origin);
    for (uint64_t z = 0; z < shape.depth; z++)
        for (uint64_t y = 0; y < shape.height; y++)
            claim_range(process->writers, transfer_row_address(&shape.to, y, z), shape.width);
}

void writers_note_user(struct process *process, uint64_t address, size_t size)
{
    add_writer(process, (struct memory_writer){.kind = WRITER_USER}, NULL);
    claim_range(process->writers, address, size);
}

// Looking up

static size_t find_writer(const struct writers *writers, uint64_t address)
{
    size_t at = address % PAGE_BYTES;
    const struct writer_layer *layer = number_map_get(&writers->pages, address / PAGE_BYTES);
    for (; layer; layer = layer->next) {
        if (layer->table)
            return layer->table[at];
        if (layer->is_whole || (layer->mask[at / WORD_BITS] >> (at % WORD_BITS)) & 1)
            return layer->writer;
    }
    return NO_WRITER;
}

const struct memory_writer *writers_find_last(const struct process *process, uint64_t address, size_t size)
{
    const struct writers *writers = process->writers;
    if (!writers)
        return NULL;

    size_t newest = NO_WRITER;
    for (uint64_t at = address; at < address + size; at++) {
        size_t writer = find_writer(writers, at);
        if (writer != NO_WRITER && (newest == NO_WRITER || writer > newest))
            newest = writer;
    }
    return newest == NO_WRITER ? NULL : &writers->all.items[newest];
}
