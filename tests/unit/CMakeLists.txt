# Each test_NAME.c is one cmocka program. The other sources in this folder are helpers that they share.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")

enable_testing()
add_custom_target(unit-tests)

foreach(test ${tests})
  get_filename_component(name ${test} NAME_WE)
  add_executable(${name} ${test} ${helpers})
  target_link_libraries(${name} PRIVATE warpstep-core PkgConfig::CMOCKA)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
