cmake_minimum_required(VERSION 3.18)
project(warpstep VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64")
  message(FATAL_ERROR "warpstep runs on Linux and WSL on x86-64 only.")
endif()

option(WARPSTEP_SANITIZE "Build warpstep under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WARPSTEP_SANITIZE_THREADS "Build warpstep under ThreadSanitizer" OFF)
option(WARPSTEP_FUZZ "With clang and WARPSTEP_SANITIZE: build the fuzz targets in warpstep's place" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/warpstep)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf libzstd liblz4 libedit jansson libpng)

include_directories(src)
add_compile_definitions(_GNU_SOURCE WARPSTEP_VERSION="${PROJECT_VERSION}")
# Handlers and table entries share one signature, so unused parameters and short initialisers are the norm.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
                    -Wno-unused-parameter -Wno-missing-field-initializers)
# Device memory is read as whatever type an instruction names, and a GPU fuses only what it is told to.
add_compile_options(-fno-strict-aliasing -ffp-contract=off -fno-math-errno)

# The shim runs inside the user's program, so it is never sanitised and links only libc. Its name as a library is the
# driver's, so that programs which ask for the driver get it.
file(GLOB shim_sources CONFIGURE_DEPENDS src/shim/*.c)
add_library(warpstep-shim SHARED ${shim_sources} src/base/map.c src/base/memory.c src/base/minifloat.c src/base/text.c)
set_target_properties(warpstep-shim PROPERTIES C_VISIBILITY_PRESET hidden NO_SONAME ON)
target_link_options(warpstep-shim PRIVATE -Wl,-soname,libcuda.so.1 -Wl,-z,defs -Wl,-z,now -Wl,-Bsymbolic)
target_link_libraries(warpstep-shim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# So does the tap, which takes the shim's place on a real GPU.
file(GLOB tap_sources CONFIGURE_DEPENDS src/tap/*.c)
add_library(warpstep-tap SHARED ${tap_sources} src/shim/arrival.c src/base/map.c src/base/memory.c src/base/text.c)
set_target_properties(warpstep-tap PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(warpstep-tap PRIVATE -g0) # So that its frames are not taken for the user's.
target_link_options(warpstep-tap PRIVATE -Wl,-z,defs -Wl,-z,now -Wl,-Bsymbolic)
target_link_libraries(warpstep-tap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(WARPSTEP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1)
  add_link_options(-fsanitize=address,undefined)
elseif(WARPSTEP_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread -O1)
  add_link_options(-fsanitize=thread)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/shim/|/src/tap/|/src/engine/rows_")
if(WARPSTEP_FUZZ)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
  list(FILTER sources EXCLUDE REGEX "/src/cli/main.c")
  list(APPEND sources ${fuzz_sources})
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-pass-failed)
  add_link_options(-fsanitize=fuzzer)
endif()
add_executable(warpstep ${sources})
add_dependencies(warpstep warpstep-shim warpstep-tap)
target_link_libraries(warpstep PRIVATE PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m stdc++)
set_source_files_properties(src/engine/ops/float.c src/engine/ops/convert.c PROPERTIES COMPILE_OPTIONS -frounding-math)
set_source_files_properties(src/engine/ops/atomic.c PROPERTIES COMPILE_OPTIONS -mcx16)

# The vector handlers, once for each instruction set.
set(rows_portable_flags "")
set(rows_avx2_flags -march=haswell -mtune=generic)
set(rows_avx512_flags -march=skylake-avx512 -mprefer-vector-width=512)
foreach(set portable avx2 avx512)
  add_library(rows_${set} OBJECT src/engine/rows_arithmetic.c src/engine/rows_memory.c)
  target_compile_definitions(rows_${set} PRIVATE ROWS_TARGET=${set})
  target_compile_options(rows_${set} PRIVATE ${rows_${set}_flags} -fno-trapping-math)
  if(NOT WARPSTEP_SANITIZE AND NOT WARPSTEP_SANITIZE_THREADS)
    target_compile_options(rows_${set} PRIVATE -O3)
  endif()
  target_link_libraries(warpstep PRIVATE rows_${set})
endforeach()

# The archive brings its libraries. The older kind of search path also serves those that they need in turn.
set_target_properties(warpstep PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/warpstep/bundled")
target_link_options(warpstep PRIVATE -Wl,--disable-new-dtags)

install(TARGETS warpstep RUNTIME DESTINATION bin)
install(TARGETS warpstep-shim warpstep-tap LIBRARY DESTINATION lib/warpstep)
install(FILES packaging/warpstep.1 DESTINATION share/man/man1)
install(FILES packaging/warpstep.bash DESTINATION share/bash-completion/completions RENAME warpstep)
install(FILES packaging/_warpstep DESTINATION share/zsh/vendor-completions)
install(FILES packaging/warpstep.fish DESTINATION share/fish/vendor_completions.d)
install(FILES README.md LICENSE DESTINATION share/doc/warpstep)
install(DIRECTORY docs DESTINATION share/doc/warpstep)
