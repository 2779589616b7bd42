// Loads and stores whose lanes all fall in one object, which is checked once as a range. Anything else, including
// every bad access, goes to load_any or store_any.
//
// Throughout, `wide` says that a value has 64 bits and not 32.
#include "engine/access.h"
#include "engine/observer.h"
#include "engine/ops/atomic.h"
#include "engine/simd/gather.h"
#include "engine/simd/locate.h"
#include "engine/simd/registers.h"

// Tells whoever wants to hear of the access. Gives false if the warp has stopped.
ALWAYS_INLINE bool announce(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t size,
                            const struct row_access *found)
{
    if (LIKELY(!(warp->observed & op->memory_mode)))
        return true;

    struct access access = {found->start, found->bytes, found->region, found->offsets,
                            found->shape, lanes,        size,          op->memory_mode};
    return observe_access(warp, op, &access) && !warp_was_alarmed(warp, op);
}

// Before a write, lets the history keep the pages that it will change.
ALWAYS_INLINE void save_history(struct warp *warp, uint32_t lanes, uint32_t size, const struct row_access *found)
{
    struct launch *launch = warp->runner->launch;
    if (!found->region || !launch->history.checkpoints.count)
        return;

    if (found->shape != SCATTERED)
        history_save(launch, found->region, found->bytes + found->offsets[0],
                     found->shape == UNIFORM ? size : size * WARP_SIZE);
    else
        EACH_LANE(lane, lanes)
            history_save(launch, found->region, found->bytes + found->offsets[lane], 1);
}

// Local memory is kept in rows of 32-bit words, so there the halves of a 64-bit value are a row apart.
ALWAYS_INLINE void read_frame_row(void *to, const uint8_t *rows, uint32_t lanes, bool wide)
{
    const uint32_t *words = (const uint32_t *)rows;
    if (wide)
        WRITE_ROW(64, to, lanes, words[lane] | (uint64_t)words[lane + WARP_SIZE] << 32);
    else
        WRITE_ROW(32, to, lanes, words[lane]);
}

ALWAYS_INLINE void write_frame_row(uint8_t *rows, const void *from, uint32_t lanes, bool wide)
{
    uint32_t *words = (uint32_t *)rows;
    if (wide) {
        WRITE_ROW(32, words, lanes, ((const uint64_t *)from)[lane]);
        WRITE_ROW(32, words + WARP_SIZE, lanes, ((const uint64_t *)from)[lane] >> 32);
    } else {
        WRITE_ROW(32, words, lanes, ((const uint32_t *)from)[lane]);
    }
}

// Gives every lane the same word.
ALWAYS_INLINE void fill_row(void *to, const uint8_t *from, uint32_t lanes, bool wide)
{
    uint64_t value = wide ? *(const uint64_t *)from : *(const uint32_t *)from;
    if (wide)
        WRITE_ROW(64, to, lanes, value);
    else
        WRITE_ROW(32, to, lanes, value);
}

// Where a lane's access starts, for every space.
ALWAYS_INLINE uint8_t *lane_start(const struct row_access *found, uint32_t lane, uint32_t extra)
{
    size_t offset = found->offsets[lane] + extra;
    return found->bytes + (found->local ? (offset / 4 * WARP_SIZE + lane) * 4 + offset % 4 : offset);
}

// A read that the speculation must record has to be one range of bytes.
ALWAYS_INLINE bool can_read(const struct row_access *found)
{
    return !found->held_back || found->shape != SCATTERED;
}

// Makes a read that must be recorded read from a copy.
ALWAYS_INLINE void read_through(struct warp *warp, struct row_access *found, uint32_t size, uint8_t *copy)
{
    if (LIKELY(!found->held_back))
        return;
    speculation_copy(warp->runner->speculation, found->region, found->bytes + found->offsets[0], copy,
                     found->shape == UNIFORM ? size : (size_t)size * WARP_SIZE, MEMORY_READ);
    found->bytes = copy;
    ALL_LANES(lane)
        found->offsets[lane] = found->shape == UNIFORM ? 0 : lane * size;
}

ALWAYS_INLINE void gather_words(void *result, const struct row_access *found, uint32_t lanes)
{
    _Alignas(64) uint32_t part[WARP_SIZE];
    uint32_t *words = lanes == EVERY_LANE ? result : part;
    UNROLLED
    for (unsigned lane = 0; lane < WARP_SIZE; lane += GATHER_LANES)
        gather_part(words + lane, found->bytes, found->offsets + lane, found->size);
    if (lanes != EVERY_LANE)
        copy_row(result, part, lanes, false);
}

