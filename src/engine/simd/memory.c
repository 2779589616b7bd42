// Loads and stores whose lanes all fall in one object, which is checked once as a range. Anything else, including
// every bad access, goes to load_any or store_any.
#include "engine/access.h"
#include "engine/observer.h"
#include "engine/simd/gather.h"

#define TOP_BIT UINT32_C(0x80000000)

struct located {
    _Alignas(64) uint32_t offsets[WARP_SIZE]; // From `bytes`. An idle lane repeats the first active one's.
    uint8_t *bytes;
    uint64_t start;
    struct region *region;
    uint32_t size; // Of the window.
    enum access_shape shape;
    bool local;
    bool held_back; // It must go through the speculation.
};

ALWAYS_INLINE bool find_window(struct warp *warp, uint32_t mode, uint64_t address, struct window *window,
                               struct located *found)
{
    found->local = found->held_back = false;
    if (in_window(address, SHARED_WINDOW)) {
        *window = shared_window(warp, (uint32_t)address);
        return mode & MEMORY_SHARED;
    }
    if (in_window(address, LOCAL_WINDOW)) {
        *window = (struct window){LOCAL_WINDOW + LOCAL_FLOOR, warp->local, warp->frame->local_top, 0};
        found->local = true;
        return mode & MEMORY_LOCAL;
    }
    struct window *cached = runner_window(warp->runner, address);
    bool writes = mode & MEMORY_WRITE;
    if (UNLIKELY(address - cached->start >= cached->size || (writes && !(cached->allows & MEMORY_GLOBAL))))
        runner_open_window(warp->runner, cached, address, mode);
    *window = *cached;
    found->held_back = !(cached->allows & mode & (MEMORY_READ | MEMORY_WRITE));
    return mode & MEMORY_GLOBAL &&
           (!found->held_back || (warp->runner->speculation && (!writes || cached->allows & MEMORY_GLOBAL)));
}

// Whether all 32 addresses are `step` apart. Three of them rule most rows out.
ALWAYS_INLINE bool is_evenly_spaced(const void *addresses, bool wide, uint32_t step)
{
    const uint64_t *wide_row = addresses;
    const uint32_t *narrow_row = addresses;
    uint64_t first = wide ? wide_row[0] : narrow_row[0];
    if ((wide ? wide_row[WARP_SIZE - 1] : narrow_row[WARP_SIZE - 1]) != first + (uint64_t)(WARP_SIZE - 1) * step)
        return false;
    return !(wide ? ANY_LANE(64, (wide_row[lane] - (uint64_t)lane * step) ^ first)
                  : ANY_LANE(32, (narrow_row[lane] - lane * step) ^ (uint32_t)first));
}

