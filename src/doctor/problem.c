// The name and the usual remedy of each kind of problem.
#include "doctor/problem.h"

#include "base/text.h"

// A Debug build in CMake gives -g, but not -G.
#define CMAKE_DEVICE_DEBUG "target_compile_options(TARGET PRIVATE \"$<$<COMPILE_LANGUAGE:CUDA>:-g;-G>\")"

static const struct {
    const char *name;
    struct remedy remedy;
} kinds[PROBLEM_CODE_COUNT] = {
    [PROBLEM_NO_DEVICE_DEBUG_INFO] = {"no-device-debug-info", {NULL, "add -g -G", CMAKE_DEVICE_DEBUG}},
    [PROBLEM_LINE_INFO_ONLY] = {"line-info-only",
                                {NULL, "replace -lineinfo with -g -G, and leave out any -dopt", CMAKE_DEVICE_DEBUG}},
    [PROBLEM_NO_PTX] = {"no-ptx", {NULL, "add -g -G", CMAKE_DEVICE_DEBUG}},
    [PROBLEM_LINK_TIME_OPTIMIZATION] =
        {"link-time-optimization",
         {NULL, "replace -dlto with -rdc=true -g -G, and any code=lto_NN with code=sm_NN",
          "set_target_properties(TARGET PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF), and " CMAKE_DEVICE_DEBUG}},
    [PROBLEM_UNREADABLE] = {"unreadable", {NULL, "compile and link it again", "cmake --build BUILD --clean-first"}},
    [PROBLEM_NO_DEVICE_CODE] = {"no-device-code",
                                {"If it loads its kernels as it runs, name the library that holds them instead.",
                                 "name the kernels' files *.cu, or add -x cu",
                                 "enable_language(CUDA), before the target that lists the .cu files"}},
    [PROBLEM_STRIPPED_RUNTIME] = {"stripped-runtime",
                                  {"Leave it unstripped, or link the runtime as a shared library.",
                                   "add -cudart shared", "configure with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"}},
    [PROBLEM_STATIC_LINK] = {"static-link",
                             {NULL, "link without -Xcompiler -static",
                              "remove -static from target_link_options and CMAKE_EXE_LINKER_FLAGS"}},
    [PROBLEM_LIBRARY_NOT_FOUND] = {"library-not-found",
                                   {"Add its folder to LD_LIBRARY_PATH, or record the folder when linking.",
                                    "add -Xlinker -rpath=FOLDER",
                                    "configure with -DCMAKE_BUILD_RPATH=FOLDER -DCMAKE_INSTALL_RPATH=FOLDER"}},
    [PROBLEM_SOURCE_NEWER] = {"source-newer", {NULL, "compile and link it again", "cmake --build BUILD"}},
    [PROBLEM_SOURCE_MISSING] = {"source-missing",
                                {"Put the source back at that path, or build where it is now.",
                                 "compile and link it again", "configure a new build folder, and build that"}},
    [PROBLEM_LINE_HAS_NO_CODE] =
        {"line-has-no-code",
         {"Choose a line with a statement, in a function that is used and that no #if leaves out."}},
    [PROBLEM_NO_HOST_DEBUG_INFO] = {"no-host-debug-info",
                                    {NULL, "add -g, and do not strip the result",
                                     "configure with -DCMAKE_BUILD_TYPE=Debug"}},
    [PROBLEM_UNKNOWN_FILE] =
        {"unknown-file",
         {"Check the name. If the file is in a library that is loaded with dlopen, name that library instead.",
          "add the file to the command, with -g -G", "target_sources(TARGET PRIVATE FILE)"}},
    [PROBLEM_GPU_MISMATCH] = {"gpu-mismatch"},
    [PROBLEM_DRIVER_TOO_OLD] = {"driver-too-old"},
    [PROBLEM_UNSUPPORTED_KERNEL] = {"unsupported-kernel",
                                    {"To debug all of the kernel, build it without that instruction. "
                                     "`warpstep --supported` lists those that the virtual GPU runs."}},
    [PROBLEM_PYTHON] = {"python",
                        {"Their kernels need no flags. To examine an extension that was built beforehand, name its "
                         ".so file instead."}},
    [PROBLEM_PYTHON_TOO_OLD] = {"python-too-old", {"Use Python 3.9 or later."}},
    [PROBLEM_PYTORCH_NEEDS_GPU] = {"pytorch-needs-gpu",
                                   {"Use a machine with a GPU, or make the tensors on the CPU and copy them over."}},
};

void problem_list_add(problem_list *problems, const struct problem *problem)
{
    if (problem)
        VEC_PUSH(*problems, problem);
}

const char *problem_name(enum problem_code code)
{
    return kinds[code].name;
}

bool problem_is_note(enum problem_code code)
{
    return code == PROBLEM_LINE_INFO_ONLY || code == PROBLEM_SOURCE_MISSING || code == PROBLEM_PYTHON ||
           code == PROBLEM_PYTORCH_NEEDS_GPU;
}

struct remedy problem_remedy(enum problem_code code)
{
    return kinds[code].remedy;
}

struct problem *problem_with_remedy(struct arena *arena, struct problem *problem, struct remedy remedy)
{
    AUTO_TEXT struct text fix = {0};
    if (remedy.advice)
        text_add(&fix, remedy.advice);
    if (remedy.nvcc)
        text_format(&fix, "%snvcc: %s. CMake: %s.", fix.length ? " " : "", remedy.nvcc, remedy.cmake);

    problem->remedy = remedy;
    problem->fix = arena_format(arena, "%s", text_string(&fix));
    return problem;
}

struct problem *problem_new(struct arena *arena, enum problem_code code, const char *file, const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);

    struct problem *problem = ARENA_NEW(arena, struct problem);
    *problem = (struct problem){code, file, arena_format(arena, "%s", text_string(&message))};
    return problem_with_remedy(arena, problem, problem_remedy(code));
}

struct problem *problem_of_newer_source(struct arena *arena, const char *source, const char *binary)
{
    return problem_new(arena, PROBLEM_SOURCE_NEWER, source, "%s is newer than %s, so its lines may not match.",
                       base_name(source), base_name(binary));
}
