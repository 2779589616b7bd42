// A seeded random run of launches, copies, fills, frees and graphs, with a model of its memory on the host.
//
// The arguments are the seed, the number of launches, `all` or `portable`, and a file. `portable` leaves out what a
// real GPU's history does not cover. The file gets a record before each piece of work is submitted:
//
//     launch KERNEL TO FROM                   a launch, which writes the buffer TO and reads FROM
//     buffer NAME ADDRESS WORDS ALLOCATION    a buffer has changed; its values follow, and then their writers
//     end                                     the records since `launch` were that launch's effect
//
// nvcc: -rdc=true
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#define CHECK(call)                                                               \
    if (cudaError_t status = (call)) {                                            \
        printf("line %d failed with %s\n", __LINE__, cudaGetErrorString(status)); \
        exit(1);                                                                  \
    }

constexpr unsigned THREADS = 64, MOST_BLOCKS = 3, MOST_THREADS = MOST_BLOCKS * THREADS;
constexpr unsigned VARIABLE_WORDS = 1500, KEY_WORDS = 256, BINS = 5;

// Thread i writes the word `first + i * stride`, so that few threads change many pages.
struct Span {
    unsigned first, stride, salt;
};

__device__ unsigned variable[VARIABLE_WORDS];
__constant__ unsigned keys[KEY_WORDS];
__device__ unsigned *on_heap;

// Kernels that go into graphs add to what is there, since a real GPU's history may miss a write that changes nothing.

__global__ void mix(unsigned *to, const unsigned *from, Span span)
{
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    unsigned at = span.first + i * span.stride;
    unsigned value = to[at] * 3 + from[i] + keys[i];
    to[at] = value + span.salt; // @mix
}

__global__ void mirror(unsigned *to, const unsigned *from, Span span)
{
    __shared__ unsigned tile[THREADS];
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    tile[threadIdx.x] = from[i] + span.salt;
    __syncthreads();
    to[span.first + i * span.stride] += tile[THREADS - 1 - threadIdx.x]; // @mirror
}

__global__ void tally(unsigned *to, const unsigned *from, Span span)
{
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i == 0)
        printf("tally %u\n", from[0]);
    atomicAdd(&to[span.first + i % BINS * span.stride], from[i] + span.salt); // @tally
}

__global__ void sample(unsigned *to, cudaTextureObject_t from, Span span)
{
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    unsigned value = tex1Dfetch<unsigned>(from, i);
    to[span.first + i * span.stride] = value + span.salt; // @sample
}

// It has one block. It gives out what the last such launch left on the heap, and leaves something new.
__global__ void exchange(unsigned *to, const unsigned *from, Span span)
{
    unsigned i = threadIdx.x;
    unsigned *old = on_heap;
    __syncthreads();
    if (i == 0)
        on_heap = (unsigned *)malloc(THREADS * sizeof(unsigned));
    __syncthreads();
    on_heap[i] = from[i];
    unsigned value = old ? old[i] : i;
    to[span.first + i * span.stride] = value + span.salt; // @exchange
    __syncthreads();
    if (i == 0)
        free(old);
}

__global__ void parent(unsigned *to, const unsigned *from, Span span)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        mix<<<gridDim.x, THREADS>>>(to, from, span);
}

// The model

enum Kind { DEVICE, POOLED, MANAGED, PINNED, REGISTERED, VARIABLE, CONSTANT, PAGEABLE };

// A writer is a launch's number times 65536 plus a thread's, or zero if no kernel made the value.
constexpr unsigned SOME_THREAD = 0xffff, THROUGH_HOST = 1u << 31;

struct Buffer {
    const char *name;
    Kind kind;
    unsigned *words;
    unsigned allocation;
    std::vector<unsigned> values, writers;

    unsigned size() const { return values.size(); }
};

std::vector<Buffer> buffers = {
    {"keys", CONSTANT}, {"variable", VARIABLE}, {"a", DEVICE},      {"b", DEVICE},
    {"pooled", POOLED}, {"managed", MANAGED},   {"pinned", PINNED}, {"pageable", PAGEABLE},
};
std::vector<unsigned> heap_model;
std::mt19937 chance;
unsigned launches, allocations;
bool uses_all;
FILE *records;

unsigned below(unsigned limit)
{
    return chance() % limit;
}

Buffer &pick(std::function<bool(const Buffer &)> fits)
{
    for (;;) {
        Buffer &buffer = buffers[below(buffers.size())];
        if (fits(buffer))
            return buffer;
    }
}

