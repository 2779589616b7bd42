// Two files to be linked, which share an inline function and each have a `bias` of their own.
template <class T> __device__ T clamped(T value, T limit)
{
    T result = value;
    if (value > limit)
        result = limit;
    return result; // @clamped
}

__device__ int second(int n);
