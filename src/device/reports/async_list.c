// Sums up the operations that a block has in flight.
#include "device/pipeline.h"
#include "device/process.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/reports/shared_names.h"
#include "device/reports/thread_sets.h"
#include "device/state.h"
#include "device/timeline/visit.h"
#include "device/work.h"
#include "engine/blocks.h"
#include "engine/in_flight.h"
#include "engine/mbarriers.h"
#include "engine/shared_ranks.h"

// Operations that are shown as one: those that the warps of one block issued at the same place, in the same group.
struct operation_run {
    struct async_operation whole; // The first of them, with extents that cover them all.
    const char *lines;
    struct thread_set threads;
    uint32_t counts[MOST_BLOCK_WARPS]; // How many each warp issued.
    uint32_t block_count;              // How many blocks a multicast is still to reach, if it is several.
    VEC(uint64_t) starts_read;
};

struct async_listing {
    struct draft draft;
    const struct block *block;
    struct arena *arena;
    VEC(struct operation_run) runs;

    const struct async_operation *latest; // The last that was not one more block of a multicast.
    size_t latest_run;
    uint32_t latest_block_count;
};

// Gathering

static const struct warp *issuer_of(const struct async_listing *listing, const struct async_operation *operation)
{
    return &listing->block->cluster->warps[operation->warp];
}

static const char *describe_lines(const struct async_listing *listing, const struct async_operation *operation)
{
    struct line_chain chain = {0};
    for (uint32_t depth = operation->call_count; depth > 0; depth--) {
        struct call_position position = operation->calls[depth - 1];
        struct call_frame call = {.function = position.code->function->source, .instruction = position.op->instruction};
        line_chain_add(&chain, scope_of_call(listing->draft.process, call));
    }
    return line_chain_finish(&chain, listing->arena);
}

// A multicast has a record for each block that it writes to, at the same place in each.
static bool are_one_multicast(const struct async_listing *listing, const struct async_operation *a,
                              const struct async_operation *b)
{
    if (a->kind != ASYNC_BULK_COPY && a->kind != ASYNC_TENSOR_COPY)
        return false;
    if (a->warp != b->warp || a->lanes != b->lanes || a->op != b->op || a->reads[0].start != b->reads[0].start)
        return false;
    if (!in_window(a->writes.start, SHARED_WINDOW) || !in_window(b->writes.start, SHARED_WINDOW))
        return false;

    uint64_t first = a->writes.start;
    uint64_t second = b->writes.start;
    struct dim3 first_block = warp_shared_owner(issuer_of(listing, a), &first);
    struct dim3 second_block = warp_shared_owner(issuer_of(listing, b), &second);
    return first == second && !dim3_equal(first_block, second_block);
}

// One tile often takes a dozen operations, which all end together.
static bool belongs_to_run(const struct async_listing *listing, const struct async_operation *operation,
                           const char *lines, const struct operation_run *run)
{
    const struct async_operation *first = &run->whole;
    if (operation->kind != first->kind)
        return false;
    if (issuer_of(listing, operation)->block != issuer_of(listing, first)->block)
        return false;

    bool is_in_same_group = operation->queue == first->queue && operation->group == first->group;
    bool ends_alike = operation->commits == first->commits && operation->mbarrier_key == first->mbarrier_key;
    return is_in_same_group && ends_alike && string_equal(lines, run->lines);
}

static bool comes_before(const struct async_operation *a, const struct async_operation *b)
{
    return a->queue != QUEUE_NONE && a->queue == b->queue && a->group < b->group;
}

static uint64_t extent_end(struct async_extent extent)
{
    return extent.start + MAX(extent.span, extent.bytes);
}

static void widen_extent(struct async_extent *whole, struct async_extent part)
{
    if (whole->space == EXTENT_NONE) {
        *whole = part;
        return;
    }
    if (part.space != whole->space)
        return;

    uint64_t end = MAX(extent_end(*whole), extent_end(part));
    whole->start = MIN(whole->start, part.start);
    whole->span = end - whole->start;
    whole->bytes = (uint32_t)MIN((uint64_t)whole->bytes + part.bytes, whole->span);
}

