// cp.async.bulk.tensor, cp.reduce.async.bulk.tensor and their prefetch. tensor_box.h says which bytes they move.
#include "engine/ops/tensor_copy.h"

#include "engine/access.h"
#include "engine/ops/bulk.h"
#include "engine/ops/tensor_elements.h"
#include "engine/shared_ranks.h"
#include "engine/tracing.h"

enum { MAP_ALIGNMENT = 64, SHARED_BOX_ALIGNMENT = 128, ATOMS_WITH_FLIP = 2 };

// One lane's copy.
struct lane_copy {
    struct warp *warp;
    const struct op *op;
    unsigned lane;

    struct tensor_map map;
    struct tensor_box box;
    uint8_t *bytes; // The box's rows, with no gaps and no swizzle.
};

static void lane_copy_release(struct lane_copy *copy)
{
    VEC_FREE(copy->box.rows);
    free(copy->bytes);
}

#define AUTO_RELEASE_COPY __attribute__((cleanup(lane_copy_release)))

static uint64_t argument(const struct lane_copy *copy, unsigned index)
{
    return lane_get(copy->warp, copy->op->args[index], copy->lane);
}

static uint32_t box_bytes(const struct lane_copy *copy)
{
    return (uint32_t)copy->box.rows.count * copy->box.row_bytes;
}

// From here on, a function that gives a bool gives false if the warp has stopped.

static bool transfer(const struct lane_copy *copy, uint64_t address, void *bytes, size_t size, uint32_t mode)
{
    return access_copy(copy->warp, copy->op, copy->lane, address, bytes, size, mode);
}

static bool is_aligned(const struct lane_copy *copy, uint64_t address, uint32_t alignment, enum access_kind access)
{
    if (address % alignment == 0)
        return true;

    warp_fault(copy->warp, copy->op, copy->lane, (struct fault){FAULT_MISALIGNED, access, address, alignment});
    return false;
}

static const char *unmodelled_feature(const struct tensor_map *map, bool stores)
{
    if (tensor_map_is_padded(map) && stores)
        return "elements that are padded in shared memory, to global memory";
    if (map->atomicity == ATOMS_WITH_FLIP)
        return "the swizzle that flips 8 bytes";
    if (map->was_tf32 && !tensor_map_is_tf32(map))
        return "a map whose type was tf32 and has been replaced";
    return NULL;
}

static bool read_map(struct lane_copy *copy)
{
    CUtensorMap bytes;
    uint64_t address = argument(copy, TENSOR_ARG_MAP);
    if (!is_aligned(copy, address, MAP_ALIGNMENT, ACCESS_READ) ||
        !transfer(copy, address, &bytes, sizeof bytes, MEMORY_GLOBAL | MEMORY_READ | MEMORY_OPAQUE))
        return false;

    copy->map = tensor_map_decode(&bytes);
    const char *problem = tensor_map_problem(&copy->map);
    if (!memcmp(&bytes, &(CUtensorMap){0}, sizeof bytes))
        problem = "it is all zeros";
    if (problem) {
        warp_fail(copy->warp, copy->op, copy->lane, FAULT_ILLEGAL, "the tensor map at %#lx is invalid: %s", address,
                  problem);
        return false;
    }

    const char *feature = unmodelled_feature(&copy->map, copy->op->tensor_copy->stores);
    if (feature)
        warp_fail(copy->warp, copy->op, copy->lane, FAULT_UNSUPPORTED, "a tensor copy with %s", feature);
    return !feature;
}

static struct tensor_request read_request(const struct lane_copy *copy)
{
    const struct tensor_copy *form = copy->op->tensor_copy;
    struct tensor_request request = {.mode = form->mode, .stores = form->stores, .rank = form->rank};

    for (unsigned i = 0; i < COUNT_OF(request.coordinates); i++)
        request.coordinates[i] = (int32_t)argument(copy, TENSOR_ARG_COORDINATES + i);
    for (unsigned i = 0; i < COUNT_OF(request.offsets); i++)
        request.offsets[i] = (uint16_t)argument(copy, TENSOR_ARG_OFFSETS + i);
    return request;
}

