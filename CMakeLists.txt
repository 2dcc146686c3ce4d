cmake_minimum_required(VERSION 3.20)
project(Habakkuk VERSION 0.1.0 LANGUAGES C)

option(HABAKKUK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BUILD_TESTING "Build the tests, which need cmocka" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Werror)
add_compile_definitions(_GNU_SOURCE)
if(HABAKKUK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(Libclang REQUIRED)
include(TreeSitter)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET glib-2.0>=2.70 jansson>=2.14 libgvc libcgraph isl)

file(GLOB embedded RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
     machines/*.json machines/gpu/*.json reports/templates/* analyzer/c/include/* probes/regions/habakkuk.h
     probes/driver/* bench/driver/templates/* result/*.json)
string(REPLACE ";" "," embedded_list "${embedded}")
add_custom_command(OUTPUT embedded_files.c
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${embedded_list}" "-DOUTPUT=${PROJECT_BINARY_DIR}/embedded_files.c"
          -P cmake/Embed.cmake
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" DEPENDS ${embedded} cmake/Embed.cmake VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.c analyzer/*.c result/*.c roofline/*.c bench/*.c reports/*.c)
add_library(habakkuk_core STATIC ${sources} embedded_files.c)
target_include_directories(habakkuk_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(habakkuk_core SYSTEM PRIVATE "${Libclang_INCLUDE_DIR}")
get_filename_component(libclang_path "${Libclang_LIBRARY}" REALPATH)
target_compile_definitions(habakkuk_core PRIVATE
  "HK_LIBCLANG_PATH=\"${libclang_path}\"" "HK_CLANG_RESOURCE_DIR=\"${Libclang_RESOURCE_DIR}\"")
target_link_libraries(habakkuk_core PUBLIC PkgConfig::Libraries tree_sitter Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(habakkuk ${commands})
target_compile_definitions(habakkuk PRIVATE "HK_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(habakkuk PRIVATE habakkuk_core OpenMP::OpenMP_C)

add_subdirectory(probes)
add_subdirectory(probes/regions)
add_subdirectory(probes/gpu)
# `habakkuk bench` compiles these with the user's compiler. They are built here to be checked.
file(GLOB driver CONFIGURE_DEPENDS probes/driver/*.c)
add_library(driver_runtime OBJECT ${driver})

include(GNUInstallDirs)
install(TARGETS habakkuk)
install(DIRECTORY machines DESTINATION "${CMAKE_INSTALL_DATADIR}/habakkuk")

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