bool is_global(const Buffer &buffer)
{
    return buffer.kind != CONSTANT && buffer.kind != PAGEABLE;
}

bool is_symbol(const Buffer &buffer)
{
    return buffer.kind == CONSTANT || buffer.kind == VARIABLE;
}

bool is_seen_by_host(const Buffer &buffer)
{
    return buffer.kind == MANAGED || buffer.kind == PINNED || buffer.kind == REGISTERED || buffer.kind == PAGEABLE;
}

void record(const Buffer &buffer)
{
    if (buffer.kind == PAGEABLE)
        return;

    fprintf(records, "buffer %s %p %u %u\n", buffer.name, buffer.words, buffer.size(), buffer.allocation);
    fwrite(buffer.values.data(), sizeof(unsigned), buffer.size(), records);
    fwrite(buffer.writers.data(), sizeof(unsigned), buffer.size(), records);
}

// Work goes to any stream, and events keep it in the model's order.

cudaStream_t streams[3];
cudaEvent_t last_work;

struct Work {
    std::function<void()> model;
    std::function<cudaError_t(cudaStream_t)> submit;
};

void perform(const Work &work)
{
    work.model();
    fflush(records);

    cudaStream_t stream = streams[below(3)];
    CHECK(cudaStreamWaitEvent(stream, last_work));
    CHECK(work.submit(stream));
    CHECK(cudaEventRecord(last_work, stream));
}

// Launches

enum Kernel { MIX, MIRROR, TALLY, SAMPLE, EXCHANGE, PARENT };
const char *const KERNEL_NAMES[] = {"mix", "mirror", "tally", "sample", "exchange", "parent"};

void model_launch(Kernel kernel, Buffer &to, const Buffer &from, Span span, unsigned blocks)
{
    fprintf(records, "launch %s %s %s\n", KERNEL_NAMES[kernel], to.name, from.name);
    launches++;
    if (kernel == PARENT) {
        fprintf(records, "end\n");
        return model_launch(MIX, to, from, span, blocks);
    }

    for (unsigned i = 0; i < blocks * THREADS; i++) {
        unsigned at = span.first + (kernel == TALLY ? i % BINS : i) * span.stride;
        unsigned value = from.values[i];
        if (kernel == MIX)
            value += to.values[at] * 3 + buffers[0].values[i];
        else if (kernel == MIRROR)
            value = to.values[at] + from.values[i ^ (THREADS - 1)];
        else if (kernel == TALLY)
            value += to.values[at];
        else if (kernel == EXCHANGE)
            value = heap_model.empty() ? i : heap_model[i];

        to.values[at] = value + span.salt;
        to.writers[at] = launches << 16 | (kernel == TALLY ? SOME_THREAD : i);
    }
    if (kernel == EXCHANGE)
        heap_model = from.values;

    record(to);
    fprintf(records, "end\n");
}

cudaError_t launch_sample(unsigned *to, unsigned *from, Span span, unsigned blocks, cudaStream_t stream)
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {from, cudaCreateChannelDesc<unsigned>(), MOST_THREADS * sizeof(unsigned)};
    cudaTextureDesc description = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));

    sample<<<blocks, THREADS, 0, stream>>>(to, texture, span);
    CHECK(cudaStreamSynchronize(stream));
    return cudaDestroyTextureObject(texture);
}

Work some_launch(bool is_portable)
{
    Kernel kernel = Kernel(below(is_portable ? SAMPLE : PARENT + 1));
    Buffer &from = pick([&](auto &buffer) { return kernel == SAMPLE ? buffer.kind == DEVICE : is_global(buffer); });
    Buffer &to = pick([&](auto &buffer) { return is_global(buffer) && &buffer != &from; });

    unsigned blocks = kernel == EXCHANGE ? 1 : 1 + below(MOST_BLOCKS);
    unsigned threads = blocks * THREADS;
    unsigned stride = 1 + below(to.size() / threads);
    Span span = {below(to.size() - (threads - 1) * stride), stride, unsigned(chance())};

    auto submit = [=, &to, &from](cudaStream_t stream) {
        if (kernel == SAMPLE)
            return launch_sample(to.words, from.words, span, blocks, stream);

        decltype(&mix) const functions[] = {mix, mirror, tally, nullptr, exchange, parent};
        functions[kernel]<<<blocks, THREADS, 0, stream>>>(to.words, from.words, span);
        return cudaGetLastError();
    };
    return {[=, &to, &from] { model_launch(kernel, to, from, span, blocks); }, submit};
}

