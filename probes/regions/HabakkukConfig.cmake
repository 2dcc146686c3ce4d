# Gives the target Habakkuk::habakkuk, and in Habakkuk_FORTRAN_SOURCE the module for another Fortran compiler.
get_filename_component(_habakkuk "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(Habakkuk_FORTRAN_SOURCE "${_habakkuk}/include/habakkuk/habakkuk.F90")
if(NOT TARGET Habakkuk::habakkuk)
  add_library(Habakkuk::habakkuk SHARED IMPORTED)
  # A Fortran compiler does not look for modules in system folders.
  set_target_properties(Habakkuk::habakkuk PROPERTIES IMPORTED_LOCATION "${_habakkuk}/lib/libhabakkuk.so"
                        INTERFACE_INCLUDE_DIRECTORIES "${_habakkuk}/include;${_habakkuk}/include/habakkuk")
endif()
set(Habakkuk_PROGRAM "${_habakkuk}/bin/habakkuk")
include("${CMAKE_CURRENT_LIST_DIR}/HabakkukGenerate.cmake" OPTIONAL) # the library can be installed by itself
unset(_habakkuk)
