#include "device/real/fingerprints.h"

#include "cuda/streams.h"
#include "device/real/commands.h"
#include "device/real/state.h"

enum { THREADS = 256, SMALLEST_SCRATCH = 1 << 20 };
static_assert(PIECE_SIZE == 65536 && sizeof(struct fingerprinted_range) == 24, "the kernel has these numbers");

#define KERNEL_NAME "warpstep_fingerprints"

// Adds the word in %word, which lies at the offset %at, to %sum. The steps are those of SplitMix64, each of which can
// be undone, so no two values of a word add the same.
#define ADD_WORD \
    "setp.ne.u64 %counts, %word, 0;\n" \
    "mad.lo.u64 %word, %at, 0x6a09e667f3bcc909, %word;\n" \
    "shr.u64 %high, %word, 30;  xor.b64 %word, %word, %high;  mul.lo.u64 %word, %word, 0xbf58476d1ce4e5b9;\n" \
    "shr.u64 %high, %word, 27;  xor.b64 %word, %word, %high;  mul.lo.u64 %word, %word, 0x94d049bb133111eb;\n" \
    "shr.u64 %high, %word, 31;  xor.b64 %word, %word, %high;\n" \
    "@%counts add.u64 %sum, %sum, %word;\n"

#define ADD_OTHER_LANE(mask) \
    "mov.b64 {%a, %b}, %sum;\n" \
    "shfl.sync.bfly.b32 %a, %a, " #mask ", 31, -1;  shfl.sync.bfly.b32 %b, %b, " #mask ", 31, -1;\n" \
    "mov.b64 %word, {%a, %b};  add.u64 %sum, %sum, %word;\n"

// Each block takes one piece.
// clang-format off
static const char kernel_text[] =
    ".version 7.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry " KERNEL_NAME "(.param .u64 table, .param .u64 count, .param .u64 results) {\n"
    ".reg .pred %p, %counts;\n"
    ".reg .b32 %a, %b;\n"
    ".reg .b64 %table, %piece, %thread, %low, %high, %middle, %first, %start, %size, %words, %at, %from, %word, %sum;\n"
    ".shared .align 8 .u64 total;\n"
    "ld.param.u64 %table, [table];\n"
    "mov.u32 %a, %ctaid.x;  cvt.u64.u32 %piece, %a;\n"
    "mov.u32 %a, %tid.x;  cvt.u64.u32 %thread, %a;\n"
    "setp.eq.u64 %p, %thread, 0;\n"
    "@%p st.shared.u64 [total], 0;\n"
    "bar.sync 0;\n"

    // A binary search finds the last range whose first piece is not after this one.
    "mov.u64 %low, 0;\n"
    "ld.param.u64 %high, [count];\n"
    "SEARCH:\n"
    "add.u64 %middle, %low, %high;  shr.u64 %middle, %middle, 1;\n"
    "mad.lo.u64 %from, %middle, 24, %table;\n"
    "ld.global.u64 %first, [%from + 16];\n"
    "setp.eq.u64 %p, %middle, %low;\n"
    "@%p bra FOUND;\n"
    "setp.le.u64 %p, %first, %piece;\n"
    "selp.u64 %low, %middle, %low, %p;  selp.u64 %high, %high, %middle, %p;\n"
    "bra SEARCH;\n"
    "FOUND:\n"
    "sub.u64 %at, %piece, %first;  shl.b64 %at, %at, 16;\n"
    "ld.global.u64 %start, [%from];  add.u64 %start, %start, %at;\n"
    "ld.global.u64 %size, [%from + 8];  sub.u64 %size, %size, %at;  min.u64 %size, %size, 65536;\n"

    // It is read in whole words as far as it can be, which is not at all unless its start is aligned.
    "and.b64 %words, %start, 7;  setp.eq.u64 %p, %words, 0;\n"
    "and.b64 %words, %size, -8;  selp.u64 %words, %words, 0, %p;\n"
    "mov.u64 %sum, 0;\n"
    "shl.b64 %at, %thread, 3;\n"
    "WORDS:\n"
    "setp.ge.u64 %p, %at, %words;\n"
    "@%p bra REST;\n"
    "add.u64 %from, %start, %at;  ld.global.u64 %word, [%from];\n"
    ADD_WORD
    "add.u64 %at, %at, 2048;\n"
    "bra WORDS;\n"
    "REST:\n"
    "add.u64 %at, %words, %thread;\n"
    "BYTES:\n"
    "setp.ge.u64 %p, %at, %size;\n"
    "@%p bra TOTAL;\n"
    "add.u64 %from, %start, %at;  ld.global.u8 %word, [%from];\n"
    ADD_WORD
    "add.u64 %at, %at, 256;\n"
    "bra BYTES;\n"

    "TOTAL:\n"
    ADD_OTHER_LANE(1) ADD_OTHER_LANE(2) ADD_OTHER_LANE(4) ADD_OTHER_LANE(8) ADD_OTHER_LANE(16)
    "and.b64 %at, %thread, 31;  setp.eq.u64 %p, %at, 0;\n"
    "@%p red.shared.add.u64 [total], %sum;\n"
    "bar.sync 0;\n"
    "ld.shared.u64 %sum, [total];\n"
    "ld.param.u64 %from, [results];  mad.lo.u64 %from, %piece, 8, %from;\n"
    "setp.eq.u64 %p, %thread, 0;\n"
    "@%p st.global.u64 [%from], %sum;\n"
    "ret;\n"
    "}\n";