static bool find_box(struct lane_copy *copy)
{
    if (!read_map(copy))
        return false;

    char why[200];
    struct tensor_request request = read_request(copy);
    if (tensor_request_is_illegal(&copy->map, &request, why, sizeof why)) {
        warp_fail(copy->warp, copy->op, copy->lane, FAULT_ILLEGAL, "a tensor copy cannot run: %s", why);
        return false;
    }

    tensor_box_find(&copy->box, &copy->map, &request);
    return is_aligned(copy, copy->map.address, tensor_map_alignment(&copy->map),
                      request.stores ? ACCESS_WRITE : ACCESS_READ);
}

// Reads or writes the box's bytes at a shared address. A store does not read what lies outside the tensor.
static bool transfer_chunks(const struct lane_copy *copy, uint64_t start, uint32_t mode)
{
    const struct tensor_box *box = &copy->box;
    for (size_t i = 0; i < box->rows.count; i++) {
        uint32_t end = mode & MEMORY_WRITE ? box->row_bytes : box->rows.items[i].end;
        for (uint32_t at = 0; at < end; at += TENSOR_CHUNK_BYTES) {
            uint64_t address = tensor_swizzled_address(&copy->map, start + i * box->pitch + at);
            if (!transfer(copy, address, copy->bytes + i * box->row_bytes + at, TENSOR_CHUNK_BYTES, mode))
                return false;
        }
    }
    return true;
}

static uint32_t shared_span(const struct lane_copy *copy)
{
    return (uint32_t)align_up(copy->box.rows.count * copy->box.pitch, tensor_map_swizzle_bytes(&copy->map));
}

// A box with no gaps is swizzled first and then written in one piece, which is much quicker.
static bool write_box(const struct lane_copy *copy, uint64_t start)
{
    const uint32_t mode = MEMORY_SHARED | MEMORY_WRITE;
    uint32_t size = box_bytes(copy);
    if (shared_span(copy) != size)
        return transfer_chunks(copy, start, mode | MEMORY_PROBE) && transfer_chunks(copy, start, mode);

    AUTO_FREE uint8_t *swizzled = allocate(size);
    for (uint32_t at = 0; at < size; at += TENSOR_CHUNK_BYTES)
        memcpy(swizzled + (tensor_swizzled_address(&copy->map, start + at) - start), copy->bytes + at,
               TENSOR_CHUNK_BYTES);
    return transfer(copy, start, swizzled, size, mode | MEMORY_PROBE) && transfer(copy, start, swizzled, size, mode);
}

static bool read_rows(const struct lane_copy *copy)
{
    uint8_t *bytes = copy->bytes;
    tensor_fill(&copy->map, bytes, box_bytes(copy));

    VEC_EACH(row, copy->box.rows) {
        uint32_t size = row->end - row->first;
        if (!transfer(copy, row->address + row->first, bytes + row->first, size, MEMORY_GLOBAL | MEMORY_READ))
            return false;

        tensor_round_loaded(&copy->map, bytes + row->first, size);
        bytes += copy->box.row_bytes;
    }
    return true;
}

// Sixteen elements of 4 or 6 bits get a chunk to themselves. PTX leaves the rest of it undefined, and here it is zero.
static void pad_rows(struct lane_copy *copy)
{
    uint32_t group_bytes = 2 * tensor_map_element_bits(&copy->map);
    size_t group_count = box_bytes(copy) / group_bytes;
    uint8_t *padded = allocate(group_count * TENSOR_CHUNK_BYTES);
    for (size_t i = 0; i < group_count; i++)
        memcpy(padded + i * TENSOR_CHUNK_BYTES, copy->bytes + i * group_bytes, group_bytes);

    free(copy->bytes);
    copy->bytes = padded;
    copy->box.row_bytes = copy->box.row_bytes / group_bytes * TENSOR_CHUNK_BYTES;
    copy->box.pitch = MAX(copy->box.pitch, copy->box.row_bytes);
}