// With `by_shape`, only the first offset is filled in unless the shape is SCATTERED.
ALWAYS_INLINE bool locate(struct warp *warp, const struct op *op, uint32_t lanes, slot_t slot, bool wide, uint32_t size,
                          bool by_shape, struct located *found)
{
    const uint64_t *wide_row = row(warp, slot);
    const uint32_t *narrow_row = row(warp, slot);
    uint64_t first = (wide ? wide_row[first_lane(lanes)] : narrow_row[first_lane(lanes)]) + (uint64_t)op->immediate;
    struct window window;
    if (!find_window(warp, op->mode, first, &window, found) || window.size < size || window.start & (size - 1))
        return false;
    uint64_t bias = (uint64_t)op->immediate - window.start;
    uint32_t first_offset = (uint32_t)(first - window.start), *offsets = found->offsets;
    if (UNLIKELY(first - window.start > window.size - size || first_offset & (size - 1)))
        return false;
    found->bytes = window.bytes;
    found->start = window.start;
    found->region = window.region;
    found->size = window.size;
    if (by_shape && lanes == EVERY_LANE) {
        offsets[0] = first_offset;
        found->shape = CONSECUTIVE;
        if (!found->local && is_evenly_spaced(wide_row, wide, size))
            return window.size - first_offset >= size * WARP_SIZE;
        found->shape = UNIFORM;
        if (is_evenly_spaced(wide_row, wide, 0))
            return true;
    }
    uint32_t last = window.size - size;
    if (wide && ANY_LANE(64, (wide_row[lane] + bias) >> 32) && LANES_WHERE(64, (wide_row[lane] + bias) >> 32) & lanes)
        return false;
    if (LIKELY(lanes == EVERY_LANE)) {
        ALL_LANES(lane)
            offsets[lane] = (wide ? (uint32_t)wide_row[lane] : narrow_row[lane]) + (uint32_t)bias;
    } else {
        ALL_LANES(lane)
            offsets[lane] = blend_32(lanes, lane, (wide ? (uint32_t)wide_row[lane] : narrow_row[lane]) + (uint32_t)bias,
                                     first_offset);
    }
    found->shape = SCATTERED;
    if (!by_shape || lanes != EVERY_LANE)
        found->shape = !ANY_LANE(32, offsets[lane] ^ first_offset)                                    ? UNIFORM
                       : !found->local && !ANY_LANE(32, offsets[lane] ^ (first_offset + lane * size)) ? CONSECUTIVE
                                                                                                      : SCATTERED;
    // Windows are at most 2 GiB, so the sign tells what is beyond one.
    return !ANY_LANE(32, (offsets[lane] & (TOP_BIT | (size - 1))) | ((last - offsets[lane]) & TOP_BIT));
}

// Gives false if the warp has stopped.
ALWAYS_INLINE bool announce(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t size,
                            const struct located *found)
{
    return LIKELY(!(warp->observed & op->mode)) ||
           (observe_access(warp, op,
                           &(struct access){found->start, found->bytes, found->region, found->offsets, found->shape,
                                            lanes, size, op->mode}) &&
            !warp_was_alarmed(warp, op));
}

ALWAYS_INLINE void save_history(struct warp *warp, uint32_t lanes, uint32_t size, const struct located *found)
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

ALWAYS_INLINE void copy_row(void *to, const void *from, uint32_t lanes, bool wide)
{
    if (wide)
        WRITE_ROW(64, to, lanes, ((const uint64_t *)from)[lane]);
    else
        WRITE_ROW(32, to, lanes, ((const uint32_t *)from)[lane]);
}

ALWAYS_INLINE void fill_row(void *to, const uint8_t *from, uint32_t lanes, bool wide)
{
    uint64_t value = wide ? *(const uint64_t *)from : *(const uint32_t *)from;
    if (wide)
        WRITE_ROW(64, to, lanes, value);
    else
        WRITE_ROW(32, to, lanes, value);
}

// Where a lane's access starts, for every space.
ALWAYS_INLINE uint8_t *lane_start(const struct located *found, uint32_t lane, uint32_t extra)
{
    size_t offset = found->offsets[lane] + extra;
    return found->bytes + (found->local ? (offset / 4 * WARP_SIZE + lane) * 4 + offset % 4 : offset);
}

ALWAYS_INLINE bool can_read(const struct located *found)
{
    return !found->held_back || found->shape != SCATTERED;
}

// Makes a read that must be recorded read from a copy.
ALWAYS_INLINE void read_through(struct warp *warp, struct located *found, uint32_t size, uint8_t *copy)
{
    if (LIKELY(!found->held_back))
        return;
    speculation_copy(warp->runner->speculation, found->region, found->bytes + found->offsets[0], copy,
                     found->shape == UNIFORM ? size : (size_t)size * WARP_SIZE, MEMORY_READ);
    found->bytes = copy;
    ALL_LANES(lane)
        found->offsets[lane] = found->shape == UNIFORM ? 0 : lane * size;
}

ALWAYS_INLINE void gather_words(void *result, const struct located *found, uint32_t lanes)
{
    _Alignas(64) uint32_t part[WARP_SIZE];
    uint32_t *words = lanes == EVERY_LANE ? result : part;
    _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane += GATHER_LANES)
        gather_part(words + lane, found->bytes, found->offsets + lane, found->size);
    if (lanes != EVERY_LANE)
        copy_row(result, part, lanes, false);
}

