// Samples textures. Nearly all reads are of one plane, away from its edges, and sample_inside does those for the whole
// warp. `sample` takes every case, a lane at a time.
#include "engine/ops/sampling.h"

#include <math.h>

#include "base/minifloat.h"
#include "engine/access.h"
#include "engine/ops/float.h"
#include "engine/ops/texture.h"
#include "engine/simd/fixed_point.h"
#include "engine/simd/rows.h"

// Filtering weights have eight fraction bits, as in the hardware.
enum { WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS };
enum { CUBE_FACES = 6, BORDER = -1 };

// Gives -1 for the border.
static inline enum texture_addressing addressing_of(const struct texture_lookup *lookup, unsigned axis)
{
    const struct texture *texture = lookup->texture;
    if (is_cube(lookup->op->geometry))
        return TEXTURE_CLAMP;
    if (texture->is_buffer || texture->addressing[axis] == TEXTURE_BORDER)
        return TEXTURE_BORDER;
    return texture->normalized_coordinates ? texture->addressing[axis] : TEXTURE_CLAMP;
}

// The texel that an index stands for along an axis, or BORDER.
static inline int64_t address_texel(const struct texture_lookup *lookup, unsigned axis, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;

    int64_t phase = (index % (2 * size) + 2 * size) % (2 * size);
    switch (addressing_of(lookup, axis)) {
    case TEXTURE_WRAP:
        return phase % size;
    case TEXTURE_CLAMP:
        return index < 0 ? 0 : size - 1;
    case TEXTURE_MIRROR:
        return phase < size ? phase : 2 * size - 1 - phase;
    default:
        return BORDER;
    }
}

static inline double channel_value(const struct texture *texture, uint32_t bits)
{
    unsigned size = texture->channel_bytes * 8;
    if (texture->kind == TEXEL_FLOAT)
        return size == 16 ? float_decode(PTX_F16, bits, 0) : float_from_bits(bits);

    bool is_signed = texture->kind == TEXEL_SIGNED;
    double value = is_signed ? (double)sign_extend(bits, size) : bits;
    if (!texture->normalized_reads)
        return value;

    double greatest = (double)low_bits(UINT64_MAX, is_signed ? size - 1 : size);
    return MAX(value / greatest, -1);
}

static inline uint32_t channel_bits(const uint8_t *bytes, unsigned size)
{
    if (size == 4)
        return *(const uint32_t *)bytes;
    return size == 2 ? *(const uint16_t *)bytes : *bytes;
}

static inline void decode_texel(const struct texture *texture, const uint8_t *bytes, double *texel)
{
    for (size_t i = 0; i < texture->channels; i++)
        texel[i] = channel_value(texture, channel_bits(bytes + i * texture->channel_bytes, texture->channel_bytes));
}

// `copy` has room for one texel, and holds zeros. It is what a failed read gives.
static inline const uint8_t *texel_bytes(struct texture_lookup *lookup, const struct texture_level *level,
                                         const int64_t *at, uint32_t *copy)
{
    const struct texture *texture = lookup->texture;
    size_t size = (size_t)texture->channels * texture->channel_bytes;
    uint64_t address = line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0] * size;
    if (lookup->texels && level == texture->levels)
        return lookup->texels + (address - level->address);

    if (!lookup->failed)
        lookup->failed =
            !access_copy(lookup->warp, lookup->op, lookup->lane, address, copy, size, MEMORY_GLOBAL | MEMORY_READ);
    return (const uint8_t *)copy;
}

static inline void read_texel(struct texture_lookup *lookup, const struct texture_level *level, const int64_t *indexes,
                              double *texel)
{
    const struct texture *texture = lookup->texture;
    int64_t at[AXES] = {0, 0, MIN(lookup->layer, level->depth - 1)};
    bool is_outside = false;
    for (unsigned axis = 0; axis < MIN(lookup->dimensions, AXES); axis++) {
        at[axis] = address_texel(lookup, axis, indexes[axis], level_extent(level, axis));
        is_outside |= at[axis] < 0;
    }

    memset(texel, 0, CHANNELS * sizeof *texel);
    if (!is_outside) {
        uint32_t copy[CHANNELS] = {0};
        decode_texel(texture, texel_bytes(lookup, level, at, copy), texel);
    } else if (!texture->is_buffer) {
        for (size_t i = 0; i < texture->channels; i++)
            texel[i] = texture->border[i];
    }
}