// The warps of a warpgroup all read one matrix, which counts once.
static void add_read(struct operation_run *run, size_t index, struct async_extent read)
{
    VEC_EACH(start, run->starts_read)
        if (*start == read.start && run->whole.reads[index].space != EXTENT_NONE)
            return;

    VEC_PUSH(run->starts_read, read.start);
    widen_extent(&run->whole.reads[index], read);
}

static struct operation_run *find_or_start_run(struct async_listing *listing, const struct async_operation *operation)
{
    const char *lines = describe_lines(listing, operation);
    VEC_EACH(run, listing->runs)
        if (belongs_to_run(listing, operation, lines, run))
            return run;

    struct operation_run run = {.whole = *operation, .lines = lines};
    memset(run.whole.reads, 0, sizeof run.whole.reads);
    run.whole.writes = (struct async_extent){0};

    // A warp that lags still has groups that the others have waited for, and the oldest are shown first.
    size_t at = 0;
    while (at < listing->runs.count && !comes_before(operation, &listing->runs.items[at].whole))
        at++;
    VEC_INSERT(listing->runs, at, run);
    return &listing->runs.items[at];
}

static void gather(void *context, const struct async_operation *operation)
{
    struct async_listing *listing = context;
    const struct warp *issuer = issuer_of(listing, operation);
    bool is_for_block = operation->mbarrier_key != NO_MBARRIER &&
                        mbarrier_block(listing->block->cluster, operation->mbarrier_key) == listing->block;
    if (issuer->block != listing->block && !is_for_block)
        return;

    if (listing->latest && are_one_multicast(listing, listing->latest, operation)) {
        listing->latest_block_count++;
        listing->runs.items[listing->latest_run].block_count = listing->latest_block_count;
        return;
    }

    struct operation_run *run = find_or_start_run(listing, operation);
    listing->latest = operation;
    listing->latest_run = (size_t)(run - listing->runs.items);
    listing->latest_block_count = 1;

    for (size_t i = 0; i < MOST_ASYNC_READS; i++)
        add_read(run, i, operation->reads[i]);
    widen_extent(&run->whole.writes, operation->writes);
    run->threads.lanes[issuer->index] |= operation->lanes;
    run->counts[issuer->index]++;
}

// Wording

// The opcode as far as it says what kind of operation this is: without its state spaces, shapes and types.
static const char *name_instruction(const struct async_listing *listing, const struct async_operation *operation)
{
    const struct ptx_function *function = operation->code->function->source;
    const char *opcode = function->body->instructions[operation->op->instruction].parsed->text;
    size_t length = strcspn(opcode, ".");

    while (opcode[length] == '.') {
        size_t word = strcspn(opcode + length + 1, ".");
        if (word_index("reduce|async|bulk|tensor|mma_async|mma|sp|cp|ld|st|commit", opcode + length + 1, word) < 0)
            break;
        length += 1 + word;
    }
    return arena_string(listing->arena, opcode, length);
}

// An address that has no block's rank in it means the issuer's own shared memory.
static const char *name_as_issued(const struct async_listing *listing, const struct shared_namer *namer,
                                  const struct async_operation *operation, uint64_t address, uint64_t size)
{
    return name_shared(namer, shared_address_with_rank(issuer_of(listing, operation)->block, address), size);
}

static void add_extent(struct async_listing *listing, const struct shared_namer *namer,
                       const struct async_operation *operation, struct async_extent extent)
{
    enum { COLUMN_BITS = 16 };
    struct text *text = &listing->draft.message;
    text_add(text, text->length ? "; " : "");

    if (extent.space == EXTENT_REGISTERS) {
        text_add(text, "registers");
    } else if (extent.space == EXTENT_TENSOR_MEMORY) {
        text_format(text, "tensor memory from column %lu", low_bits(extent.start, COLUMN_BITS));
    } else if (in_window(extent.start, SHARED_WINDOW)) {
        uint64_t size = extent_end(extent) - extent.start;
        text_format(text, "%u bytes at %s", extent.bytes,
                    name_as_issued(listing, namer, operation, extent.start, size));
    } else {
        text_format(text, "%u bytes at 0x%lx", extent.bytes, extent.start);
        struct memory_object object = object_near(&listing->draft, extent.start);
        if (object.kind != OBJECT_NONE) {
            text_add(text, ", ");
            add_position(&listing->draft, object, extent.start, 0);
        }
    }
}