static struct async_extent global_extent(const struct tensor_box *box)
{
    struct async_extent extent = {0};
    VEC_EACH(row, box->rows)
        if (row->first != row->end)
            extent_add(&extent, row->address + row->first, row->end - row->first);
    return extent;
}

static struct async_extent shared_extent(const struct lane_copy *copy, uint64_t start)
{
    return (struct async_extent){EXTENT_MEMORY, box_bytes(copy), start, shared_span(copy)};
}

// With .cta_group::2, the barrier may be in the other block of the pair that receives the bytes. A multicast signals
// the even block of each pair or the odd one, as the barrier that it names is in an even block or an odd one.
static uint64_t signalled_mbarrier(const struct lane_copy *copy, uint64_t to)
{
    uint64_t named = argument(copy, TENSOR_ARG_MBARRIER);
    if (!copy->op->tensor_copy->signals_pair)
        return receiving_mbarrier(named, to);
    if (!copy->op->tensor_copy->multicasts)
        return named;

    const struct block *issuer = copy->warp->block;
    uint32_t rank = (shared_owner_rank(issuer, to) & ~1U) | (shared_owner_rank(issuer, named) & 1);
    return shared_address_in_block(SHARED_WINDOW + (uint32_t)named, rank);
}

// Describes the part of the box that lies inside the tensor. No row has more of that than `longest` bytes.
static void trace_box(const struct lane_copy *copy, const struct tracer *tracer, uint64_t start, uint32_t longest)
{
    for (size_t i = 0; i < copy->box.rows.count; i++) {
        const struct tensor_row *row = &copy->box.rows.items[i];
        uint32_t end = MIN(row->end, longest);

        for (uint32_t at = row->first; at < end; at += TENSOR_CHUNK_BYTES) {
            uint64_t chunk = tensor_swizzled_address(&copy->map, start + i * copy->box.pitch + at);
            struct data_place in_box = data_in_memory(copy->lane, chunk);
            struct data_place in_tensor = data_in_memory(copy->lane, row->address + at);
            uint32_t size = MIN(end - at, TENSOR_CHUNK_BYTES);

            if (copy->op->tensor_copy->stores)
                tracer->move(copy->warp, copy->op, in_tensor, in_box, size, copy->op->operation != NO_REDUCTION);
            else
                tracer->move(copy->warp, copy->op, in_box, in_tensor, size, false);
        }
    }
}

static bool load_for_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    AUTO_RELEASE_COPY struct lane_copy copy = {warp, op, lane};
    uint64_t destinations[MOST_DESTINATIONS] = {argument(&copy, TENSOR_ARG_SHARED)};
    if (!find_box(&copy) || !is_aligned(&copy, destinations[0], SHARED_BOX_ALIGNMENT, ACCESS_WRITE))
        return false;

    copy.bytes = allocate(box_bytes(&copy));
    if (!read_rows(&copy))
        return false;

    // The barrier counts no padding.
    uint32_t counted_bytes = box_bytes(&copy);
    if (tensor_map_is_padded(&copy.map))
        pad_rows(&copy);

    size_t count = 1;
    if (op->tensor_copy->multicasts)
        count = multicast_destinations(destinations[0], (uint16_t)argument(&copy, TENSOR_ARG_BLOCK_MASK), destinations);

    const struct tracer *tracer = tracer_for(warp, op);
    struct async_extent source = global_extent(&copy.box);
    for (size_t i = 0; i < count; i++) {
        struct async_operation load = {
            .kind = ASYNC_TENSOR_COPY,
            .lanes = lane_bit(lane),
            .reads = {source},
            .writes = shared_extent(&copy, destinations[i]),
            .mbarrier = signalled_mbarrier(&copy, destinations[i]),
            .mbarrier_bytes = counted_bytes,
        };
        if (!write_box(&copy, destinations[i]) || !bulk_add_operation(warp, op, batch, &load))
            return false;
        if (tracer && !tensor_map_is_padded(&copy.map))
            trace_box(&copy, tracer, destinations[i], copy.box.row_bytes);
    }
    return true;
}

