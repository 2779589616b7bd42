// Runs one tcgen05.mma of each form, and compares all of tensor memory with what the host works out.
//
// The host lays the operands out in images of shared and tensor memory, as the PTX ISA and CuTe describe them. The
// values are small, so every sum is exact, however it is rounded.
#include <cuda_fp4.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int LANES = 128, COLUMNS = 128, SHARED_BYTES = 24576;
constexpr int A_COLUMN = 64, METADATA_COLUMN = 80, A_SCALES_COLUMN = 96, B_SCALES_COLUMN = 104, B_START = 16384;

struct Image {
    uint8_t shared[SHARED_BYTES];
    uint32_t cells[LANES][COLUMNS];
};

enum Form {
    F16, F16_MASKED, F16_HALVED, F16_FROM_TENSOR, F16_SPARSE, F16_WS, TF32, TF32_SPARSE, I8, I8_FROM_TENSOR,
    F8F6F4, F8F6F4_SPARSE, MXF8F6F4, MXF4, MXF4_FROM_TENSOR, NVF4, NVF4_SPARSE,
};

struct Product {
    Form form;
    uint32_t descriptor, firstLane, addsD;
    uint64_t a, b; // Descriptors, whose addresses count from the start of the image.
};

constexpr uint32_t DISABLED_LANES = 0x0f00f00f;

#define MMA(start, rest) \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %8, 0; tcgen05.mma" start ".cta_group::%9." rest "; }" \
                 : \
                 : "r"(d), "l"(a), "r"(d + A_COLUMN), "l"(b), "r"(d + METADATA_COLUMN), "r"(product.descriptor), \
                   "r"(d + A_SCALES_COLUMN), "r"(d + B_SCALES_COLUMN), "r"(product.addsD), "n"(BLOCKS), \
                   "r"(DISABLED_LANES), "r"(0))

template <int BLOCKS> __device__ void issue(const Product &product, uint32_t d, uint64_t a, uint64_t b)
{
    switch (product.form) {
    case F16: MMA("", "kind::f16 [%0], %1, %3, %5, p"); break;
    case F16_HALVED: MMA("", "kind::f16 [%0], %1, %3, %5, p, 1"); break;
    case F16_FROM_TENSOR: MMA("", "kind::f16 [%0], [%2], %3, %5, p"); break;
    case F16_SPARSE: MMA(".sp", "kind::f16 [%0], %1, %3, [%4], %5, p"); break;
    case TF32: MMA("", "kind::tf32.collector::a::fill [%0], %1, %3, %5, p"); break;
    case TF32_SPARSE: MMA(".sp", "kind::tf32 [%0], %1, %3, [%4], %5, p"); break;
    case I8: MMA("", "kind::i8 [%0], %1, %3, %5, p"); break;
    case I8_FROM_TENSOR: MMA("", "kind::i8 [%0], [%2], %3, %5, p"); break;
    case F8F6F4: MMA("", "kind::f8f6f4 [%0], %1, %3, %5, p"); break;
    case F8F6F4_SPARSE: MMA(".sp", "kind::f8f6f4 [%0], %1, %3, [%4], %5, p"); break;
    case MXF8F6F4: MMA("", "kind::mxf8f6f4.block_scale [%0], %1, %3, %5, [%6], [%7], p"); break;
    case MXF4: MMA("", "kind::mxf4.block_scale.scale_vec::2X [%0], %1, %3, %5, [%6], [%7], p"); break;
    case MXF4_FROM_TENSOR: MMA("", "kind::mxf4.block_scale.block32 [%0], [%2], %3, %5, [%6], [%7], p"); break;
    case NVF4: MMA("", "kind::mxf4nvf4.block_scale.block16 [%0], %1, %3, %5, [%6], [%7], p"); break;
    case NVF4_SPARSE: MMA(".sp", "kind::mxf4nvf4.block_scale.block16 [%0], %1, %3, [%4], %5, [%6], [%7], p"); break;
    case F16_WS:
        if constexpr (BLOCKS == 1)
            MMA(".ws", "kind::f16 [%0], %1, %3, %5, p");
        break;
    case F16_MASKED: // Only the second warp's lanes in the last block have any disabled.
        if constexpr (BLOCKS == 1)
            MMA("", "kind::f16 [%0], %1, %3, %5, {%11, %10, %11, %11}, p");
        else
            MMA("", "kind::f16 [%0], %1, %3, %5, {%11, %11, %11, %11, %11, %10, %11, %11}, p");
        break;
    }
}

