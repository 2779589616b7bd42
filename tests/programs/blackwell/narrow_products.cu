// sm_120's products of narrow floats, with the loads and stores that go with them, against plain loops on the host.
// The values are chosen so that no sum is rounded.
#include <cmath>
#include <cstdio>
#include <cstdlib>

enum { M = 16, N = 8, LINE_BYTES = 32 };

// A line is a row of A or a column of B. Its scales are four bytes.
struct Problem {
    __align__(16) unsigned char a[M][LINE_BYTES], b[N][LINE_BYTES];
    unsigned a_scales[M], b_scales[N];
    float d[M][N];
};

enum Kind { PLAIN, SCALED_BYTES, TWO_SCALES, FOUR_SCALES };

__managed__ Problem problem;
__managed__ __align__(16) unsigned char square[16][16], transposed[16][16], stored[8][16];

__device__ unsigned shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

#define MMA(form, scales) \
    asm("mma.sync.aligned.row.col." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}" scales ";" \
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(a_scales), "r"(b_scales))

template <Kind kind> __global__ void multiply()
{
    __shared__ Problem tile;
    unsigned lane = threadIdx.x, group = lane / 4, member = lane % 4;
    if (lane == 0)
        tile = problem;
    __syncwarp();

    unsigned a[4], b[2];
    unsigned a_line = shared_address(&tile.a[lane % 16][lane / 16 * 16]);
    unsigned b_line = shared_address(&tile.b[lane % 8][lane / 8 % 2 * 16]);
    if (kind == PLAIN || kind == SCALED_BYTES) {
        asm volatile("ldmatrix.sync.aligned.m8n16.x4.shared.b8x16.b6x16_p32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(a_line) : "memory");
        asm volatile("ldmatrix.sync.aligned.m8n16.x2.shared.b8x16.b4x16_p64 {%0, %1}, [%2];"
                     : "=r"(b[0]), "=r"(b[1]) : "r"(b_line) : "memory");
        b[0] <<= 2;
        b[1] <<= 2;
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(a_line) : "memory");
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : "=r"(b[0]), "=r"(b[1]) : "r"(b_line) : "memory");
    }

    // Only the lanes that the selectors below name have the scales.
    unsigned a_scales = member >= 2 ? tile.a_scales[group + member % 2 * 8] : 0;
    unsigned b_scales = member == 3 ? tile.b_scales[group] : 0;
    float d[4] = {1, 1, 1, 1};
    if (kind == PLAIN)
        MMA("m16n8k32.kind::f8f6f4.f32.e2m3.e2m1.f32", "");
    else if (kind == SCALED_BYTES)
        MMA("m16n8k32.kind::mxf8f6f4.block_scale.f32.e2m3.e2m1.f32.ue8m0", ", %10, {3, 1}, %11, {1, 3}");
    else if (kind == TWO_SCALES)
        MMA("m16n8k64.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", ", %10, {2, 1}, %11, {0, 3}");
    else
        MMA("m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", ", {%10}, {0, 1}, {%11}, {0, 3}");

    for (int i = 0; i < 4; i++)
        problem.d[group + i / 2 * 8][member * 2 + i % 2] = d[i];
}

__global__ void transpose()
{
    __shared__ __align__(16) unsigned char tile[16][16];
    unsigned lane = threadIdx.x, group = lane / 4, member = lane % 4;
    if (lane < 16)
        *(uint4 *)tile[lane] = *(uint4 *)square[lane];
    __syncwarp();

    unsigned upper, lower, line = shared_address(tile[lane % 16]);
    asm volatile("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%0, %1}, [%2];"
                 : "=r"(upper), "=r"(lower) : "r"(line) : "memory");
    ((unsigned *)transposed[group])[member] = upper;
    ((unsigned *)transposed[group + 8])[member] = lower;
    __syncwarp();

    // This stores the square's left half, which the lanes hold as they would an accumulator.
    unsigned bytes = ((unsigned short *)square[group])[member] | ((unsigned short *)square[group + 8])[member] << 16;
    asm volatile("stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%0], {%1};" ::"r"(line), "r"(bytes) : "memory");
    __syncwarp();
    if (lane < 8)
        *(uint4 *)stored[lane] = *(uint4 *)tile[lane];
}

// Both types have a sign and two bits of exponent. With 32 elements, each 16 are packed at the start of 16 bytes.
static double element(const unsigned char *line, int index, int length, int bits)
{
    int start = length == 32 ? index / 16 * 128 + index % 16 * bits : index * bits;
    int code = 0;
    for (int i = 0; i < bits; i++)
        code |= (line[(start + i) / 8] >> (start + i) % 8 & 1) << i;

    int unit = 1 << (bits - 3), exponent = code / unit % 4;
    double fraction = double(code % unit) / unit;
    double magnitude = exponent ? ldexp(1 + fraction, exponent - 1) : fraction;
    return code >> (bits - 1) ? -magnitude : magnitude;
}

static double scale(Kind kind, unsigned scales, int byte)
{
    int code = scales >> byte * 8 & 0xff;
    if (kind == FOUR_SCALES)
        return ldexp(1 + code % 8 / 8.0, code / 8 - 7);
    return kind == PLAIN ? 1 : ldexp(1, code - 127);
}

static unsigned random_scales(Kind kind)
{
    unsigned bits = rand();
    return kind == FOUR_SCALES ? 0x38383838 + (bits & 0x0c0c0c0c) : 0x7e7e7e7e + (bits & 0x03030303);
}

template <Kind kind> int count_wrong(int length, int a_bits, int run, int first_a_scale, int first_b_scale)
{
    for (int line = 0; line < M; line++) {
        for (int i = 0; i < LINE_BYTES; i++) {
            problem.a[line][i] = rand();
            problem.b[line % N][i] = rand();
        }
        problem.a_scales[line] = random_scales(kind);
        problem.b_scales[line % N] = random_scales(kind);
    }
    multiply<kind><<<1, 32>>>();
    cudaDeviceSynchronize();

    int wrong = 0;
    for (int row = 0; row < M; row++) {
        for (int column = 0; column < N; column++) {
            double sum = 1;
            for (int k = 0; k < length; k++)
                sum += element(problem.a[row], k, length, a_bits) * element(problem.b[column], k, length, 4) *
                       scale(kind, problem.a_scales[row], first_a_scale + k / run) *
                       scale(kind, problem.b_scales[column], first_b_scale + k / run);
            wrong += problem.d[row][column] != sum;
        }
    }
    return wrong;
}

int main()
{
    int wrong = count_wrong<PLAIN>(32, 6, 32, 0, 0) + count_wrong<SCALED_BYTES>(32, 6, 32, 3, 1) +
                count_wrong<TWO_SCALES>(64, 4, 32, 2, 0) + count_wrong<FOUR_SCALES>(64, 4, 16, 0, 0);

    for (int i = 0; i < 256; i++)
        square[i / 16][i % 16] = i;
    transpose<<<1, 32>>>();
    cudaDeviceSynchronize();
    for (int i = 0; i < 256; i++)
        wrong += transposed[i % 16][i / 16] != i || (i % 16 < 8 && stored[i % 16][i / 16] != i);
    printf("%d wrong\n", wrong);
}
