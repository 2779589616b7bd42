// A program of cases. Each launches the kernel of its own name, and says whether the result is right.
// With no argument the program lists its cases, and otherwise it runs those that are named.
#pragma once
#include <cstdio>
#include <cstring>

constexpr int WARP = 32, THREADS = 64, BLOCKS = 4, ROUNDS = 4;
constexpr int WORDS = 8192;
constexpr unsigned ALL_LANES = ~0u;

// The input is read-only, which tells the mutator that no barrier has to do with it.
using Input = const int *__restrict__;

// The values fit in a signed byte, so the tensor cores can take a word as that byte and three zeros.
inline int input(int i)
{
    return (i * 37 + i / 101) % 101;
}

template <class Term> int sum(int count, Term term)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += term(i);
    return total;
}

// All but the input start as zeros.
struct Memory {
    int *in, *out, *scratch, *flags;

    Memory()
    {
        static int words[WORDS];
        for (int i = 0; i < WORDS; i++)
            words[i] = input(i);

        for (int **array : {&in, &out, &scratch, &flags}) {
            cudaMalloc(array, sizeof words);
            cudaMemset(*array, 0, sizeof words);
        }
        cudaMemcpy(in, words, sizeof words, cudaMemcpyHostToDevice);
    }

    template <class Expected> bool gives(int count, Expected expected) const
    {
        static int words[WORDS];
        if (cudaMemcpy(words, out, count * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess)
            return false;
        return sum(count, [&](int i) { return words[i] != expected(i); }) == 0;
    }
};

struct Case {
    static inline Case *first;
    const char *name;
    bool (*run)(Memory);
    Case *next;

    Case(const char *name, bool (*run)(Memory)) : name(name), run(run), next(first) { first = this; }
};

#define KERNEL extern "C" __global__ void

#define CASE(name) \
    static bool run_##name(Memory m); \
    static Case case_##name(#name, run_##name); \
    static bool run_##name(Memory m)

int main(int count, char **names)
{
    for (Case *each = Case::first; each; each = each->next) {
        if (count == 1)
            puts(each->name);
        for (int i = 1; i < count; i++)
            if (!strcmp(names[i], each->name))
                printf("%s: %s\n", each->name, each->run(Memory()) ? "right" : "wrong");
    }
}
