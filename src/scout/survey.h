// Everything that a kernel can reach, and what that means for sharing its blocks between a real GPU and the engine.
#pragma once

#include "engine/handover.h"

struct kernel_survey {
    struct image *image;
    VEC(struct ptx_function *) functions;       // The kernel is first. Their bodies have been parsed.
    VEC(const struct ptx_variable *) variables; // The global, constant and shared ones that it names.
    VEC(const struct ptx_function *) externals; // The functions that the driver provides.

    // Each completes "because the kernel ...", or is null.
    const char *why_not_scouted, *why_not_on_cpu;

    bool may_wait; // It has atomics or volatile reads, so its blocks may wait for, or depend on the order of, others.
    bool approximates; // It has arithmetic whose last bits may differ between the GPU and the engine.
    bool uses_heap, uses_device_runtime, makes_function_pointers, samples_textures;
};

void survey_create(const struct kernel *kernel, struct kernel_survey *survey);
void survey_release(struct kernel_survey *survey);

// The function that a direct call calls. Null for any other instruction.
const struct ptx_function *instruction_callee(const struct ptx_instruction *instruction);