__device__ uint32_t sharedAddress(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

__device__ void syncCluster()
{
    asm volatile("tcgen05.fence::before_thread_sync; barrier.cluster.arrive; barrier.cluster.wait;"
                 "tcgen05.fence::after_thread_sync;" ::: "memory");
}

template <int BLOCKS> __global__ void __cluster_dims__(BLOCKS) multiply(Product product, Image *images)
{
    __shared__ alignas(1024) uint4 tiles[SHARED_BYTES / sizeof(uint4)];
    __shared__ uint64_t done;
    __shared__ uint32_t base;
    Image &image = images[blockIdx.x];

    if (threadIdx.x < 32)
        asm volatile("tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(sharedAddress(&base)),
                     "n"(COLUMNS), "n"(BLOCKS) : "memory");
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(sharedAddress(&done)));
    for (int i = threadIdx.x; i < SHARED_BYTES / sizeof(uint4); i += LANES)
        tiles[i] = reinterpret_cast<uint4 *>(image.shared)[i];
    __syncthreads();

    uint32_t ownLanes = base + (threadIdx.x / 32 * 32 << 16);
    for (int column = 0; column < COLUMNS; column++)
        asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(ownLanes + column),
                     "r"(image.cells[threadIdx.x][column]));
    asm volatile("tcgen05.wait::st.sync.aligned; fence.proxy.async;" ::: "memory");
    syncCluster();

    if (blockIdx.x == 0 && threadIdx.x == 0) {
        uint32_t start = (sharedAddress(tiles) & 0x3ffff) >> 4;
        issue<BLOCKS>(product, base + (product.firstLane << 16), product.a + start, product.b + start);
        asm volatile("tcgen05.commit.cta_group::%2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
                     " [%0], %1;" ::"r"(sharedAddress(&done)), "h"(uint16_t((1 << BLOCKS) - 1)), "n"(BLOCKS));
    }
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }"
                 "tcgen05.fence::after_thread_sync;" ::"r"(sharedAddress(&done)) : "memory");

    for (int column = 0; column < COLUMNS; column++)
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
                     : "=r"(image.cells[threadIdx.x][column]) : "r"(ownLanes + column));
    syncCluster();
    if (threadIdx.x < 32)
        asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;" ::"r"(base), "n"(COLUMNS), "n"(BLOCKS));
}

// Types

uint32_t floatBits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

struct Type {
    uint32_t code; // In the instruction descriptor.
    int bits, perChunk;
    uint32_t (*encode)(float);
    float unit = 0.5f; // The values are small multiples of this.
    bool isSigned = true;
};

const Type f16{0, 16, 8, [](float x) -> uint32_t { return __half_as_ushort(__float2half(x)); }};
const Type bf16{1, 16, 8, [](float x) { return floatBits(x) >> 16; }};
const Type tf32{2, 32, 4, [](float x) { return floatBits(x) | 0x1fff; }}; // The low bits must be ignored.
const Type f32{1, 32, 4, floatBits};
const Type s32{2, 32, 4, [](float x) -> uint32_t { return int(x); }, 1000};
const Type u8{0, 8, 16, [](float x) -> uint32_t { return x; }, 60, false};
const Type s8{1, 8, 16, [](float x) -> uint32_t { return uint8_t(int(x)); }, 30};
const Type e4m3{0, 8, 16, [](float x) -> uint32_t { return __nv_fp8_e4m3(x).__x; }};
const Type e5m2{1, 8, 16, [](float x) -> uint32_t { return __nv_fp8_e5m2(x).__x; }};
const Type e2m3{3, 6, 16, [](float x) -> uint32_t { return __nv_fp6_e2m3(x).__x; }};
const Type e3m2{4, 6, 16, [](float x) -> uint32_t { return __nv_fp6_e3m2(x).__x; }};
const Type e2m1{5, 4, 16, [](float x) -> uint32_t { return __nv_fp4_e2m1(x).__x; }};
const Type packedE2m1{1, 4, 32, e2m1.encode};

uint32_t randomBelow(uint32_t limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % limit;
}

float randomValue(const Type &type)
{
    return type.unit * (type.isSigned ? int(randomBelow(9)) - 4 : int(randomBelow(5)));
}

void putBits(void *memory, int start, int count, uint32_t bits)
{
    for (int i = 0; i < count; i++) {
        uint8_t &byte = static_cast<uint8_t *>(memory)[(start + i) / 8];
        byte = (byte & ~(1 << (start + i) % 8)) | (bits >> i & 1) << (start + i) % 8;
    }
}

// Layouts in shared memory

