// --verify: compares what the engine made of a launch with what the GPU does. The GPU's results are the ones kept.
#pragma once

struct real_gpu;

// Call this when the engine has run the whole of the held launch, and nothing has been written back. It runs the launch
// on the GPU, and raises a notice if the two differ.
void verify_launch(struct real_gpu *real);
