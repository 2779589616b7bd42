// Everything that a kernel can reach, and what that means for sharing its blocks between a real GPU and the engine.
#pragma once

#include "engine/handover.h"

// An instruction that the engine does not model.
struct refusal {
    const char *place;          // As in "kernel.cu:12", or else the function's name.
    const char *reason;         // As in "the PTX instruction 'x' cannot run: it is not modelled".
    const char *why_not_on_cpu; // Both of those, to complete "because the kernel ...".
};

struct kernel_survey {
    struct image *image;
    const struct ptx_function *kernel;
    VEC(struct ptx_function *) functions;       // The kernel is first. Their bodies have been parsed.
    VEC(const struct ptx_variable *) variables; // The global, constant and shared ones that it names.
    VEC(const struct ptx_function *) externals; // The functions that the driver provides.

    // Each completes "because the kernel ...", or is null.
    const char *why_not_scouted, *why_not_on_cpu;

    bool may_wait; // It has atomics or volatile reads, so its blocks may wait for, or depend on the order of, others.
    bool approximates;       // It has arithmetic whose last bits may differ between the GPU and the engine.
    bool has_volatile_reads; // Of memory that is not shared. Any load that is sure to see the latest value counts.
    bool has_atomics;        // In any memory, and whether or not they give a result.
    bool may_be_fused;       // It has floating-point products that the assembler is free to join with sums.
    bool uses_heap, uses_device_runtime, makes_function_pointers, samples_textures;

    bool is_pipelined;    // Its threads cannot simply exit when the scout gives up. See pipelines.h.
    bool has_group_waits; // It has wgmma or barriers for a number of threads, which wait even for threads that exit.
    bool has_tensor_copies, changes_tensor_maps;
    bool reaches_other_blocks;   // It has addresses in the shared memory of other blocks of the cluster.
    bool has_parameter_pointers; // It makes generic addresses of its parameters.

    // These are for survey_find_refusal.
    bool has_sought_refusal;
    struct refusal refusal;

    struct arena arena; // For the texts above.
};

void survey_create(struct image *image, const struct ptx_function *kernel, struct kernel_survey *survey);
void survey_release(struct kernel_survey *survey);

// The name for messages, cut short if it is a long template's. The caller frees it.
char *survey_kernel_name(const struct kernel_survey *survey);

// Gives the first instruction within the kernel's reach that the engine refuses, or null. It lives as long as the
// survey. The first call lowers all the functions, which is why survey_create does not make it.
const struct refusal *survey_find_refusal(struct kernel_survey *survey);

// Whether it can see what another block writes to global memory while both are running.
bool can_observe_other_blocks(const struct ptx_opcode *opcode);

// The function that a direct call calls. Null for any other instruction.
const struct ptx_function *instruction_callee(const struct ptx_instruction *instruction);

// Says why a GPU of this architecture cannot hand the kernel's blocks to the engine, or gives null. It completes
// "because it ...".
const char *survey_why_gpu_keeps(const struct kernel_survey *survey, unsigned architecture);