// Makes a number safe to convert to an integer.
static double bounded(double value)
{
    return isnan(value) ? 0 : MAX(MIN(value, 0x1p40), -0x1p40);
}

// Plain x86-64 has no instruction for floor.
static int64_t round_down(double value)
{
    int64_t truncated = (int64_t)value;
    return (double)truncated > value ? truncated - 1 : truncated;
}

// For each axis, finds the texel at or before the sample, and the weight of the one after it.
static void locate_sample(const struct texture_lookup *lookup, const struct texture_level *level, bool filters,
                          int64_t *low, double *weights)
{
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        bool normalized = lookup->texture->normalized_coordinates || is_cube(lookup->op->geometry);
        double place = bounded((double)lookup->coordinates[axis] * (normalized ? level_extent(level, axis) : 1));
        int64_t fixed = filters ? round_down((place - 0.5) * WEIGHT_ONE + 0.5) : round_down(place) * WEIGHT_ONE;
        low[axis] = fixed >> WEIGHT_BITS;
        weights[axis] = (double)(fixed & (WEIGHT_ONE - 1)) / WEIGHT_ONE;
    }
}

// A texel that has all the weight is taken as it is, which keeps the sign of a zero.
static inline void add_weighted(double *sum, const double *texel, double weight, unsigned channels)
{
    for (unsigned i = 0; i < channels; i++)
        sum[i] = weight == 1 ? texel[i] : sum[i] + weight * texel[i];
}

// Adds a level's filtered sample to the sum, with `share` as its weight.
static void sample_level(struct texture_lookup *lookup, unsigned number, double share, double *sum)
{
    const struct texture_level *level = &lookup->texture->levels[number];
    int64_t low[AXES] = {0};
    double weights[AXES] = {0};
    locate_sample(lookup, level, lookup->texture->linear_filter, low, weights);
    if (share == 1 && weights[0] + weights[1] + weights[2] == 0) {
        read_texel(lookup, level, low, sum);
        return;
    }

    for (unsigned corner = 0; corner < 1U << lookup->dimensions; corner++) {
        int64_t indexes[AXES];
        double weight = share;
        for (unsigned axis = 0; axis < AXES; axis++) {
            indexes[axis] = low[axis] + (corner >> axis & 1);
            weight *= corner >> axis & 1 ? weights[axis] : 1 - weights[axis];
        }
        if (weight == 0)
            continue;

        double texel[CHANNELS];
        read_texel(lookup, level, indexes, texel);
        add_weighted(sum, texel, weight, CHANNELS);
    }
}