ALWAYS_INLINE const struct op *load_word(struct warp *warp, const struct op *op, uint32_t lanes, bool wide_address,
                                         bool wide)
{
    struct located found;
    _Alignas(64) uint64_t copy[WARP_SIZE];
    uint32_t size = wide ? 8 : 4;
    if (UNLIKELY(!locate(warp, op, lanes, op->arg[1], wide_address, size, true, &found) || !can_read(&found)))
        return load_any(warp, op, lanes);
    if (!announce(warp, op, lanes, size, &found))
        return LEAVE;
    read_through(warp, &found, size, (uint8_t *)copy);
    void *result = row(warp, op->arg[0]);
    const uint8_t *bytes = found.bytes;
    lanes |= op->scratch;
    if (found.shape == CONSECUTIVE) {
        copy_row(result, bytes + found.offsets[0], lanes, wide);
    } else if (found.shape == UNIFORM && found.local) {
        read_frame_row(result, lane_start(&found, 0, 0), lanes, wide);
    } else if (found.shape == UNIFORM) {
        fill_row(result, bytes + found.offsets[0], lanes, wide);
    } else if (found.local) {
        EACH_LANE(lane, lanes) {
            const uint32_t *words = (const uint32_t *)lane_start(&found, lane, 0);
            row_set(result, wide ? WIDTH_64 : WIDTH_32, lane, words[0] | (wide ? (uint64_t)words[WARP_SIZE] << 32 : 0));
        }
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
    struct located found;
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
        EACH_LANE(lane, lanes) {
            uint32_t *words = (uint32_t *)lane_start(&found, lane, 0);
            uint64_t value = row_get(values, wide ? WIDTH_64 : WIDTH_32, lane);
            words[0] = (uint32_t)value;
            if (wide)
                words[WARP_SIZE] = (uint32_t)(value >> 32);
        }
    } else if (found.shape == UNIFORM) { // The last lane's value stays.
        memcpy(found.bytes + found.offsets[0], (const uint8_t *)values + (size_t)(31 - __builtin_clz(lanes)) * size,
               size);
    } else {
        EACH_LANE(lane, lanes)
            memcpy(found.bytes + found.offsets[lane], (const uint8_t *)values + (size_t)lane * size, size);
    }
    return op + 1;
}

static bool locate_other(struct warp *warp, const struct op *op, uint32_t lanes, slot_t slot, uint32_t size,
                         struct located *found)
{
    return slot_width(slot) == WIDTH_64 ? locate(warp, op, lanes, slot, true, size, false, found)
                                        : locate(warp, op, lanes, slot, false, size, false, found);
}

// A warp that reads or writes consecutive vectors of words, as float4 and float2 do, transposes them.
ALWAYS_INLINE void transpose_words(struct warp *warp, const slot_t *slots, uint32_t *words, size_t count, bool stores)
{
    uint32_t *a = row(warp, slots[0]), *b = row(warp, slots[1]), *c = row(warp, slots[count - 2]),
             *d = row(warp, slots[count - 1]);
    ALL_LANES(lane) {
        uint32_t *rows[] = {a, b, c, d};
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
        {
            if (stores)
                words[lane * count + i] = rows[i][lane];
            else
                rows[i][lane] = words[lane * count + i];
        }
    }
}

ALWAYS_INLINE bool move_vectors(struct warp *warp, const struct op *op, uint32_t lanes, const struct located *found,
                                bool stores)
{
    if (lanes != EVERY_LANE || found->shape != CONSECUTIVE || op->variant != 4 || op->arg_count < 3)
        return false;
    if (op->arg_count == 5)
        transpose_words(warp, op->args + stores, (uint32_t *)(found->bytes + found->offsets[0]), 4, stores);
    else
        transpose_words(warp, op->args + stores, (uint32_t *)(found->bytes + found->offsets[0]), 2, stores);
    return true;
}

