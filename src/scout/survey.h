// Everything that a kernel can reach, and what that means for sharing its blocks between a real GPU and the engine.
#pragma once

#include "engine/handover.h"

struct kernel_survey {
    struct image *image;
    VEC(struct ptx_function *) functions; // The kernel is first.
    VEC(const struct ptx_variable *) variables;
    VEC(const struct ptx_function *) externals; // What the driver provides.
    // Each completes "because the kernel ...", or is null.
    const char *why_not_scouted, *why_not_on_cpu;
    bool may_wait; // It has atomics or volatile reads, so its blocks may wait for, or depend on the order of, others.
    bool uses_heap, uses_device_runtime, makes_function_pointers, samples_textures, approximates;
};

void survey_create(const struct kernel *kernel, struct kernel_survey *survey);
void survey_release(struct kernel_survey *survey);

// Whether the opcode is `name` with any further modifiers.
bool opcode_is(const char *opcode, const char *name);
bool opcode_is_any(const char *opcode, const char *names); // By its first word, from a list such as "ld|st".
bool opcode_has(const char *opcode, const char *modifier);
const struct ptx_function *instruction_callee(const struct ptx_instruction *instruction); // Of a direct call, or null.