// One channel of the four texels that filtering would blend, anticlockwise from the lower left.
static void gather_corners(struct texture_lookup *lookup, double *result)
{
    static const int corners[CHANNELS][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    int64_t low[AXES] = {0};
    double weights[AXES];
    locate_sample(lookup, lookup->texture->levels, true, low, weights);

    for (unsigned i = 0; i < CHANNELS; i++) {
        int64_t indexes[AXES] = {low[0] + corners[i][0], low[1] + corners[i][1], 0};
        double texel[CHANNELS];
        read_texel(lookup, lookup->texture->levels, indexes, texel);
        result[i] = texel[lookup->op->channel];
    }
}

static unsigned major_axis(float x, float y, float z)
{
    if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
        return 2;
    return fabsf(y) >= fabsf(x) ? 1 : 0;
}

// Turns a direction into a place on one face of a cube, each of which is a layer.
static void choose_face(struct texture_lookup *lookup)
{
    float x = lookup->coordinates[0], y = lookup->coordinates[1], z = lookup->coordinates[2];
    unsigned axis = major_axis(x, y, z);
    float major = fabsf(lookup->coordinates[axis]);
    unsigned face = axis * 2 + (lookup->coordinates[axis] < 0 ? 1 : 0);

    const float across[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    lookup->coordinates[0] = (across[face][0] / major + 1) / 2;
    lookup->coordinates[1] = (across[face][1] / major + 1) / 2;
    lookup->layer = lookup->layer * CUBE_FACES + face;
    lookup->dimensions = 2;
}

// The squared length, in texels, of the gradient whose sources start at `first`.
static double gradient_square(const struct texture_lookup *lookup, unsigned first)
{
    double square = 0;
    for (unsigned axis = 0; axis < AXES; axis++) {
        double component = float_from_bits(lookup_source(lookup, first + axis));
        square += pow(component * level_extent(lookup->texture->levels, axis), 2);
    }
    return square;
}

static double level_of_detail(const struct texture_lookup *lookup)
{
    const struct texture *texture = lookup->texture;
    double detail = 0;
    if (lookup->op->sampling == SAMPLE_LEVEL) {
        detail = float_from_bits(lookup_source(lookup, SOURCE_REST));
    } else if (lookup->op->sampling == SAMPLE_GRADIENT) {
        double across = gradient_square(lookup, SOURCE_REST);
        double down = gradient_square(lookup, SOURCE_REST + AXES);
        detail = log2(MAX(across, down)) / 2;
    }

    detail = MIN(MAX(bounded(detail + texture->level_bias), texture->lowest_level), texture->highest_level);
    return MAX(MIN(bounded(detail), texture->level_count - 1), 0);
}

static void sample_mipmap(struct texture_lookup *lookup, double *result)
{
    double wanted = level_of_detail(lookup);
    double detail = lookup->texture->linear_mip_filter ? floor(wanted * WEIGHT_ONE) / WEIGHT_ONE : floor(wanted + 0.5);
    double share_of_next = detail - floor(detail);
    sample_level(lookup, (unsigned)detail, 1 - share_of_next, result);
    if (share_of_next != 0)
        sample_level(lookup, (unsigned)detail + 1, share_of_next, result);
}

static void sample(struct texture_lookup *lookup, double *result)
{
    const struct op *op = lookup->op;
    int64_t indexes[AXES];
    lookup->layer = (uint32_t)lookup_source(lookup, SOURCE_LAYER);
    for (unsigned axis = 0; axis < AXES; axis++) {
        indexes[axis] = (int32_t)lookup_source(lookup, SOURCE_COORDINATES + axis);
        lookup->coordinates[axis] = float_from_bits((uint64_t)indexes[axis]);
    }

    if (op->source_type != PTX_F32) {
        read_texel(lookup, lookup->texture->levels, indexes, result);
        return;
    }

    lookup->dimensions = MAX(lookup->dimensions, 2); // A line is sampled as a plane at y = 0, which a border shows.
    if (is_cube(op->geometry))
        choose_face(lookup);
    if (op->sampling == SAMPLE_GATHER)
        gather_corners(lookup, result);
    else if (lookup->texture->level_count == 1)
        sample_level(lookup, 0, 1, result);
    else
        sample_mipmap(lookup, result);
}

static inline uint32_t encode_channel(const struct texture_lookup *lookup, double value)
{
    if (lookup->op->type == PTX_F16)
        return (uint32_t)float_encode(PTX_F16, value, 0);
    if (lookup->texture->kind == TEXEL_FLOAT || lookup->texture->normalized_reads)
        return float_bits((float)value);
    return (uint32_t)(int64_t)bounded(value);
}

// Keeps a lane's result until no other lane can fail.
static inline void keep_result(const struct texture_lookup *lookup, unsigned lane, const double *texel,
                               uint32_t words[CHANNELS][WARP_SIZE])
{
    unsigned count = lookup->op->sampling == SAMPLE_GATHER ? CHANNELS : lookup->texture->channels;
    for (unsigned i = 0; i < count; i++)
        words[i][lane] = encode_channel(lookup, texel[i]);
}

// The bytes of the whole first level, if they lie in one object and nobody wants to hear of each read. Otherwise null.
static const uint8_t *open_texels(const struct texture_lookup *lookup)
{
    const struct texture_level *level = lookup->texture->levels;
    struct runner *runner = lookup->warp->runner;
    uint64_t texel = (uint64_t)lookup->texture->channels * lookup->texture->channel_bytes;
    if (lookup->warp->observed || !level->width || !level->height || level->pitch % texel)
        return NULL;

    struct window *window = runner_window(runner, level->address);
    if (level->address - window->start >= window->size)
        runner_open_window(runner, window, level->address, MEMORY_READ);

    uint64_t start = level->address - window->start;
    uint64_t end = line_address(level, level->height - 1, level->depth - 1) + level->width * texel;
    return window->allows & MEMORY_READ && end - window->start <= window->size ? window->bytes + start : NULL;
}

// Every lane's place along an axis, in fixed point. It is negative if a texel that it needs is outside.
static void place_row(const struct texture_lookup *lookup, unsigned axis, int32_t *restrict places)
{
    const struct texture *texture = lookup->texture;
    const uint32_t *restrict given = row(lookup->warp, lookup->sources[SOURCE_COORDINATES + axis]);
    uint32_t size = level_extent(texture->levels, axis);
    uint32_t reach = MIN(size, INT32_MAX / WEIGHT_ONE);
    if (lookup->op->source_type != PTX_F32) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            places[lane] = given[lane] < reach ? (int32_t)(given[lane] * WEIGHT_ONE) : -1;
        return;
    }

    double scale = (texture->normalized_coordinates ? size : 1) * (double)WEIGHT_ONE;
    double bias = texture->linear_filter ? (1 - WEIGHT_ONE) / 2.0 : 0;
    row_to_fixed_point(places, given, scale, bias);

    int32_t kept_bits = texture->linear_filter ? -1 : -WEIGHT_ONE; // Without filtering, the fraction is dropped.
    int32_t last = (int32_t)(reach - 1) * WEIGHT_ONE;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        int32_t place = places[lane] & kept_bits;
        places[lane] = place > last ? -1 : place;
    }
}

