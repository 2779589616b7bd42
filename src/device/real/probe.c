#include "device/real/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/devices.h"
#include "cuda/status.h"

enum { OLDEST_DRIVER = 12000 }; // A version is 1000 times the major number, plus 10 times the minor.
enum { READ_END, WRITE_END };

struct driver_answer {
    int version; // Zero if there is no driver.
    int status;
    struct gpu_identity gpu;
};

bool probe_has_device_file(void)
{
    // The second is WSL's.
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

static int identify_gpu(void *driver, struct gpu_identity *gpu)
{
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    if (!init || !get_name || !get_attribute)
        return NO_CUDA_DEVICE;

    int major = 0;
    int minor = 0;
    int status = init(0);
    if (status == SUCCESS)
        status = get_name(gpu->name, sizeof gpu->name - 1, 0);
    if (status == SUCCESS)
        status = get_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    if (status == SUCCESS)
        status = get_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);

    gpu->architecture = (unsigned)(major * 10 + minor);
    return status;
}

static struct driver_answer ask_driver(void)
{
    struct driver_answer answer = {0};
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    if (get_version && get_version(&answer.version) == SUCCESS && answer.version >= OLDEST_DRIVER)
        answer.status = identify_gpu(driver, &answer.gpu);
    return answer;
}

// The driver takes a while to let go of the GPU, so it is left to a grandchild that nothing waits for.
static _Noreturn void answer_from_grandchild(int pipe)
{
    if (fork() > 0)
        _exit(0);

    struct driver_answer answer = ask_driver();
    _exit(write(pipe, &answer, sizeof answer) < 0 ? 1 : 0);
}

static struct error *judge(const struct driver_answer *answer)
{
    if (!answer->version)
        return error_new("NVIDIA's driver (libcuda.so.1) is not installed");
    if (answer->version < OLDEST_DRIVER)
        return error_new("the driver is for CUDA %d, and warpstep needs one for CUDA 12 or later",
                         answer->version / 1000);
    if (answer->status == NO_CUDA_DEVICE)
        return error_new("the driver finds no GPU");
    if (answer->status != SUCCESS)
        return error_new("the driver fails to start, with CUDA error %d", answer->status);
    return NULL;
}

struct error *probe_gpu(struct gpu_identity *gpu)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new("cannot ask the driver: %s", strerror(errno));

    pid_t child = fork();
    if (child == 0)
        answer_from_grandchild(ends[WRITE_END]);
    close(ends[WRITE_END]);

    struct driver_answer answer = {0};
    ssize_t got;
    do
        got = read(ends[READ_END], &answer, sizeof answer);
    while (got < 0 && errno == EINTR);

    close(ends[READ_END]);
    if (child > 0)
        waitpid(child, NULL, 0);

    *gpu = answer.gpu;
    return got == sizeof answer ? judge(&answer) : error_new("the driver crashed as it started");
}
