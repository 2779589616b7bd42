# Puts the built-in Natvis files into the program, as the rows of a table in files.c.
file(GLOB natvis_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/builtin/*.natvis)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${natvis_files})

set(natvis_rows "")
foreach(path ${natvis_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND natvis_rows "{\"${name}\", \"${escaped}\"},\n")
endforeach()

file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/generated/eval/natvis/builtin.inc CONTENT "${natvis_rows}")
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/files.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/generated)