ALWAYS_INLINE void gather_local(void *result, const struct row_access *found, uint32_t lanes, bool wide)
{
    EACH_LANE(lane, lanes) {
        const uint32_t *words = (const uint32_t *)lane_start(found, lane, 0);
        uint64_t high = wide ? words[WARP_SIZE] : 0;
        row_set(result, wide ? WIDTH_64 : WIDTH_32, lane, high << 32 | words[0]);
    }
}

ALWAYS_INLINE void scatter_local(const void *values, const struct row_access *found, uint32_t lanes, bool wide)
{
    EACH_LANE(lane, lanes) {
        uint32_t *words = (uint32_t *)lane_start(found, lane, 0);
        uint64_t value = row_get(values, wide ? WIDTH_64 : WIDTH_32, lane);
        words[0] = (uint32_t)value;
        if (wide)
            words[WARP_SIZE] = (uint32_t)(value >> 32);
    }
}

ALWAYS_INLINE const struct op *load_word(struct warp *warp, const struct op *op, uint32_t lanes, bool wide_address,
                                         bool wide)
{
    struct row_access found;
    _Alignas(64) uint64_t copy[WARP_SIZE];
    uint32_t size = wide ? 8 : 4;
    if (UNLIKELY(!locate(warp, op, lanes, op->arg[1], wide_address, size, true, &found) || !can_read(&found)))
        return load_any(warp, op, lanes);
    if (!announce(warp, op, lanes, size, &found))
        return LEAVE;

    read_through(warp, &found, size, (uint8_t *)copy);
    void *result = row(warp, op->arg[0]);
    const uint8_t *bytes = found.bytes;
    lanes |= op->free_lanes;

    if (found.shape == CONSECUTIVE) {
        copy_row(result, bytes + found.offsets[0], lanes, wide);
    } else if (found.shape == UNIFORM && found.local) {
        read_frame_row(result, lane_start(&found, 0, 0), lanes, wide);
    } else if (found.shape == UNIFORM) {
        fill_row(result, bytes + found.offsets[0], lanes, wide);
    } else if (found.local) {
        gather_local(result, &found, lanes, wide);
    } else if (wide) {
        WRITE_ROW(64, result, lanes, *(const uint64_t *)(bytes + (int32_t)found.offsets[lane]));
    } else {
        gather_words(result, &found, lanes);
    }

    return op + 1;
}

ALWAYS_INLINE const struct op *store_word(struct warp *warp, const struct op *op, uint32_t lanes, bool wide_address,
                                          bool wide)
{
    struct row_access found;
    uint32_t size = wide ? 8 : 4;
    if (UNLIKELY(!locate(warp, op, lanes, op->arg[0], wide_address, size, true, &found) ||
                 (found.held_back && found.shape != CONSECUTIVE)))
        return store_any(warp, op, lanes);
    if (!announce(warp, op, lanes, size, &found))
        return LEAVE;

    void *values = row(warp, op->arg[1]);
    if (!found.held_back)
        save_history(warp, lanes, size, &found);

    if (found.held_back) {
        speculation_copy(warp->runner->speculation, found.region, found.bytes + found.offsets[0], values,
                         (size_t)size * WARP_SIZE, MEMORY_WRITE);
    } else if (found.shape == CONSECUTIVE) {
        copy_row(found.bytes + found.offsets[0], values, EVERY_LANE, wide);
    } else if (found.shape == UNIFORM && found.local) {
        write_frame_row(lane_start(&found, 0, 0), values, lanes, wide);
    } else if (found.local) {
        scatter_local(values, &found, lanes, wide);
    } else if (found.shape == UNIFORM) { // The last lane's value stays.
        memcpy(found.bytes + found.offsets[0], (const uint8_t *)values + (size_t)last_lane(lanes) * size, size);
    } else {
        EACH_LANE(lane, lanes)
            memcpy(found.bytes + found.offsets[lane], (const uint8_t *)values + (size_t)lane * size, size);
    }
    return op + 1;
}

static bool locate_other(struct warp *warp, const struct op *op, uint32_t lanes, slot_t slot, uint32_t size,
                         struct row_access *found)
{
    return slot_width(slot) == WIDTH_64 ? locate(warp, op, lanes, slot, true, size, false, found)
                                        : locate(warp, op, lanes, slot, false, size, false, found);
}

