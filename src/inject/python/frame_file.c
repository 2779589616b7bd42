#include "inject/python/frame_file.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "inject/link.h"
#include "inject/python/answering.h"
#include "protocol/python_stacks.h"

static char *file;
static bool has_asked;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct number_map written; // Where this process has put each frame and text, by the hash of its bytes.

// Opening

static void map_file(int descriptor)
{
    void *mapped = mmap(NULL, PYTHON_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    close(descriptor);
    if (mapped == MAP_FAILED)
        return;

    madvise(mapped, PYTHON_FILE_SIZE, MADV_DONTDUMP);
    char *none = NULL;
    if (!__atomic_compare_exchange_n(&file, &none, mapped, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        munmap(mapped, PYTHON_FILE_SIZE);
}

static void ask_for_file(void)
{
    struct link link;
    if (!link_open_another(&link))
        return;

    struct reply reply;
    int descriptor = -1;
    bool is_answered = link_send_request(&link, &(struct request){.kind = REQUEST_PYTHON_FILE}, NULL) &&
                       link_receive_reply(&link, &reply, &descriptor);
    if (is_answered && descriptor >= 0)
        map_file(descriptor);

    bool is_taken_over = is_answered && reply.hello.debugging && answering_thread_start(&link);
    if (!is_taken_over)
        link_close(&link);
}

// The thread that forked may not be the one that held the lock, so the table is given up and not freed.
static void start_afresh_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    written = (struct number_map){0};
    has_asked = false;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh_in_child);
}

// Callers may hold any lock, so threads that come at the same time each ask, and none waits for another.
bool frame_file_open(void)
{
    if (!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE)) {
        int program_errno = errno;
        ask_for_file();
        __atomic_store_n(&has_asked, true, __ATOMIC_RELEASE);
        errno = program_errno;
    }
    return __atomic_load_n(&file, __ATOMIC_ACQUIRE) != NULL;
}

// Writing

// Gives the offset of these bytes in the file, or zero if it is full.
static uint32_t intern(const void *bytes, size_t size)
{
    uint64_t key = hash_bytes(bytes, size);
    char *copy = number_map_get(&written, key);
    if (copy)
        return (uint32_t)(copy - file);

    struct python_file_header *header = (struct python_file_header *)file;
    uint64_t room = align_up(size, PYTHON_FILE_ALIGNMENT);
    uint64_t offset = sizeof *header + __atomic_fetch_add(&header->used, room, __ATOMIC_RELAXED);
    if (offset + room > PYTHON_FILE_SIZE)
        return 0;

    number_map_put(&written, key, memcpy(file + offset, bytes, size));
    return (uint32_t)offset;
}

static uint32_t intern_name(struct running_frame frame, void (*read)(struct running_frame, struct text *))
{
    AUTO_TEXT struct text name = {0};
    read(frame, &name);
    return intern(text_string(&name), name.length + 1);
}

// `frames` are innermost first, and each is written after its caller.
static uint32_t write_frames(const struct running_frame *frames, size_t count, uint32_t caller)
{
    struct python_frame_record record = {.thread = pthread_self(), .caller = caller};
    for (size_t i = count; i-- > 0;) {
        if (!running_frame_position(frames[i], &record.line, &record.column))
            continue;

        if (i < MOST_PYTHON_FRAMES) {
            record.file = intern_name(frames[i], running_frame_file);
            record.function = intern_name(frames[i], running_frame_function);
            record.caller = intern(&record, sizeof record);
            if (!record.file || !record.function || !record.caller)
                return 0;
        }
        record.depth++;
    }
    return record.caller;
}

uint64_t frame_file_add_stack(struct frame_walk walk, uint64_t caller)
{
    VEC(struct running_frame) frames = {0};
    struct running_frame frame;
    while (frame_walk_next(&walk, &frame))
        VEC_PUSH(frames, frame);

    pthread_mutex_lock(&lock);
    uint32_t innermost = write_frames(frames.items, frames.count, (uint32_t)caller);
    pthread_mutex_unlock(&lock);

    VEC_FREE(frames);
    return innermost ? PYTHON_STACK_TAG | innermost : 0;
}
