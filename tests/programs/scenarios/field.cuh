// Here `field` is one row, where in the kernel it is the whole.
__device__ void store(float *field, int column, float value)
{
    field[column] = value;                      // @store
}
