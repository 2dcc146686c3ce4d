# The code that measures. It also builds by itself, with only a C compiler and hwloc: cmake -S probes -B build
cmake_minimum_required(VERSION 4.4)
project(HabakkukProbes LANGUAGES C)
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Werror)
add_compile_definitions(_GNU_SOURCE)
include_directories("${PROJECT_SOURCE_DIR}")

# Each instruction set: its name, its vector widths (0 is scalar), and its flags.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(sets "sse2|0,128|-msse2" "avx|0,128,256|-mavx" "avx2|0,128,256|-mavx2,-mfma"
           "avx512|0,128,256,512|-mavx512f,-mavx512vl,-mfma")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(sets "neon|0,128|-march=armv8-a")
else()
  message(WARNING "There are no machine probes for ${CMAKE_SYSTEM_PROCESSOR}, so `habakkuk machine` cannot measure.")
  return()
endif()

# One source, compiled for each set, width and precision: always optimised, and never instrumented.
foreach(set IN LISTS sets)
  string(REGEX MATCH "(.*)[|](.*)[|](.*)" _ "${set}")
  set(name ${CMAKE_MATCH_1})
  string(REPLACE "," ";" widths "${CMAKE_MATCH_2}")
  string(REPLACE "," ";" flags "${CMAKE_MATCH_3}")
  foreach(bits IN LISTS widths)
    foreach(single 0 1)
      set(variant probes_${name}_${bits}_${single})
      add_library(${variant} OBJECT machine/kernels.c)
      target_compile_definitions(${variant} PRIVATE "HK_SET=\"${name}\"" HK_BITS=${bits} HK_SINGLE=${single})
      target_compile_options(${variant} PRIVATE ${flags} -O2 -g0 -ffp-contract=fast -fno-math-errno -fno-tree-vectorize
                             -fno-tree-slp-vectorize -fno-sanitize=all -falign-loops=64)
      set_target_properties(${variant} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
      if(NOT (bits EQUAL 128 AND single EQUAL 0))
        set_target_properties(${variant} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # the linters need not see them all
      endif()
      list(APPEND variants $<TARGET_OBJECTS:${variant}>)
    endforeach()
  endforeach()
endforeach()

# This one needs no hwloc, so that it can be cross-compiled and run under an emulator.
add_executable(habakkuk-check-kernels machine/check.c machine/jobs.c ${variants})
target_link_libraries(habakkuk-check-kernels PRIVATE m ${CMAKE_DL_LIBS})
set_target_properties(habakkuk-check-kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(NOT CMAKE_CROSSCOMPILING)
  find_package(Threads REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)
  add_executable(habakkuk-probe machine/main.c machine/jobs.c machine/linpack.c machine/plan.c machine/team.c
                 machine/topology.c ${variants})
  target_link_libraries(habakkuk-probe PRIVATE PkgConfig::Hwloc Threads::Threads m ${CMAKE_DL_LIBS})
  install(TARGETS habakkuk-probe)
endif()