enum Swizzle { NONE = 0, ATOMS_OF_32 = 1, BY_128 = 2, BY_64 = 4, BY_32 = 6 };

struct Factor {
    const Type &type;
    Swizzle swizzle = NONE;
    bool transposed = false, negated = false;
};

// One of the PTX ISA's canonical layouts, with its atoms packed together. Its steps are in chunks of 16 bytes.
struct Tile {
    Factor factor;
    int start, width, leading, stride;

    Tile(Factor factor, int start, int lines) : factor(factor), start(start)
    {
        const int widths[] = {1, 8, 8, 0, 4, 0, 2};
        width = widths[factor.swizzle];
        int strips = factor.swizzle == ATOMS_OF_32 ? 4 : 8;
        int atomsAcross = (lines / factor.type.perChunk + width - 1) / width;

        stride = strips * width;
        leading = lines;
        if (factor.transposed && factor.swizzle == NONE) {
            leading = atomsAcross * strips;
        } else if (factor.transposed) {
            leading = strips * width;
            stride = atomsAcross * leading;
        }
    }

    uint64_t descriptor() const
    {
        return start / 16 | leading << 16 | uint64_t(stride) << 32 | 1ull << 46 | uint64_t(factor.swizzle) << 61;
    }

    int chunkOf(int line, int k) const
    {
        int across = line / factor.type.perChunk;
        if (!factor.transposed)
            return line % 8 * width + line / 8 * stride + k / factor.type.perChunk * (width == 1 ? leading : 1);
        if (factor.swizzle == NONE)
            return across * stride + k % 8 + k / 8 * leading;

        int strips = factor.swizzle == ATOMS_OF_32 ? 4 : 8;
        return across % width + across / width * leading + k % strips * width + k / strips * stride;
    }

    void put(Image &image, int line, int k, float value) const
    {
        int chunk = chunkOf(line, k);
        chunk ^= factor.swizzle == ATOMS_OF_32 ? chunk / 8 % 4 * 2 : chunk / 8 % width;
        int nth = (factor.transposed ? line : k) % factor.type.perChunk;
        putBits(image.shared + start + chunk * 16, nth * factor.type.bits, factor.type.bits,
                factor.type.encode(factor.negated ? -value : value));
    }
};

// Cases

struct Case {
    const char *name;
    Form form;
    int blocks, m, n;
    Factor a, b;
    const Type &d = f32;
    bool addsD = true;
    int firstLane = 0, choice = 0; // The choice is the sparsity selector, or the scale factor ID.

    bool sparse() const
    {
        return form == F16_SPARSE || form == TF32_SPARSE || form == F8F6F4_SPARSE || form == NVF4_SPARSE;
    }

    bool fromTensor() const { return form == F16_FROM_TENSOR || form == I8_FROM_TENSOR || form == MXF4_FROM_TENSOR; }
    int scales() const { return form < MXF8F6F4 ? 0 : form == MXF8F6F4 ? 1 : form < NVF4 ? 2 : 4; }
    int rows() const { return m / blocks; }
    int k() const { return a.type.perChunk * (sparse() ? 4 : 2); }
    int parts() const { return form == F16_WS || (blocks == 2 && !sparse()) ? LANES / rows() : 1; }

    int lane(int row, int part) const
    {
        bool usesHalf = rows() * parts() < LANES;
        return usesHalf ? firstLane + row / 16 * 32 + row % 16 : row + part * rows();
    }

    uint32_t descriptor() const
    {
        uint32_t common = sparse() << 2 | a.type.code << 7 | b.type.code << 10 | a.negated << 13 | b.negated << 14 |
                          a.transposed << 15 | b.transposed << 16 | n / 8 << 17 | m / 16 << 24;
        if (scales())
            return common | choice << 4 | (scales() < 4) << 23 | choice << 29;
        return common | choice | d.code << 4;
    }
};

using Line = std::vector<float>;

// Puts a line's scale factors in the lanes of one warp.
void putScales(const Case &c, Image &image, int warp, int column, int index, const Line &scales)
{
    for (int i = 0; i < c.scales(); i++) {
        uint32_t bits = c.scales() == 4 ? e4m3.encode(scales[i]) : floatBits(scales[i]) >> 23;
        putBits(&image.cells[warp * 32 + index % 32][column + index / 32], (c.choice + i) * 8, 8, bits);
    }
}

Line scaleAtRandom(const Case &c, Line &line)
{
    Line scales;
    for (int i = 0; i < c.scales(); i++)
        scales.push_back((c.scales() == 4 ? 0.75f : 0.5f) * (1 << randomBelow(3)));
    for (int k = 0; c.scales() && k < c.k(); k++)
        line[k] *= scales[k * c.scales() / c.k()];
    return scales;
}

