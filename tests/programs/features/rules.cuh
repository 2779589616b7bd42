// What the programs that show the rules of CUDA's calls share.
#pragma once

#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <type_traits>

// Makes a call of either API, and prints it with its status. If it succeeds, the other arguments are printed too.
#define SHOW(call, ...) \
    do { \
        auto status_ = (call); \
        printf("%s: %s", #call, name_of(status_)); \
        if (!status_) \
            print_values(__VA_ARGS__); \
        puts(""); \
    } while (0)

#define SHOW_VALUE(...) (printf("%s:", #__VA_ARGS__), print_values(__VA_ARGS__), puts(""))

inline const char *name_of(cudaError_t status)
{
    cudaGetLastError();
    return cudaGetErrorName(status);
}

inline const char *name_of(CUresult status)
{
    const char *name = "(no name)";
    cuGetErrorName(status, &name);
    return name;
}

template <typename Value> void print_value(Value value)
{
    if constexpr (std::is_convertible_v<Value, const char *>)
        printf(" %s", value);
    else if constexpr (std::is_floating_point_v<Value>)
        printf(" %g", value);
    else
        printf(" %lld", (long long)value);
}

template <typename... Values> void print_values(Values... values) { (print_value(values), ...); }

inline CUdeviceptr address_of(const void *pointer) { return (CUdeviceptr)pointer; }