static const struct op *load_other(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct located found;
    _Alignas(64) uint8_t copy[16 * WARP_SIZE];
    uint32_t element = op->variant, size = element * op->result_count;
    if (!locate_other(warp, op, lanes, op->args[op->result_count], size, &found) || (found.local && element == 8) ||
        !can_read(&found))
        return load_any(warp, op, lanes);
    if (!announce(warp, op, lanes, size, &found))
        return LEAVE;
    read_through(warp, &found, size, copy);
    if (move_vectors(warp, op, lanes, &found, false))
        return op + 1;
    bool is_signed = op->mode & MEMORY_SIGNED;
    lanes |= op->scratch;
    for (uint32_t i = 0; i < op->result_count; i++) {
        void *result = row(warp, op->args[i]);
#define GATHER(bits, type) WRITE_ROW(bits, result, lanes, *(const type *)lane_start(&found, lane, i *element))
        if (element == 8)
            GATHER(64, uint64_t);
        else if (element == 4)
            GATHER(32, uint32_t);
        else if (element == 2)
            GATHER(32, uint16_t);
        else
            GATHER(32, uint8_t);
        if (is_signed && element < 4) {
            uint32_t spare = 32 - element * 8;
            WRITE_ROW(32, result, lanes, (int32_t)(((uint32_t *)result)[lane] << spare) >> spare);
        }
    }
    return op + 1;
}