// A warp that reads or writes consecutive vectors of words, as float4 and float2 do, transposes them.
ALWAYS_INLINE void transpose_words(struct warp *warp, const slot_t *slots, uint32_t *words, size_t count, bool stores)
{
    uint32_t *a = row(warp, slots[0]);
    uint32_t *b = row(warp, slots[1]);
    uint32_t *c = row(warp, slots[count - 2]);
    uint32_t *d = row(warp, slots[count - 1]);

    ALL_LANES(lane) {
        uint32_t *rows[] = {a, b, c, d};
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            if (stores)
                words[lane * count + i] = rows[i][lane];
            else
                rows[i][lane] = words[lane * count + i];
        }
    }
}

// Gives false if the access is not of that kind.
ALWAYS_INLINE bool move_vectors(struct warp *warp, const struct op *op, uint32_t lanes, const struct row_access *found,
                                bool stores)
{
    unsigned count = op->arg_count - 1U;
    if (lanes != EVERY_LANE || found->shape != CONSECUTIVE || op->element_bytes != 4 || (count != 2 && count != 4))
        return false;

    const slot_t *values = stores ? op->args + 1 : op->args;
    uint32_t *words = (uint32_t *)(found->bytes + found->offsets[0]);
    if (count == 4) // Each branch gets its own code, for a constant count.
        transpose_words(warp, values, words, 4, stores);
    else
        transpose_words(warp, values, words, 2, stores);
    return true;
}

// Reads, for each lane, the element of `size` bytes that lies `extra` bytes into its access.
ALWAYS_INLINE void gather_element(void *result, const struct row_access *found, uint32_t lanes, uint32_t size,
                                  uint32_t extra)
{
    if (size == 8)
        WRITE_ROW(64, result, lanes, *(const uint64_t *)lane_start(found, lane, extra));
    else if (size == 4)
        WRITE_ROW(32, result, lanes, *(const uint32_t *)lane_start(found, lane, extra));
    else if (size == 2)
        WRITE_ROW(32, result, lanes, *(const uint16_t *)lane_start(found, lane, extra));
    else
        WRITE_ROW(32, result, lanes, *lane_start(found, lane, extra));
}

ALWAYS_INLINE void scatter_element(const void *values, const struct row_access *found, uint32_t lanes, uint32_t size,
                                   uint32_t extra)
{
    const uint64_t *wide_row = values;
    const uint32_t *narrow_row = values;
    if (size == 8) {
        EACH_LANE(lane, lanes)
            *(uint64_t *)lane_start(found, lane, extra) = wide_row[lane];
    } else if (size == 4) {
        EACH_LANE(lane, lanes)
            *(uint32_t *)lane_start(found, lane, extra) = narrow_row[lane];
    } else if (size == 2) {
        EACH_LANE(lane, lanes)
            *(uint16_t *)lane_start(found, lane, extra) = (uint16_t)narrow_row[lane];
    } else {
        EACH_LANE(lane, lanes)
            *lane_start(found, lane, extra) = (uint8_t)narrow_row[lane];
    }
}

ALWAYS_INLINE void extend_signs(uint32_t *words, uint32_t lanes, uint32_t size)
{
    uint32_t spare = 32 - size * 8;
    WRITE_ROW(32, words, lanes, (int32_t)(words[lane] << spare) >> spare);
}

static const struct op *load_other(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct row_access found;
    _Alignas(64) uint8_t copy[WIDEST_ACCESS * WARP_SIZE];
    uint32_t element = op->element_bytes;
    uint32_t size = element * op->result_count;
    if (!locate_other(warp, op, lanes, op->args[op->result_count], size, &found) || (found.local && element == 8) ||
        !can_read(&found))
        return load_any(warp, op, lanes);
    if (!announce(warp, op, lanes, size, &found))
        return LEAVE;

    read_through(warp, &found, size, copy);
    if (move_vectors(warp, op, lanes, &found, false))
        return op + 1;

    for (uint32_t i = 0; i < op->result_count; i++) {
        void *result = row(warp, op->args[i]);
        gather_element(result, &found, lanes | op->free_lanes, element, i * element);
        if (op->memory_mode & MEMORY_SIGNED && element < 4)
            extend_signs(result, lanes | op->free_lanes, element);
    }
    return op + 1;
}

static const struct op *store_other(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct row_access found;
    uint32_t element = op->element_bytes;
    uint32_t count = op->arg_count - 1U;
    if (!locate_other(warp, op, lanes, op->args[0], element * count, &found) || (found.local && element == 8) ||
        found.held_back)
        return store_any(warp, op, lanes);
    if (!announce(warp, op, lanes, element * count, &found))
        return LEAVE;

    save_history(warp, lanes, element * count, &found);
    if (move_vectors(warp, op, lanes, &found, true))
        return op + 1;

    for (uint32_t i = 0; i < count; i++)
        scatter_element(row(warp, op->args[i + 1]), &found, lanes, element, i * element);
    return op + 1;
}