// A GPU stores whole chunks, so it also overwrites what follows a tensor's row up to a multiple of 16 bytes. A program
// cannot avoid that, so it is no fault where an allocation ends before the chunk does.
static void extend_rows_to_chunks(struct lane_copy *copy)
{
    VEC_EACH(row, copy->box.rows) {
        uint32_t end = (uint32_t)align_up(row->end, TENSOR_CHUNK_BYTES);
        if (end != row->end && access_copy(copy->warp, NULL, copy->lane, row->address + end - 1, NULL, 1,
                                           MEMORY_GLOBAL | MEMORY_READ | MEMORY_PROBE))
            row->end = end;
    }
}

static bool write_rows(const struct lane_copy *copy, uint32_t mode)
{
    uint8_t *bytes = copy->bytes;
    VEC_EACH(row, copy->box.rows) {
        if (!transfer(copy, row->address, bytes, row->end, mode))
            return false;
        bytes += copy->box.row_bytes;
    }
    return true;
}

static bool reduce_rows(const struct lane_copy *copy, struct bulk_batch *batch)
{
    struct bulk_reduction how;
    if (!tensor_reduction(&copy->map, copy->op->operation, &how)) {
        warp_fail(copy->warp, copy->op, copy->lane, FAULT_ILLEGAL,
                  "a tensor copy cannot run: its reduction does not exist for its map's type, which is %s",
                  tensor_map_type_name(&copy->map));
        return false;
    }

    const uint8_t *bytes = copy->bytes;
    VEC_EACH(row, copy->box.rows) {
        if (!bulk_add_reduction(copy->warp, copy->op, copy->lane, batch, how, row->address, bytes, row->end))
            return false;
        bytes += copy->box.row_bytes;
    }
    return true;
}

static bool store_for_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    AUTO_RELEASE_COPY struct lane_copy copy = {warp, op, lane};
    uint64_t from = argument(&copy, TENSOR_ARG_SHARED);
    if (!find_box(&copy) || !is_aligned(&copy, from, SHARED_BOX_ALIGNMENT, ACCESS_READ))
        return false;

    uint32_t longest_row = 0;
    VEC_EACH(row, copy.box.rows)
        longest_row = MAX(longest_row, row->end);

    extend_rows_to_chunks(&copy);
    copy.bytes = allocate(box_bytes(&copy));
    if (!transfer_chunks(&copy, from, MEMORY_SHARED | MEMORY_READ))
        return false;

    const uint32_t mode = MEMORY_GLOBAL | MEMORY_WRITE;
    if (op->operation != NO_REDUCTION) {
        if (!reduce_rows(&copy, batch))
            return false;
    } else if (!write_rows(&copy, mode | MEMORY_PROBE) || !write_rows(&copy, mode)) {
        return false;
    }

    const struct tracer *tracer = tracer_for(warp, op);
    if (tracer)
        trace_box(&copy, tracer, from, longest_row);

    struct async_operation store = {
        .kind = ASYNC_TENSOR_COPY,
        .lanes = lane_bit(lane),
        .reads = {shared_extent(&copy, from)},
        .writes = global_extent(&copy.box),
        .queue = QUEUE_BULK_COPIES,
    };
    return bulk_add_operation(warp, op, batch, &store);
}

// Caches change no result, but a GPU faults on a prefetch as it would on the load.
static bool prefetch_for_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    AUTO_RELEASE_COPY struct lane_copy copy = {warp, op, lane};
    return find_box(&copy);
}

const struct op *load_tensor_box(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, load_for_lane);
}

const struct op *store_tensor_box(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, store_for_lane);
}

const struct op *prefetch_tensor_box(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, prefetch_for_lane);
}