static const char *describe_extents(struct async_listing *listing, const struct shared_namer *namer,
                                    const struct async_operation *operation, const struct async_extent *extents,
                                    size_t count)
{
    struct text *text = &listing->draft.message;
    for (size_t i = 0; i < count; i++)
        if (extents[i].space != EXTENT_NONE && (extents[i].bytes || extents[i].space != EXTENT_MEMORY))
            add_extent(listing, namer, operation, extents[i]);

    const char *words = text->length ? arena_format(listing->arena, "%s", text_string(text)) : NULL;
    text_release(text);
    return words;
}

static const char *describe_completion(const struct async_listing *listing, const struct shared_namer *namer,
                                       const struct async_operation *operation)
{
    static const char *const waits[] = {
        [QUEUE_COPIES] = "cp.async.wait_group",    [QUEUE_BULK_COPIES] = "cp.async.bulk.wait_group",
        [QUEUE_WARPGROUP] = "wgmma.wait_group",    [QUEUE_TENSOR_CORE] = "the mbarrier of a later tcgen05.commit",
        [QUEUE_TENSOR_LOADS] = "tcgen05.wait::ld", [QUEUE_TENSOR_STORES] = "tcgen05.wait::st",
    };

    if (operation->mbarrier_key != NO_MBARRIER)
        return name_as_issued(listing, namer, operation, operation->mbarrier, sizeof(union mbarrier));

    bool has_groups = operation->queue <= QUEUE_WARPGROUP;
    if (!has_groups)
        return waits[operation->queue];
    if (!operation->commits)
        return arena_format(listing->arena, "a commit, and then %s", waits[operation->queue]);
    return arena_format(listing->arena, "%s %u%s", waits[operation->queue], operation->commits - 1,
                        operation->commits > 1 ? " or less" : "");
}

static struct async_summary summarise(struct async_listing *listing, const struct shared_namer *namer,
                                      const struct operation_run *run)
{
    struct async_operation shown = run->whole;
    const struct async_operation *whole = &shown;
    if (run->block_count > 1) { // Its places are named as the issuing block's own.
        warp_shared_owner(issuer_of(listing, whole), &shown.writes.start);
        warp_shared_owner(issuer_of(listing, whole), &shown.mbarrier);
    }

    struct async_summary summary = {
        .instruction = name_instruction(listing, whole),
        .place = run->lines,
        .reads = describe_extents(listing, namer, whole, whole->reads, whole->has_read ? 0 : MOST_ASYNC_READS),
        .writes = describe_extents(listing, namer, whole, &whole->writes, 1),
        .completion = describe_completion(listing, namer, whole),
    };
    if (run->block_count > 1)
        summary.writes = arena_format(listing->arena, "%s, in each of %u blocks", summary.writes, run->block_count);
    if (whole->kind == ASYNC_TENSOR_COPY && !whole->has_read && !summary.reads)
        summary.reads = "nothing, because its box is outside the tensor";

    for (unsigned warp = 0; warp < MOST_BLOCK_WARPS; warp++)
        summary.count = MAX(summary.count, run->counts[warp]);

    AUTO_TEXT struct text threads = {0};
    add_thread_set(&threads, &run->threads);
    const struct block *issuer = issuer_of(listing, whole)->block;
    if (issuer != listing->block)
        text_format(&threads, " of block (%u,%u,%u)", issuer->index.x, issuer->index.y, issuer->index.z);
    summary.threads = arena_format(listing->arena, "%s", text_string(&threads));
    return summary;
}

void device_list_async(struct device *device, struct thread thread, struct arena *arena, async_summary_list *list)
{
    struct async_listing listing = {
        .draft = draft_on_device(device_current_work(device), thread, FINDING_DEADLOCK),
        .block = thread.warp->block,
        .arena = arena,
    };
    in_flight_each(listing.block->cluster, gather, &listing);

    if (listing.runs.count) {
        struct shared_namer namer = shared_namer_create(&listing.draft, listing.block, arena);
        VEC_EACH(run, listing.runs)
            VEC_PUSH(*list, summarise(&listing, &namer, run));
        shared_namer_release(&namer);
    }

    VEC_EACH(run, listing.runs)
        VEC_FREE(run->starts_read);
    VEC_FREE(listing.runs);
    draft_discard(&listing.draft);
}