// Chooses the places of a sparse row's elements, and writes its metadata.
std::vector<int> choosePlaces(const Case &c, Image &image, int lane)
{
    const int pairs[] = {0b0100, 0b1110, 0b1000, 0b1100, 0b1001, 0b1101};
    bool wide = c.a.type.bits > 8;
    int fields = wide ? 8 : 16, groupSize = c.k() / fields;

    std::vector<int> places;
    for (int field = 0; field < fields; field++) {
        int pair = pairs[randomBelow(groupSize == 2 ? 2 : 6)];
        if (wide)
            putBits(&image.cells[lane / 16 * 16 + lane % 8 + field / 4 * 8][METADATA_COLUMN + c.choice],
                    lane / 8 % 2 * 16 + field % 4 * 4, 4, pair);
        else
            putBits(&image.cells[lane][METADATA_COLUMN], field * 4, 4, pair);

        for (int i = 0; i < groupSize; i++)
            if (int quarter = i * 4 / groupSize; quarter == pair % 4 || quarter == pair / 4)
                places.push_back(field * groupSize + i);
    }
    return places;
}

Line makeRow(const Case &c, const Tile &tile, Image &image, int row)
{
    std::vector<int> places;
    for (int k = 0; k < c.k(); k++)
        places.push_back(k);
    if (c.sparse())
        places = choosePlaces(c, image, c.lane(row, 0));

    Line line(c.k());
    for (int i = 0; i < places.size(); i++) {
        float value = line[places[i]] = randomValue(c.a.type);
        if (!c.fromTensor())
            tile.put(image, row, i, value);
        for (int part = 0; c.fromTensor() && part < c.parts(); part++)
            putBits(&image.cells[c.lane(row, part)][A_COLUMN], i * c.a.type.bits, c.a.type.bits,
                    c.a.type.encode(value));
    }

    Line scales = scaleAtRandom(c, line);
    for (int part = 0; part < c.parts(); part++)
        putScales(c, image, c.lane(row, part) / 32, A_SCALES_COLUMN, row, scales);
    return line;
}

Line makeColumn(const Case &c, const Tile &tile, Image *images, int n)
{
    int perBlock = c.n / c.blocks, perPart = c.n / c.parts();
    Line line(c.k());
    for (int k = 0; k < c.k(); k++) {
        line[k] = randomValue(c.b.type);
        tile.put(images[n / perBlock], n % perBlock, k, line[k]);
    }

    Line scales = scaleAtRandom(c, line);
    for (int block = 0; block < c.blocks; block++)
        for (int warp = 0; warp < 4; warp++)
            if (warp * c.parts() / 4 == n / perPart)
                putScales(c, images[block], warp, B_SCALES_COLUMN, n % perPart, scales);
    return line;
}

bool passes(const Case &c, Image *images)
{
    memset(images, 0x11, 2 * sizeof(Image));
    Tile aTile(c.a, 0, c.rows()), bTile(c.b, B_START, c.n / c.blocks);

    std::vector<Line> rows, columns;
    for (int m = 0; m < c.m; m++)
        rows.push_back(makeRow(c, aTile, images[m / c.rows()], m % c.rows()));
    for (int n = 0; n < c.n; n++)
        columns.push_back(makeColumn(c, bTile, images, n));

    std::vector<Image> expected(images, images + 2);
    for (int m = 0; m < c.m; m++) {
        for (int n = 0; n < c.n; n++) {
            float before = randomValue(c.d);
            float sum = before * c.addsD / (c.form == F16_HALVED ? 2 : 1);
            for (int k = 0; k < c.k(); k++)
                sum += rows[m][k] * columns[n][k];

            int perPart = c.n / c.parts(), block = m / c.rows(), lane = c.lane(m % c.rows(), n / perPart);
            bool hasMask = c.form == F16_MASKED && block == c.blocks - 1 && lane / 32 == 1;
            bool disabled = hasMask && DISABLED_LANES >> lane % 32 & 1;
            images[block].cells[lane][n % perPart] = c.d.encode(before);
            expected[block].cells[lane][n % perPart] = c.d.encode(disabled ? before : sum + 0.0f);
        }
    }

    Product product{c.form, c.descriptor(), uint32_t(c.firstLane), c.addsD, aTile.descriptor(), bTile.descriptor()};
    if (c.blocks == 1)
        multiply<1><<<1, LANES>>>(product, images);
    else
        multiply<2><<<2, LANES>>>(product, images);
    return cudaDeviceSynchronize() == cudaSuccess && !memcmp(images, expected.data(), 2 * sizeof(Image));
}

