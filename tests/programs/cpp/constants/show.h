// SHOW prints an expression and its value, so that a test can paste the expression at the same line and compare.
#pragma once

#include <cstdio>

__device__ __noinline__ void show(const char *expression, double value)
{
    printf("%s => %.17g\n", expression, value); // @show
}

#define SHOW(...) show(#__VA_ARGS__, (double)(__VA_ARGS__))
