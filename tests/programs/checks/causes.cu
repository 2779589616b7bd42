// Bugs that pass through one line, and single bugs that show in many ways. The first argument chooses a case, and a
// second one repairs it.
#include <cstring>

constexpr int COUNT = 32;

// Each thread's index is this much too high.
int excess;

__device__ void put(int *cells, int index)
{
    cells[index] = 1;                                                   // @put
}

__device__ int get(const int *cells, int index)
{
    return cells[index];                                                // @get
}

int *allocate()
{
    int *cells;
    cudaMalloc(&cells, COUNT * sizeof *cells);                          // @allocate
    cudaMemset(cells, 0, COUNT * sizeof *cells);
    return cells;
}

// Several bugs at one line

__global__ void past_end(int *cells, int excess)
{
    put(cells, threadIdx.x + excess);                                   // @past_end
}

__global__ void before_start(int *cells, int excess)
{
    put(cells, int(threadIdx.x) - excess);                              // @before_start
}

void two_kernels()
{
    int *cells = allocate();
    past_end<<<1, COUNT>>>(cells, excess);
    before_start<<<1, COUNT>>>(cells, excess);
}

__global__ void put_twice(int *cells, int excess)
{
    put(cells, threadIdx.x + excess);                                   // @first_call
    __syncthreads();
    put(cells, int(threadIdx.x) - excess);                              // @second_call
}

void two_calls()
{
    put_twice<<<1, COUNT>>>(allocate(), excess);
}

void fill(int *cells, int shift)
{
    past_end<<<1, COUNT>>>(cells, shift);                               // @fill
}

void two_launchers()
{
    int *cells = allocate();
    fill(cells, excess);                                                // @first_fill
    fill(cells, -excess);                                               // @second_fill
}

void clear(int *cells, int count)
{
    cudaMemset(cells, 0, count * sizeof *cells);                        // @clear
}

void two_host_calls()
{
    int *cells = allocate();
    clear(cells, COUNT + excess);                                       // @first_clear
    clear(cells + excess, COUNT);                                       // @second_clear
}

__global__ void add(const int *left, const int *right, int *sums, int excess)
{
    sums[threadIdx.x] = left[threadIdx.x + excess] + right[int(threadIdx.x) - excess]; // @add
}

void two_arrays()
{
    int *left = allocate(), *right = allocate(), *sums = allocate();
    add<<<1, COUNT>>>(left, right, sums, excess);
}

__global__ void add_unguarded(const int *left, const int *right, int *sums)
{
    sums[threadIdx.x] = left[threadIdx.x] + right[threadIdx.x];         // @unguarded
}

void missing_guard()
{
    int *left = allocate(), *right = allocate(), *sums = allocate();
    for (int round = 0; round < 2; round++)
        add_unguarded<<<1, COUNT + excess>>>(left, right, sums);
}

__global__ void add_shared(int *sums, int excess)
{
    __shared__ int low[COUNT], high[COUNT];
    low[threadIdx.x] = high[threadIdx.x] = 1;
    __syncthreads();
    sums[threadIdx.x] = low[threadIdx.x + excess] + high[int(threadIdx.x) - excess]; // @shared
}

void two_variables()
{
    add_shared<<<1, COUNT>>>(allocate(), excess);
}

__device__ void publish(int *cells)
{
    put(cells, threadIdx.x);                                            // @publish
}

__global__ void exchange(int *sums, bool fixed)
{
    __shared__ int low[2 * COUNT], high[2 * COUNT];
    publish(low);                                                       // @publish_low
    if (fixed)
        __syncthreads();
    int sum = get(low, threadIdx.x ^ 1);                                // @get_low

    publish(high);                                                      // @publish_high
    if (fixed)
        __syncthreads();
    sums[threadIdx.x] = sum + get(high, threadIdx.x ^ 1);               // @get_high
}

// A race is the kernel's own bug, wherever it is launched from.
void two_races()
{
    exchange<<<1, COUNT>>>(allocate(), !excess);
    exchange<<<1, COUNT>>>(allocate(), !excess);
}

// One bug that shows in many ways

__global__ void put_unrolled(int *cells, int excess)
{
#pragma unroll
    for (int i = 0; i < 8; i++)
        put(cells, i + excess * COUNT);                                 // @unrolled
}

void unrolled()
{
    put_unrolled<<<1, 1>>>(allocate(), excess);
}

template <int STEP> __global__ void put_stepped(int *cells, int excess)
{
    put(cells, threadIdx.x + excess * STEP);                            // @stepped
}

template <int STEP> void run_stepped()
{
    put_stepped<STEP><<<1, COUNT>>>(allocate(), excess);
}

void instances()
{
    run_stepped<1>();
    run_stepped<2>();
    run_stepped<3>();
}

__device__ __noinline__ void visit(int *cells, int depth, int index)
{
    put(cells, index);                                                  // @visit
    if (depth == 0)
        return;
    visit(cells, depth - 1, index);
    visit(cells, depth - 1, index);
}

__global__ void visit_tree(int *cells, int depth, int excess)
{
    visit(cells, depth, COUNT - 1 + excess);                            // @tree
}

void recursion()
{
    visit_tree<<<1, 1>>>(allocate(), 6, excess);
}

void repeated()
{
    int *cells = allocate();
    past_end<<<1, COUNT>>>(cells, excess);
    for (int i = 0; i < 5; i++)
        past_end<<<1, COUNT>>>(cells, excess);
}

void reallocated()
{
    for (int i = 0; i < 5; i++)
        past_end<<<1, COUNT>>>(allocate(), excess);
}

#define CASE(name) {#name, name}

int main(int count, char **arguments)
{
    const struct {
        const char *name;
        void (*run)();
    } cases[] = {CASE(two_kernels), CASE(two_calls), CASE(two_launchers), CASE(two_host_calls), CASE(two_arrays),
                 CASE(two_variables), CASE(two_races), CASE(unrolled), CASE(instances), CASE(recursion),
                 CASE(repeated), CASE(reallocated), CASE(missing_guard)};

    // A run that launches nothing counts as unchecked.
    past_end<<<1, COUNT>>>(allocate(), 0);

    excess = count > 2 ? 0 : 1;
    for (const auto &entry : cases)
        if (strcmp(arguments[1], entry.name) == 0)
            entry.run();
    return cudaDeviceSynchronize();
}
