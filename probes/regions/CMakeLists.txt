# The library that users link. It also builds by itself, with only a C compiler: cmake -S probes/regions -B build
cmake_minimum_required(VERSION 4.4)
project(HabakkukRegions VERSION 0.1.0 LANGUAGES C)
find_package(Threads REQUIRED)

# It runs inside other programs, so it takes none of the parent's flags.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_C_STANDARD 17)
add_library(regions_objects OBJECT regions.c process.c record.c papi.c likwid.c)
target_include_directories(regions_objects PRIVATE ..)
target_compile_options(regions_objects PRIVATE -O2 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Wshadow -Werror)
set_target_properties(regions_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# The build folder is laid out as an install is, so programs can be built against either.
set(top "${CMAKE_BINARY_DIR}")
add_library(regions_shared SHARED $<TARGET_OBJECTS:regions_objects>)
add_library(regions_static STATIC $<TARGET_OBJECTS:regions_objects>)
set_target_properties(regions_shared regions_static PROPERTIES OUTPUT_NAME habakkuk SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY "${top}/lib" ARCHIVE_OUTPUT_DIRECTORY "${top}/lib")
target_link_libraries(regions_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(regions_shared PRIVATE LINKER:-z,nodelete)
target_include_directories(regions_shared INTERFACE "${top}/include")

include(CMakePackageConfigHelpers)
configure_file(habakkuk.h "${top}/include/habakkuk.h" COPYONLY)
configure_file(habakkuk.F90 "${top}/include/habakkuk/habakkuk.F90" COPYONLY)
configure_file(habakkuk.pc.in "${top}/lib/pkgconfig/habakkuk.pc" @ONLY)
configure_file(HabakkukConfig.cmake "${top}/lib/cmake/Habakkuk/HabakkukConfig.cmake" COPYONLY)
write_basic_package_version_file("${top}/lib/cmake/Habakkuk/HabakkukConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)

find_program(HABAKKUK_FORTRAN NAMES $ENV{FC} gfortran DOC "The compiler that habakkuk.mod is made for")
if(HABAKKUK_FORTRAN)
  add_custom_command(OUTPUT module.o COMMAND "${HABAKKUK_FORTRAN}" -c habakkuk.F90 -o "${PROJECT_BINARY_DIR}/module.o"
                     WORKING_DIRECTORY "${top}/include/habakkuk" DEPENDS habakkuk.F90 VERBATIM)
  add_custom_target(regions_module ALL DEPENDS module.o)
endif()

install(TARGETS regions_shared regions_static DESTINATION lib)
install(DIRECTORY "${top}/include" "${top}/lib" DESTINATION . FILES_MATCHING REGEX "[.](h|F90|mod|pc|cmake)$")

add_executable(habakkuk-region-cost cost.c)
target_compile_options(habakkuk-region-cost PRIVATE -O2)
target_link_libraries(habakkuk-region-cost PRIVATE regions_shared)

set(kernels "${PROJECT_SOURCE_DIR}/../../kernels")
if(EXISTS "${kernels}")
  add_executable(regions "${kernels}/regions.c" "${kernels}/classic/jacobi.c" "${kernels}/classic/triad.c")
  target_compile_options(regions PRIVATE -O3)
  target_link_libraries(regions PRIVATE regions_shared)
endif()
