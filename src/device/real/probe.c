// Asks the driver in a child process, so that warpstep itself never holds the GPU or the driver's threads.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/capture.h"
#include "device/device.h"

enum { OLDEST_DRIVER = 12000, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, NO_DEVICE = 100 };

struct gpu_choice {
    char name[128];
    unsigned architecture;
};

struct answer {
    int version, status;
    struct gpu_choice gpu;
};

static struct answer ask_driver(void)
{
    struct answer answer = {0};
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    if (!get_version || get_version(&answer.version) || answer.version < OLDEST_DRIVER)
        return answer;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int major = 0, minor = 0;
    answer.status = start && get_name && get_attribute ? start(0) : NO_DEVICE;
    answer.status = answer.status ? answer.status : get_name(answer.gpu.name, sizeof answer.gpu.name - 1, 0);
    answer.status = answer.status ? answer.status : get_attribute(&major, ATTRIBUTE_MAJOR, 0);
    answer.status = answer.status ? answer.status : get_attribute(&minor, ATTRIBUTE_MINOR, 0);
    answer.gpu.architecture = (unsigned)(major * 10 + minor);
    return answer;
}

static struct error *judge(const struct answer *answer)
{
    if (!answer->version)
        return error_new("NVIDIA's driver (libcuda.so.1) is not installed");
    if (answer->version < OLDEST_DRIVER)
        return error_new("the driver is for CUDA %d, and warpstep needs one for CUDA 12 or later",
                         answer->version / 1000);
    if (answer->status == NO_DEVICE)
        return error_new("the driver finds no GPU");
    return answer->status ? error_new("the driver fails to start, with CUDA error %d", answer->status) : NULL;
}

static struct error *find_gpu(struct gpu_choice *gpu)
{
    int ends[2];
    struct answer answer = {0};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new("cannot ask the driver: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) { // The driver takes a while to let go, so it is left to a grandchild that nothing waits for.
        if (fork() > 0)
            _exit(0);
        answer = ask_driver();
        _exit(write(ends[1], &answer, sizeof answer) < 0);
    }
    close(ends[1]);
    ssize_t got;
    while ((got = read(ends[0], &answer, sizeof answer)) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    *gpu = answer.gpu;
    return got == sizeof answer ? judge(&answer) : error_new("the driver crashed as it started");
}

struct error *device_choose(const char *program, struct device_options *options)
{
    bool is_replay = is_capture_file(program);
    bool shapes_virtual_gpu = options->architecture || options->gpus > 1 || options->repeatable;
    bool must_be_gpu = options->kind == ON_GPU || options->verifies;
    if (must_be_gpu && is_replay)
        return error_new("a capture runs on the virtual GPU; leave out --device gpu and --verify");
    if (must_be_gpu && (shapes_virtual_gpu || options->kind == ON_CPU))
        return error_new("%s needs a real GPU, and %s for the virtual one",
                         options->verifies ? "--verify" : "--device gpu",
                         options->kind == ON_CPU ? "--device cpu asks" : "--arch, --gpus and --seed are");
    // Without a device to open, the driver is not even looked for.
    bool is_hopeless = !must_be_gpu && access("/dev/nvidiactl", F_OK) != 0 && access("/dev/dxg", F_OK) != 0;
    if (options->kind == ON_CPU || shapes_virtual_gpu || is_replay || is_hopeless) {
        options->kind = ON_CPU;
        return NULL;
    }
    struct gpu_choice gpu = {0};
    struct error *error = find_gpu(&gpu);
    options->kind = error ? ON_CPU : ON_GPU;
    options->architecture = error ? 0 : gpu.architecture;
    memcpy(options->gpu_name, gpu.name, sizeof options->gpu_name);
    if (must_be_gpu)
        return error_context(error, "no GPU can be used (--device cpu needs none)");
    snprintf(options->why_no_gpu, sizeof options->why_no_gpu, "%s", error ? error->message : "");
    error_free(error);
    return NULL;
}