int main()
{
    const bool T = true; // For a factor that is transposed.
    const Case cases[] = {
        {"f16", F16, 1, 128, 24, {f16}, {f16}},
        {"f16, not added to D", F16, 1, 128, 8, {f16, BY_32}, {f16, BY_64}, f32, false},
        {"f16 sums", F16, 1, 128, 16, {f16, BY_128}, {f16, BY_128}, f16},
        {"bf16, A negated", F16, 1, 128, 16, {bf16, BY_64, false, true}, {bf16, BY_32}},
        {"f16, transposed", F16, 1, 128, 32, {f16, NONE, T}, {f16, BY_32, T, true}},
        {"f16, transposed and swizzled", F16, 1, 128, 64, {f16, BY_128, T}, {f16, BY_64, T}},
        {"f16, 64 rows", F16, 1, 64, 16, {f16, BY_128}, {f16}},
        {"f16, 64 rows in the second lanes", F16_FROM_TENSOR, 1, 64, 16, {f16}, {f16}, f32, true, 16},
        {"f16, lanes disabled", F16_MASKED, 1, 128, 8, {f16}, {f16}},
        {"f16, D halved", F16_HALVED, 1, 128, 8, {f16}, {f16}},
        {"f16 sums, halved", F16_HALVED, 1, 128, 8, {f16}, {f16}, f16},
        {"f16, a pair", F16, 2, 256, 48, {f16, BY_64}, {f16, BY_128}},
        {"f16, a pair with lanes disabled", F16_MASKED, 2, 256, 16, {f16}, {f16}},
        {"f16, a pair with 128 rows", F16, 2, 128, 32, {f16, BY_64, T}, {f16, NONE, T}},
        {"f16, a pair with A in tensor memory", F16_FROM_TENSOR, 2, 128, 32, {f16}, {f16}},
        {"f16, weights kept, 32 rows", F16_WS, 1, 32, 64, {f16}, {f16}},
        {"f16, weights kept, 64 rows", F16_WS, 1, 64, 64, {f16}, {f16}},
        {"f16, sparse", F16_SPARSE, 1, 128, 16, {f16}, {f16, BY_64}, f32, true, 0, 1},
        {"f16, a sparse pair with 128 rows", F16_SPARSE, 2, 128, 32, {f16}, {f16, BY_32, T}},
        {"tf32", TF32, 1, 128, 16, {tf32, BY_32}, {tf32}},
        {"tf32, transposed", TF32, 1, 128, 64, {tf32, ATOMS_OF_32, T}, {tf32, ATOMS_OF_32, T}},
        {"tf32, sparse", TF32_SPARSE, 1, 128, 8, {tf32}, {tf32}},
        {"s8 by u8", I8, 1, 128, 48, {s8, BY_64, T}, {u8, NONE, T}, s32},
        {"u8 in tensor memory by s8", I8_FROM_TENSOR, 2, 256, 32, {u8}, {s8}, s32},
        {"e4m3 by e5m2", F8F6F4, 1, 128, 16, {e4m3}, {e5m2, NONE, T}, f16},
        {"e2m3 by e3m2, negated", F8F6F4, 1, 64, 8, {e2m3, BY_32}, {e3m2, NONE, false, true}},
        {"e2m1 by e4m3, sparse", F8F6F4_SPARSE, 2, 256, 16, {e2m1}, {e4m3, BY_128}},
        {"e5m2 by e2m1, scaled", MXF8F6F4, 1, 128, 64, {e5m2}, {e2m1}, f32, true, 0, 3},
        {"mxf4", MXF4, 2, 256, 64, {packedE2m1, BY_32}, {packedE2m1}, f32, true, 0, 2},
        {"mxf4, A in tensor memory", MXF4_FROM_TENSOR, 1, 128, 8, {packedE2m1}, {packedE2m1}},
        {"nvf4, a pair with 128 rows", NVF4, 2, 128, 128, {packedE2m1}, {packedE2m1}},
        {"nvf4, sparse", NVF4_SPARSE, 1, 128, 40, {packedE2m1}, {packedE2m1, BY_64}},
    };

    Image *images;
    cudaMallocManaged(&images, 2 * sizeof(Image));
    int right = 0;
    for (const Case &c : cases) {
        if (passes(c, images))
            right++;
        else
            printf("wrong: %s\n", c.name);
    }

    printf("%d of %zu products are right\n", right, std::size(cases));
    cudaFree(images);
    return right != std::size(cases);
}
