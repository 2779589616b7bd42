// The same values of every scalar type on both sides, so that gdb can say how each is to be printed.
#include <cmath>

enum Small : unsigned char { small_one = 1, small_top = 200 };
enum class Signed : int { minus = -5, plus = 7 };

struct Values {
    bool bools[2] = {false, true};
    char chars[5] = {0, 'A', '\n', -1, -128};
    signed char signed_chars[4] = {0, '\'', -1, 127};
    unsigned char unsigned_chars[4] = {0, '\\', 200, 255};
    short shorts[4] = {0, 321, -1, -32768};
    unsigned short unsigned_shorts[4] = {0, 321, 40000, 65535};
    int ints[5] = {0, 1, 1065353216, -1, -2147483647 - 1};
    unsigned unsigneds[4] = {0, 1, 3000000000, 4294967295};
    long longs[4] = {0, 4607182418800017408, -1, -5000000000};
    unsigned long unsigned_longs[4] = {0, 65, 10000000000000000000ul, 18446744073709551615ul};
    __int128 wides[4] = {0, 65, -1, (__int128)1 << 100};
    unsigned __int128 unsigned_wides[3] = {0, 65, ~(unsigned __int128)0};
    char16_t utf16s[2] = {u'A', 0xfffe};
    char32_t utf32s[2] = {U'A', 0x1f600};
    wchar_t wide_chars[2] = {L'A', -1};
    float floats[9] = {0, -0.0f, 1.5f, -2.75f, 65.5f, 300.25f, -0.5f, INFINITY, NAN};
    double doubles[7] = {0, 1.5, -2.75, 65.5, 1e10, -0.5, -INFINITY};
    Small smalls[3] = {small_one, small_top, (Small)77};
    Signed signeds[3] = {Signed::minus, Signed::plus, (Signed)-9};
    unsigned long long patterns[4] = {0x3ff8000040490000, 0xc0060000c0300000, 0, 0x4050600042830000};
    char text[16] = "two\twords\n\x80";
    int *pointers[2] = {nullptr, nullptr};
    int field : 5;
    unsigned unsigned_field : 7;

    __host__ __device__ constexpr Values() : field(-3), unsigned_field(100) {}
};

Values on_host;
__device__ Values on_device;

__global__ void look(int *out) {
    *out = on_device.ints[1];  // @look
}

int main() {
    int *out;
    cudaMalloc(&out, sizeof *out);
    look<<<1, 1>>>(out);
    return cudaDeviceSynchronize() + on_host.ints[0];
}