// clang-format on

static int load_kernel(struct real_gpu *real, struct fingerprinter *fingerprinter)
{
    memcpy(shared_bulk(real), kernel_text, sizeof kernel_text);
    int status = CALL_DRIVER(real, cuModuleLoadData, word_address(real, 0), bulk_address(real));
    if (status != SUCCESS)
        return status;

    memcpy(shared_bulk(real), KERNEL_NAME, sizeof KERNEL_NAME);
    status = CALL_DRIVER(real, cuModuleGetFunction, word_address(real, 0), shared_words(real)[0], bulk_address(real));
    if (status == SUCCESS)
        fingerprinter->function = shared_words(real)[0];
    return status;
}

int fingerprinter_prepare(struct real_gpu *real, struct fingerprinter *fingerprinter)
{
    if (!fingerprinter->stream) {
        int status = CALL_DRIVER(real, cuStreamCreate, word_address(real, 0), CU_STREAM_NON_BLOCKING);
        if (status != SUCCESS)
            return status;
        fingerprinter->stream = shared_words(real)[0];
    }
    return fingerprinter->function ? SUCCESS : load_kernel(real, fingerprinter);
}

// Scratch that is outgrown is not freed, since a free waits for every stream. It doubles, so little is lost.
static int load_table(struct real_gpu *real, struct fingerprinter *fingerprinter, const fingerprinted_ranges *ranges,
                      uint64_t result_bytes)
{
    fingerprinted_ranges *loaded = &fingerprinter->loaded;
    if (loaded->count == ranges->count && memcmp(loaded->items, ranges->items, VEC_BYTES(*ranges)) == 0)
        return SUCCESS;
    VEC_FREE(*loaded);

    uint64_t needed = VEC_BYTES(*ranges) + result_bytes;
    if (needed > fingerprinter->scratch.size &&
        !scratch_take(real, MAX(2 * needed, SMALLEST_SCRATCH), &fingerprinter->scratch))
        return OUT_OF_MEMORY;

    int status = gpu_write(real, fingerprinter->scratch.address, ranges->items, VEC_BYTES(*ranges));
    if (status == SUCCESS) {
        *loaded = *ranges;
        VEC_UNSHARE(*loaded);
    }
    return status;
}

int fingerprints_take(struct real_gpu *real, struct fingerprinter *fingerprinter, const fingerprinted_ranges *ranges,
                      uint64_t *results)
{
    uint64_t pieces = VEC_LAST(*ranges).first_piece + piece_count(VEC_LAST(*ranges).size);
    int status = load_table(real, fingerprinter, ranges, pieces * sizeof *results);
    if (status != SUCCESS)
        return status;

    // The words hold the three arguments, and then the pointers to them.
    uint64_t table = fingerprinter->scratch.address;
    uint64_t results_on_gpu = table + VEC_BYTES(*ranges);
    const uint64_t words[] = {
        table, ranges->count, results_on_gpu, word_address(real, 0), word_address(real, 1), word_address(real, 2)};
    memcpy(shared_words(real), words, sizeof words);

    status = CALL_DRIVER(real, cuLaunchKernel, fingerprinter->function, pieces, 1, 1, THREADS, 1, 1, 0,
                         real->hold.details.stream, word_address(real, 3), 0);
    if (status != SUCCESS)
        return status;
    return gpu_read(real, results_on_gpu, results, pieces * sizeof *results);
}

void fingerprinter_release(struct fingerprinter *fingerprinter)
{
    VEC_FREE(fingerprinter->loaded);
    *fingerprinter = (struct fingerprinter){0};
}
