// What made a module's code. It decides what the user is advised to do when the code lacks lines, variables or PTX.
#pragma once

// Each has the word by which a request names it.
#define EACH_PRODUCER(X) \
    X(PRODUCER_NVCC, "nvcc") \
    X(PRODUCER_NVRTC, "nvrtc") \
    X(PRODUCER_TRITON, "triton") \
    X(PRODUCER_NUMBA, "numba") \
    X(PRODUCER_CUPY, "cupy") \
    X(PRODUCER_TORCH_EXTENSION, "torch-extension") \
    X(PRODUCER_CUPY_ITSELF, "cupy-itself") \
    X(PRODUCER_PYTORCH_ITSELF, "pytorch-itself") \
    X(PRODUCER_NVIDIA_LIBRARY, "nvidia-library")

#define PRODUCER_CONSTANT(constant, word) constant,
enum producer { EACH_PRODUCER(PRODUCER_CONSTANT) PRODUCER_COUNT };
#undef PRODUCER_CONSTANT

#define PRODUCER_WORD(constant, word) word,
static inline const char *producer_word(enum producer producer)
{
    static const char *const words[] = {EACH_PRODUCER(PRODUCER_WORD)};
    return words[producer];
}
#undef PRODUCER_WORD
