// The container: a header, and one checksummed zstd frame that holds the manifest's size, the manifest and the data.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/text.h"
#include "capture/manifest.h"

static const char magic[] = "warpstep capture";
enum { MAGIC_SIZE = sizeof magic - 1, HEADER_SIZE = MAGIC_SIZE + sizeof(uint32_t), BUFFER_SIZE = 1 << 17 };

bool is_capture(struct bytes file)
{
    return bytes_start_with(file, magic);
}

bool is_capture_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;

    uint8_t start[MAGIC_SIZE];
    ssize_t got = pread(file, start, sizeof start, 0);
    close(file);
    return got > 0 && is_capture((struct bytes){start, (size_t)got});
}

// Passes the bytes through the compressor to the file. ZSTD_e_end also writes all that the compressor held back.
static bool compress(ZSTD_CCtx *stream, FILE *file, struct bytes bytes, ZSTD_EndDirective directive)
{
    AUTO_FREE void *buffer = allocate(BUFFER_SIZE);
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};

    bool must_flush = directive == ZSTD_e_end;
    while (input.pos < input.size || must_flush) {
        ZSTD_outBuffer output = {buffer, BUFFER_SIZE, 0};
        size_t held_back = ZSTD_compressStream2(stream, &output, &input, directive);
        if (ZSTD_isError(held_back))
            return false;
        if (fwrite(buffer, 1, output.pos, file) != output.pos)
            return false;
        if (!held_back)
            must_flush = false;
    }
    return true;
}

static bool write_frame(ZSTD_CCtx *stream, FILE *file, const blob_list *blobs)
{
    uint64_t total = 0;
    VEC_EACH(blob, *blobs)
        total += blob->size;
    ZSTD_CCtx_setParameter(stream, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(stream, total);

    VEC_EACH(blob, *blobs)
        if (!compress(stream, file, *blob, ZSTD_e_continue))
            return false;
    return compress(stream, file, (struct bytes){0}, ZSTD_e_end);
}

static bool write_header(FILE *file)
{
    uint32_t version = CAPTURE_VERSION;
    return fwrite(magic, MAGIC_SIZE, 1, file) && fwrite(&version, sizeof version, 1, file);
}

static bool write_contents(const struct capture *capture, FILE *file)
{
    blob_list blobs = {0};
    AUTO_FREE char *manifest = manifest_create(capture, &blobs);
    if (!manifest || !write_header(file)) {
        VEC_FREE(blobs);
        return false;
    }

    uint64_t manifest_size = strlen(manifest);
    VEC_INSERT(blobs, 0, ((struct bytes){(uint8_t *)&manifest_size, sizeof manifest_size}));
    VEC_INSERT(blobs, 1, ((struct bytes){(uint8_t *)manifest, manifest_size}));

    ZSTD_CCtx *stream = ZSTD_createCCtx();
    bool written = write_frame(stream, file, &blobs);
    ZSTD_freeCCtx(stream);
    VEC_FREE(blobs);

    return written && fflush(file) == 0 && fsync(fileno(file)) == 0;
}

// Returns zero, or the errno of the first thing that failed.
static int write_and_close(const struct capture *capture, FILE *file)
{
    if (!write_contents(capture, file)) {
        // The compressor's failures do not set errno.
        int failure = errno ? errno : EIO;
        fclose(file);
        return failure;
    }

    if (fclose(file) != 0)
        return errno;
    return 0;
}

struct error *capture_write(const struct capture *capture, const char *path)
{
    AUTO_TEXT struct text partial = {0};
    text_format(&partial, "%s.%d.partial", path, (int)getpid());
    FILE *file = fopen(partial.bytes, "wxe");
    if (!file)
        return error_new("cannot write %s: %s", path, describe_errno(errno));

    int failure = write_and_close(capture, file);
    if (!failure && rename(partial.bytes, path) != 0)
        failure = errno;

    if (failure) {
        unlink(partial.bytes);
        return error_new("cannot write %s: %s", path, describe_errno(failure));
    }
    return NULL;
}

// The storage grows with what is there, and not with what a damaged header claims.
static struct error *decompress(ZSTD_DCtx *stream, FILE *file, uint8_t **storage, size_t *size)
{
    AUTO_FREE void *buffer = allocate(BUFFER_SIZE);
    ZSTD_inBuffer input = {buffer, 0, 0};
    ZSTD_outBuffer output = {0};

    for (;;) {
        if (output.pos == output.size) {
            output.size = 2 * output.size + BUFFER_SIZE;
            output.dst = realloc(*storage, output.size);
            if (!output.dst)
                return error_new("there is not enough memory to hold it");
            *storage = output.dst;
        } else if (input.pos == input.size) {
            input = (ZSTD_inBuffer){buffer, fread(buffer, 1, BUFFER_SIZE, file), 0};
            if (!input.size)
                return error_new("it is cut short; copy it again");
        }

        size_t still_wanted = ZSTD_decompressStream(stream, &output, &input);
        if (ZSTD_isError(still_wanted))
            return error_new("it is damaged (%s); copy it again", ZSTD_getErrorName(still_wanted));
        if (!still_wanted)
            break;
    }

    if (input.pos < input.size || fgetc(file) != EOF)
        return error_new("it is damaged: it goes on past its end");

    *size = output.pos;
    return NULL;
}

// Leaves the file at the start of the zstd frame.
static struct error *check_header(FILE *file)
{
    // The frame's own header says whether a checksum ends it. Without one, damage would go unnoticed.
    enum { CHECKSUM_FLAG_AT = HEADER_SIZE + 4, CHECKSUM_FLAG = 4 };
    uint8_t header[CHECKSUM_FLAG_AT + 1];
    struct cursor start = {.bytes = {header, fread(header, 1, sizeof header, file)}};
    if (!is_capture(start.bytes))
        return error_new("it is not a capture; `warpstep capture` makes one");

    uint64_t version = cursor_number_at(&start, MAGIC_SIZE, sizeof(uint32_t));
    bool has_checksum = cursor_number_at(&start, CHECKSUM_FLAG_AT, 1) & CHECKSUM_FLAG;
    if (start.overrun || fseek(file, HEADER_SIZE, SEEK_SET) != 0)
        return error_new("it is cut short; copy it again");
    if (version != CAPTURE_VERSION)
        return error_new("it is in format %lu, and this warpstep reads format %d; use a newer one", version,
                         CAPTURE_VERSION);
    if (!has_checksum)
        return error_new("it is damaged: it has no checksum");
    return NULL;
}

static struct error *read_contents(FILE *file, struct capture *capture)
{
    TRY(check_header(file));

    size_t size = 0;
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    struct error *error = decompress(stream, file, &capture->storage, &size);
    ZSTD_freeDCtx(stream);
    TRY(error);

    struct cursor contents = {.bytes = {capture->storage, size}};
    struct bytes manifest = cursor_slice(&contents, cursor_number(&contents, sizeof(uint64_t)));
    struct bytes data = cursor_rest(contents).bytes;
    return error_context(manifest_read(manifest, data, capture), "it is damaged");
}

struct error *capture_read(const char *path, struct capture *capture)
{
    *capture = (struct capture){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("%s", describe_errno(errno));

    struct error *error = read_contents(file, capture);
    fclose(file);
    if (error)
        capture_release(capture);
    return error;
}

void capture_release(struct capture *capture)
{
    VEC_FREE(capture->code);
    VEC_FREE(capture->sources);
    VEC_FREE(capture->memory);
    VEC_FREE(capture->functions);
    VEC_FREE(capture->textures);
    arena_release(&capture->arena);
    free(capture->storage);
    *capture = (struct capture){0};
}
