# The engine's files that need compiler flags of their own.

# These change the processor's rounding mode, so the compiler must not fold their arithmetic.
set_source_files_properties(src/engine/ops/float.c src/engine/ops/convert.c PROPERTIES COMPILE_OPTIONS -frounding-math)
# 128-bit atomics need cmpxchg16b.
set_source_files_properties(src/engine/ops/atomic.c PROPERTIES COMPILE_OPTIONS -mcx16)

# The vector handlers are compiled once for each instruction set, and dispatch.c chooses among them at start-up.
target_sources(warpstep-core PRIVATE src/engine/simd/dispatch.c)
set(rows_portable_flags "")
set(rows_avx2_flags -march=haswell -mtune=generic)
set(rows_avx512_flags -march=skylake-avx512 -mprefer-vector-width=512)
foreach(set portable avx2 avx512)
  add_library(rows_${set} OBJECT src/engine/simd/arithmetic.c src/engine/simd/memory.c)
  target_compile_definitions(rows_${set} PRIVATE ROWS_TARGET=${set})
  target_compile_options(rows_${set} PRIVATE ${rows_${set}_flags} -fno-trapping-math)
  if(NOT WARPSTEP_SANITIZE AND NOT WARPSTEP_SANITIZE_THREADS)
    target_compile_options(rows_${set} PRIVATE -O3)
  endif()
  target_sources(warpstep-core PRIVATE $<TARGET_OBJECTS:rows_${set}>)
endforeach()