// A 32-bit integer atomic add on shared memory, which only this thread of the engine can reach. Adding zero is how
// a thread polls, which run_atomic keeps track of.
static const struct op *add_shared(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct row_access found;
    uint64_t first = lane_get(warp, op->arg[1], first_lane(lanes)) + (uint64_t)op->offset;
    const uint32_t *values = row(warp, op->arg[2]);
    if (!in_window(first, SHARED_WINDOW) || !values[first_lane(lanes)] ||
        !locate_other(warp, op, lanes, op->arg[1], 4, &found))
        return run_atomic(warp, op, lanes);
    if (!announce(warp, op, lanes, 4, &found))
        return LEAVE;

    uint32_t *results = row(warp, op->arg[0]);
    EACH_LANE(lane, lanes) {
        uint32_t *word = (uint32_t *)(found.bytes + found.offsets[lane]);
        uint32_t old = *word;
        *word = old + values[lane];
        results[lane] = old;
    }
    return op + 1;
}

static uint8_t *frame_rows(const struct warp *warp, const struct op *op)
{
    return warp->local + (warp->frame->local_base + (size_t)op->offset) * WARP_SIZE;
}

ALWAYS_INLINE bool announce_in_frame(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (LIKELY(!(warp->observed & op->memory_mode)))
        return true;

    uint32_t offset = warp->frame->local_base + (uint32_t)op->offset;
    struct access access = {LOCAL_WINDOW + LOCAL_FLOOR, warp->local,    NULL, &offset, UNIFORM, lanes,
                            op->element_bytes,          op->memory_mode};
    return observe_access(warp, op, &access) && !warp_was_alarmed(warp, op);
}

// The handlers for words of one size. A "near" one has 32-bit addresses.
#define HANDLER(name) static const struct op *name(struct warp *warp, const struct op *op, uint32_t lanes)
#define WORD_HANDLERS(bits) \
    HANDLER(load_near_##bits) \
    { \
        return load_word(warp, op, lanes, false, (bits) == 64); \
    } \
    HANDLER(load_##bits) \
    { \
        return load_word(warp, op, lanes, true, (bits) == 64); \
    } \
    HANDLER(store_near_##bits) \
    { \
        return store_word(warp, op, lanes, false, (bits) == 64); \
    } \
    HANDLER(store_##bits) \
    { \
        return store_word(warp, op, lanes, true, (bits) == 64); \
    } \
    HANDLER(load_frame_##bits) \
    { \
        if (!announce_in_frame(warp, op, lanes)) \
            return LEAVE; \
        read_frame_row(row(warp, op->arg[0]), frame_rows(warp, op), lanes | op->free_lanes, (bits) == 64); \
        return op + 1; \
    } \
    HANDLER(store_frame_##bits) \
    { \
        if (!announce_in_frame(warp, op, lanes)) \
            return LEAVE; \
        write_frame_row(frame_rows(warp, op), row(warp, op->arg[0]), lanes, (bits) == 64); \
        return op + 1; \
    } \
    HANDLER(load_parameter_##bits) \
    { \
        fill_row(row(warp, op->arg[0]), warp->runner->launch->parameters.bytes + op->offset, lanes | op->free_lanes, \
                 (bits) == 64); \
        return op + 1; \
    }

WORD_HANDLERS(32)
WORD_HANDLERS(64)

#define BY_WIDTH(name) \
    { \
        [WIDTH_32] = name##_32, [WIDTH_64] = name##_64 \
    }

const struct row_accesses ROWS_NAME(row_accesses) = {
    .load = {[WIDTH_32] = BY_WIDTH(load_near), [WIDTH_64] = BY_WIDTH(load)},
    .store = {[WIDTH_32] = BY_WIDTH(store_near), [WIDTH_64] = BY_WIDTH(store)},
    .load_other = load_other,
    .store_other = store_other,
    .load_frame = BY_WIDTH(load_frame),
    .store_frame = BY_WIDTH(store_frame),
    .load_parameter = BY_WIDTH(load_parameter),
    .add_shared = add_shared,
    .copy = copy_any_row,
    .pass_arguments = pass_arguments,
    .lanes_in_range = lanes_in_range,
    .shuffle = shuffle,
};