// Copies and fills

// Some rows of a buffer, in words.
struct Rows {
    unsigned first, pitch;
};

Rows place_rows(const Buffer &buffer, unsigned width, unsigned height)
{
    unsigned pitch = width + below(buffer.size() / height - width + 1);
    return {below(buffer.size() - (height - 1) * pitch - width + 1), pitch};
}

const void *symbol_of(const Buffer &buffer)
{
    return buffer.kind == CONSTANT ? (const void *)keys : variable;
}

Work some_copy(bool is_for_graph)
{
    Buffer &from = pick([&](auto &buffer) { return !is_for_graph || is_global(buffer); });
    Buffer &to = pick([&](auto &buffer) {
        bool stays_on_host = is_seen_by_host(from) && is_seen_by_host(buffer) && from.kind != MANAGED;
        return &buffer != &from && !stays_on_host && (!is_for_graph || is_global(buffer));
    });

    unsigned height = below(2) ? 1 : 2 + below(6);
    unsigned width = 1 + below(std::min(to.size(), from.size()) / height);
    Rows target = place_rows(to, width, height), source = place_rows(from, width, height);

    auto model = [=, &to, &from] {
        for (unsigned i = 0; i < width * height; i++) {
            unsigned read = source.first + i / width * source.pitch + i % width;
            unsigned written = target.first + i / width * target.pitch + i % width;
            to.values[written] = from.values[read];
            to.writers[written] = from.writers[read];
            if (to.kind == PAGEABLE && from.writers[read])
                to.writers[written] |= THROUGH_HOST;
        }
        record(to);
    };
    auto submit = [=, &to, &from](cudaStream_t stream) {
        // CUDA may read pageable memory before the stream has come to the copy.
        if (from.kind == PAGEABLE)
            CHECK(cudaDeviceSynchronize());

        unsigned *into = to.words + target.first, *out_of = from.words + source.first;
        cudaMemcpyKind any = cudaMemcpyDefault;
        if (height > 1)
            return cudaMemcpy2DAsync(into, target.pitch * 4, out_of, source.pitch * 4, width * 4, height, any, stream);
        if (is_symbol(to))
            return cudaMemcpyToSymbolAsync(symbol_of(to), out_of, width * 4, target.first * 4, any, stream);
        if (is_symbol(from))
            return cudaMemcpyFromSymbolAsync(into, symbol_of(from), width * 4, source.first * 4, any, stream);
        return cudaMemcpyAsync(into, out_of, width * 4, any, stream);
    };
    return {model, submit};
}

Work fill(Buffer &to, Rows rows, unsigned width, unsigned height)
{
    unsigned byte = below(256);
    auto model = [=, &to] {
        for (unsigned row = 0; row < height; row++) {
            memset(&to.values[rows.first + row * rows.pitch], byte, width * 4);
            memset(&to.writers[rows.first + row * rows.pitch], 0, width * 4);
        }
        record(to);
    };
    auto submit = [=, &to](cudaStream_t stream) {
        if (height > 1)
            return cudaMemset2DAsync(to.words + rows.first, rows.pitch * 4, byte, width * 4, height, stream);
        return cudaMemsetAsync(to.words + rows.first, byte, width * 4, stream);
    };
    return {model, submit};
}

Work some_fill()
{
    Buffer &to = pick([](auto &buffer) { return is_global(buffer) && !is_symbol(buffer); });
    unsigned height = below(2) ? 1 : 2 + below(6);
    unsigned width = 1 + below(to.size() / height / 2);
    return fill(to, place_rows(to, width, height), width, height);
}

// No CUDA call sees this.
void write_on_host(Buffer &buffer, unsigned first, unsigned stride)
{
    CHECK(cudaDeviceSynchronize());
    for (unsigned at = first; at < buffer.size(); at += stride) {
        buffer.words[at] = buffer.values[at] = chance();
        buffer.writers[at] = 0;
    }
    record(buffer);
}

// Graphs

cudaGraphExec_t graph;
std::vector<Work> nodes;

void drop_graph()
{
    if (graph)
        CHECK(cudaGraphExecDestroy(graph));
    graph = nullptr;
    nodes.clear();
}