static const struct op *store_other(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct located found;
    uint32_t element = op->variant, count = op->arg_count - 1U;
    if (!locate_other(warp, op, lanes, op->args[0], element * count, &found) || (found.local && element == 8) ||
        found.held_back)
        return store_any(warp, op, lanes);
    if (!announce(warp, op, lanes, element * count, &found))
        return LEAVE;
    save_history(warp, lanes, element * count, &found);
    if (move_vectors(warp, op, lanes, &found, true))
        return op + 1;
    for (uint32_t i = 0; i < count; i++) {
        const void *values = row(warp, op->args[i + 1]);
#define SCATTER(bits, type) \
    EACH_LANE(lane, lanes) \
    *(type *)lane_start(&found, lane, i *element) = (type)((const uint##bits##_t *)values)[lane]
        if (element == 8) {
            SCATTER(64, uint64_t);
        } else if (element == 4) {
            SCATTER(32, uint32_t);
        } else if (element == 2) {
            SCATTER(32, uint16_t);
        } else {
            SCATTER(32, uint8_t);
        }
    }
    return op + 1;
}

// A 32-bit integer atomic add on shared memory, which only this thread of the engine can reach.
static const struct op *add_shared(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct located found;
    uint64_t first = lane_get(warp, op->arg[1], first_lane(lanes)) + (uint64_t)op->immediate;
    const uint32_t *values = row(warp, op->arg[2]);
    if (!in_window(first, SHARED_WINDOW) || !values[first_lane(lanes)] ||
        !locate_other(warp, op, lanes, op->arg[1], 4, &found))
        return run_atomic(warp, op, lanes);
    if (!announce(warp, op, lanes, 4, &found))
        return LEAVE;
    uint32_t *results = row(warp, op->arg[0]);
    EACH_LANE(lane, lanes) {
        uint32_t *word = (uint32_t *)(found.bytes + found.offsets[lane]), old = *word;
        *word = old + values[lane];
        results[lane] = old;
    }
    return op + 1;
}

static void copy_any_row(void *to, const void *from, enum width width, uint32_t lanes)
{
    if (width == WIDTH_PREDICATE)
        *(uint32_t *)to = (*(uint32_t *)to & ~lanes) | (*(const uint32_t *)from & lanes);
    else if (width == WIDTH_64)
        copy_row(to, from, lanes, true);
    else
        copy_row(to, from, lanes, false);
}

static struct shuffled shuffle(enum shuffle_kind kind, const void *const *sources, uint32_t lanes, uint32_t *results,
                               uint8_t *origins)
{
    const int32_t *values = sources[0], *offsets = sources[1], *limits = sources[2];
    int32_t up = -(kind == SHUFFLE_UP), down = -(kind == SHUFFLE_DOWN), flips = -(kind == SHUFFLE_BUTTERFLY),
            picks = -(kind == SHUFFLE_INDEX), from[WARP_SIZE];
    uint32_t valid = 0, absent = 0;
    ALL_LANES(lane) {
        int32_t own = (int32_t)lane, offset = offsets[lane] & 31, segment = limits[lane] >> 8 & 31;
        int32_t bound = (own & segment) | (limits[lane] & 31 & ~segment);
        int32_t wanted = (up & (own - offset)) | (down & (own + offset)) | (flips & (own ^ offset)) |
                         (picks & ((own & segment) | (offset & ~segment)));
        int32_t outside = ((up & (wanted - bound)) | (~up & (bound - wanted))) >> 31;
        from[lane] = (outside & own) | (~outside & wanted);
        valid |= lane_bit_32[lane] & ~(uint32_t)outside;
    }
    ALL_LANES(lane) {
        uint32_t present = -(lanes >> from[lane] & 1);
        results[lane] = (uint32_t)values[from[lane]] & present;
        absent |= lane_bit_32[lane] & ~present;
    }
    ALL_LANES(lane)
        origins[lane] = (uint8_t)from[lane];
    return (struct shuffled){valid & lanes, absent & lanes};
}

static void pass_arguments(const struct warp *warp, const struct op *call, const struct place *parameters,
                           uint8_t *frame)
{
    const struct call_site *site = call->data;
    for (uint32_t i = 0; i < site->argument_count; i++) {
        slot_t from = call->args[site->arguments[i].at];
        copy_row(frame + (parameters[i].at & ~15U), row(warp, from), EVERY_LANE, slot_width(from) == WIDTH_64);
    }
}

static uint32_t lanes_in_range(const uint32_t *values, const struct word_range *range)
{
    struct word_range own = *range;
    return LANES_WHERE(32, word_range_key(own, values[lane]) - own.low <= own.high - own.low);
}

static uint8_t *frame_rows(const struct warp *warp, const struct op *op)
{
    return warp->local + (warp->frame->local_base + (size_t)op->immediate) * WARP_SIZE;
}

ALWAYS_INLINE bool announce_in_frame(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (LIKELY(!(warp->observed & op->mode)))
        return true;
    uint32_t offset = warp->frame->local_base + (uint32_t)op->immediate;
    return observe_access(warp, op,
                          &(struct access){LOCAL_WINDOW + LOCAL_FLOOR, warp->local, NULL, &offset, UNIFORM, lanes,
                                           op->variant, op->mode}) &&
           !warp_was_alarmed(warp, op);
}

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
        read_frame_row(row(warp, op->arg[0]), frame_rows(warp, op), lanes | op->scratch, (bits) == 64); \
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
        fill_row(row(warp, op->arg[0]), warp->runner->launch->parameters.bytes + op->immediate, lanes | op->scratch, \
                 (bits) == 64); \
        return op + 1; \
    }

WORD_HANDLERS(32)
WORD_HANDLERS(64)

const struct row_accesses ROWS_NAME(row_accesses) = {
    .load = {[WIDTH_32] = {load_near_32, load_near_64}, [WIDTH_64] = {load_32, load_64}},
    .store = {[WIDTH_32] = {store_near_32, store_near_64}, [WIDTH_64] = {store_32, store_64}},
    .load_other = load_other,
    .store_other = store_other,
    .load_frame = {load_frame_32, load_frame_64},
    .store_frame = {store_frame_32, store_frame_64},
    .load_parameter = {load_parameter_32, load_parameter_64},
    .add_shared = add_shared,
    .copy = copy_any_row,
    .pass_arguments = pass_arguments,
    .lanes_in_range = lanes_in_range,
    .shuffle = shuffle,
};
