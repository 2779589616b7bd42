// The container: a header, and one checksummed zstd frame that holds the manifest's size, the manifest and the data.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/text.h"
#include "capture/manifest.h"

static const char magic[] = "warpstep capture";
enum { MAGIC_SIZE = sizeof magic - 1, HEADER_SIZE = MAGIC_SIZE + sizeof(uint32_t), BUFFER_SIZE = 1 << 17 };

bool is_capture(struct bytes file)
{
    return file.size >= MAGIC_SIZE && !memcmp(file.data, magic, MAGIC_SIZE);
}

bool is_capture_file(const char *path)
{
    uint8_t start[MAGIC_SIZE];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = file < 0 ? 0 : pread(file, start, sizeof start, 0);
    if (file >= 0)
        close(file);
    return got > 0 && is_capture((struct bytes){start, (size_t)got});
}

static bool compress(ZSTD_CCtx *stream, FILE *file, struct bytes bytes, ZSTD_EndDirective directive)
{
    AUTO_FREE void *buffer = allocate(BUFFER_SIZE);
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    for (size_t left = 1; input.pos < input.size || (directive == ZSTD_e_end && left);) {
        ZSTD_outBuffer output = {buffer, BUFFER_SIZE, 0};
        left = ZSTD_compressStream2(stream, &output, &input, directive);
        if (ZSTD_isError(left) || fwrite(buffer, 1, output.pos, file) != output.pos)
            return false;
    }
    return true;
}

static bool write_contents(const struct capture *capture, FILE *file)
{
    blob_list blobs = {0};
    AUTO_FREE char *manifest = manifest_create(capture, &blobs);
    uint64_t size = manifest ? strlen(manifest) : 0, total = 0;
    VEC_INSERT(blobs, 0, ((struct bytes){(uint8_t *)manifest, size}));
    VEC_INSERT(blobs, 0, ((struct bytes){(uint8_t *)&size, sizeof size}));
    VEC_EACH(blob, blobs)
        total += blob->size;
    ZSTD_CCtx *stream = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(stream, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(stream, total);
    bool written = manifest && fwrite(magic, MAGIC_SIZE, 1, file) &&
                   fwrite(&(uint32_t){CAPTURE_VERSION}, sizeof(uint32_t), 1, file);
    VEC_EACH(blob, blobs)
        written = written && compress(stream, file, *blob, ZSTD_e_continue);
    written = written && compress(stream, file, (struct bytes){0}, ZSTD_e_end);
    ZSTD_freeCCtx(stream);
    VEC_FREE(blobs);
    return written && fflush(file) == 0 && fsync(fileno(file)) == 0;
}

struct error *capture_write(const struct capture *capture, const char *path)
{
    AUTO_TEXT struct text partial = {0};
    text_format(&partial, "%s.%d.partial", path, (int)getpid());
    FILE *file = fopen(partial.bytes, "wxe");
    if (!file)
        return error_new("cannot write %s: %s", path, strerror(errno));
    int failure = write_contents(capture, file) ? 0 : errno ? errno : EIO;
    if ((fclose(file) != 0 && !failure) || (!failure && rename(partial.bytes, path) != 0))
        failure = errno;
    if (failure)
        unlink(partial.bytes);
    return failure ? error_new("cannot write %s: %s", path, strerror(failure)) : NULL;
}

// The storage grows with what is there, and not with what a damaged header claims.
static struct error *decompress(ZSTD_DCtx *stream, FILE *file, uint8_t **storage, size_t *size)
{
    AUTO_FREE void *buffer = allocate(BUFFER_SIZE);
    ZSTD_inBuffer input = {buffer, 0, 0};
    ZSTD_outBuffer output = {0};
    for (size_t left = 1; left;) {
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
        left = ZSTD_decompressStream(stream, &output, &input);
        if (ZSTD_isError(left))
            return error_new("it is damaged (%s); copy it again", ZSTD_getErrorName(left));
    }
    *size = output.pos;
    return input.pos < input.size || fgetc(file) != EOF ? error_new("it is damaged: it goes on past its end") : NULL;
}

static struct error *read_contents(FILE *file, struct capture *capture)
{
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
    size_t size = 0;
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    struct error *error = decompress(stream, file, &capture->storage, &size);
    ZSTD_freeDCtx(stream);
    TRY(error);
    struct cursor contents = {.bytes = {capture->storage, size}};
    struct bytes manifest = cursor_slice(&contents, cursor_number(&contents, sizeof(uint64_t)));
    return error_context(manifest_read(manifest, cursor_slice(&contents, cursor_left(&contents)), capture),
                         "it is damaged");
}

struct error *capture_read(const char *path, struct capture *capture)
{
    *capture = (struct capture){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("%s", strerror(errno));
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
