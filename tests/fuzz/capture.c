// What a capture holds, replayed a little way. It is packed here, since no mutation would keep its checksum right.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/capture.h"
#include "device/device.h"
#include "targets.h"

static void pack(FILE *file, struct bytes contents)
{
    size_t size = ZSTD_compressBound(contents.size);
    AUTO_FREE void *packed = allocate(size);
    ZSTD_CCtx *stream = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(stream, ZSTD_c_checksumFlag, true);
    size = ZSTD_compress2(stream, packed, size, contents.data, contents.size);
    ZSTD_freeCCtx(stream);
    fputs("warpstep capture", file);
    fwrite(&(uint32_t){CAPTURE_VERSION}, sizeof(uint32_t), 1, file);
    fwrite(packed, 1, size, file);
    fflush(file);
}

void fuzz_capture(struct bytes input)
{
    FILE *file = fdopen(memfd_create("capture", MFD_CLOEXEC), "w");
    AUTO_TEXT struct text path = {0};
    struct library library = {0};
    struct device *device;
    struct device_event event = {.kind = DEVICE_NOTICE};
    pack(file, input);
    text_format(&path, "/proc/self/fd/%d", fileno(file));
    error_free(
        device_start(path.bytes, (char *[]){path.bytes, NULL},
                     (struct device_options){.gpus = 1, .threads = 1, .debugging = true, .checks = DEFAULT_CHECKS},
                     &library, &device));
    while (device && event.kind != DEVICE_LAUNCH_STOPS && event.kind != DEVICE_EXITED && event.kind != DEVICE_REFUSED)
        device_run(device, &(struct launch_control){.until = FUZZ_STEPS}, event.launch, &event);
    device_destroy(device);
    library_release(&library);
    fclose(file);
}