void capture_graph()
{
    nodes = {some_launch(true), some_copy(true), some_launch(true), some_fill(), some_launch(true)};
    nodes.resize(1 + below(nodes.size()));

    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeRelaxed));
    for (const Work &node : nodes)
        CHECK(node.submit(streams[0]));
    CHECK(cudaStreamEndCapture(streams[0], &captured));
    CHECK(cudaGraphInstantiate(&graph, captured, nullptr, nullptr, 0));
    CHECK(cudaGraphDestroy(captured));
}

void launch_graph()
{
    if (!graph)
        capture_graph();

    auto model = [] {
        for (const Work &node : nodes)
            node.model();
    };
    perform({model, [](cudaStream_t stream) { return cudaGraphLaunch(graph, stream); }});
}

// Allocations

void allocate(Buffer &buffer)
{
    unsigned size = MOST_THREADS + below(12000);
    if (is_symbol(buffer))
        size = buffer.kind == CONSTANT ? KEY_WORDS : VARIABLE_WORDS;
    buffer.values.assign(size, 0);
    buffer.writers.assign(size, 0);
    buffer.allocation = ++allocations;

    void **words = (void **)&buffer.words;
    if (is_symbol(buffer)) {
        CHECK(cudaGetSymbolAddress(words, symbol_of(buffer)));
    } else if (buffer.kind == DEVICE) {
        CHECK(cudaMalloc(words, size * 4));
    } else if (buffer.kind == POOLED) {
        perform({[] {}, [=](cudaStream_t stream) { return cudaMallocAsync(words, size * 4, stream); }});
    } else if (buffer.kind == MANAGED) {
        CHECK(cudaMallocManaged(words, size * 4));
    } else if (buffer.kind == PINNED) {
        CHECK(cudaMallocHost(words, size * 4));
    } else {
        *words = aligned_alloc(4096, (size * 4 + 4095) / 4096 * 4096);
    }
    if (buffer.kind == REGISTERED)
        CHECK(cudaHostRegister(*words, size * 4, cudaHostRegisterMapped));

    if (is_seen_by_host(buffer))
        write_on_host(buffer, 0, 1);
    else if (is_symbol(buffer))
        record(buffer);
    else
        perform(fill(buffer, {0, size}, size, 1));
}

void release(Buffer &buffer)
{
    if (buffer.kind == POOLED)
        return perform({[] {}, [&](cudaStream_t stream) { return cudaFreeAsync(buffer.words, stream); }});

    CHECK(cudaDeviceSynchronize());
    if (buffer.kind == REGISTERED)
        CHECK(cudaHostUnregister(buffer.words));
    if (buffer.kind == REGISTERED || buffer.kind == PAGEABLE)
        return free(buffer.words);
    CHECK(buffer.kind == PINNED ? cudaFreeHost(buffer.words) : cudaFree(buffer.words));
}

// The run

void do_something()
{
    unsigned choice = below(20);
    if (choice < 8) {
        perform(some_launch(!uses_all));
    } else if (choice < 14) {
        perform(some_copy(false));
    } else if (choice < 15) {
        perform(some_fill());
    } else if (choice < 17) {
        launch_graph();
    } else if (choice < 19) {
        Buffer &buffer = pick(is_seen_by_host);
        unsigned first = below(MOST_THREADS);
        write_on_host(buffer, first, 1 + below(300));
    } else {
        Buffer &buffer = pick([](auto &buffer) { return !is_symbol(buffer); });
        drop_graph();
        release(buffer);
        allocate(buffer);
    }
}

void print_result(const Buffer &buffer)
{
    std::vector<unsigned> values(buffer.size());
    CHECK(cudaMemcpy(values.data(), buffer.words, buffer.size() * 4, cudaMemcpyDefault));

    unsigned hash = 0;
    for (unsigned value : values)
        hash = hash * 31 + value;
    printf("%s %08x %s\n", buffer.name, hash, values == buffer.values ? "agrees" : "differs");
}

int main(int, char **arguments)
{
    chance.seed(atoi(arguments[1]));
    unsigned wanted_launches = atoi(arguments[2]);
    uses_all = !strcmp(arguments[3], "all");
    records = fopen(arguments[4], "wb");

    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&last_work));
    if (uses_all)
        buffers.push_back({"registered", REGISTERED});
    for (Buffer &buffer : buffers)
        allocate(buffer);

    while (launches < wanted_launches)
        do_something();

    CHECK(cudaDeviceSynchronize());
    fclose(records);
    for (const Buffer &buffer : buffers) // @finished
        print_result(buffer);
}
