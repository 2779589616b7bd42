// When each form of each of the driver's calls came into CUDA.
#pragma once

// `name` has its form's suffix, as in cuMemAlloc_v2. The result is written as CUDA does it: 12030 for 12.3.
int first_version_with(const char *name);