// `first` is the upper left of the four texels around a place in fixed point.
static inline void blend_corners(const struct texture *texture, const uint8_t *first, int32_t x, int32_t y, double *sum)
{
    double across = (double)(x % WEIGHT_ONE) / WEIGHT_ONE;
    double down = (double)(y % WEIGHT_ONE) / WEIGHT_ONE;
    for (size_t corner = 0; corner < 4; corner++) {
        double weight = corner & 1 ? across : 1 - across;
        weight *= corner & 2 ? down : 1 - down;
        if (weight == 0)
            continue;

        size_t offset = corner % 2 * texture->channels * texture->channel_bytes + corner / 2 * texture->levels->pitch;
        double texel[CHANNELS];
        decode_texel(texture, first + offset, texel);
        add_weighted(sum, texel, weight, texture->channels);
    }
}

// Samples for the lanes that read the first lane's texture away from its edges, and gives the other lanes.
static uint32_t sample_inside(const struct texture_lookup *first, uint32_t lanes, uint32_t words[CHANNELS][WARP_SIZE])
{
    const struct texture *texture = first->texture;
    const uint8_t *plane = first->texels;
    if (!plane || first->op->geometry > GEOMETRY_2D || first->op->sampling == SAMPLE_GATHER || texture->level_count > 1)
        return lanes;

    const uint64_t *handles = row(first->warp, first->sources[SOURCE_HANDLE]);
    uint64_t handle = handles[first->lane];
    size_t channels = texture->channels;
    size_t size = channels * texture->channel_bytes;
    size_t pitch = texture->levels->pitch;
    bool as_stored = texture->channel_bytes == 4 && first->op->type != PTX_F16;

    int32_t xs[WARP_SIZE], ys[WARP_SIZE];
    place_row(first, 0, xs);
    place_row(first, 1, ys);

    uint32_t rest = 0;
    EACH_LANE(lane, lanes) {
        if (handles[lane] != handle || (xs[lane] | ys[lane]) < 0) {
            rest |= lane_bit(lane);
            continue;
        }

        const uint8_t *texel =
            plane + (size_t)(ys[lane] >> WEIGHT_BITS) * pitch + (size_t)(xs[lane] >> WEIGHT_BITS) * size;
        if (as_stored && (xs[lane] | ys[lane]) % WEIGHT_ONE == 0) {
            for (size_t i = 0; i < channels; i++)
                words[i][lane] = ((const uint32_t *)texel)[i];
        } else {
            double sum[CHANNELS] = {0};
            blend_corners(texture, texel, xs[lane], ys[lane], sum);
            keep_result(first, lane, sum, words);
        }
    }
    return rest;
}

const struct op *run_sample(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint32_t words[CHANNELS][WARP_SIZE] = {0};
    struct texture_lookup lookup;
    if (!begin_lookup(warp, op, first_lane(lanes), &lookup))
        return LEAVE;

    const struct texture *opened = lookup.texture;
    const uint8_t *texels = open_texels(&lookup);
    lookup.texels = texels;
    uint32_t rest = sample_inside(&lookup, lanes, words);

    EACH_LANE(lane, rest) {
        double texel[CHANNELS] = {0};
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;
        lookup.texels = lookup.texture == opened ? texels : NULL;
        sample(&lookup, texel);
        if (lookup.failed)
            return LEAVE;
        keep_result(&lookup, lane, texel, words);
    }

    for (unsigned i = 0; i < CHANNELS; i++)
        rows_accesses()->copy(row(warp, op->args[i]), words[i], WIDTH_32, lanes);
    if (op->result_count > CHANNELS) // Every texel is resident.
        *predicate(warp, op->args[CHANNELS]) |= lanes;
    return op + 1;
}
