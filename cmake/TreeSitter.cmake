# Builds the tree-sitter runtime and its Fortran grammar from their makers' source packages, which tree-sitter.txt
# pins by version and hash. pip fetches them, unless HABAKKUK_PACKAGES already holds them.
set(HABAKKUK_PACKAGES "${PROJECT_BINARY_DIR}/packages" CACHE PATH "The folder of tree-sitter's two source archives")
set(pins "${CMAKE_CURRENT_LIST_DIR}/tree-sitter.txt")
set(runtime tree_sitter-0.27.0)
set(grammar tree_sitter_fortran-0.6.0)
set(unpacked "${PROJECT_BINARY_DIR}/unpacked")

file(READ "${pins}" pinned)
foreach(package IN ITEMS ${runtime} ${grammar})
  set(archive "${HABAKKUK_PACKAGES}/${package}.tar.gz")
  if(NOT EXISTS "${archive}")
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    message(STATUS "Fetching tree-sitter and its Fortran grammar")
    execute_process(COMMAND "${Python3_EXECUTABLE}" -m pip download --quiet --no-deps --require-hashes
                            --requirement "${pins}" --dest "${HABAKKUK_PACKAGES}")
  endif()
  if(NOT EXISTS "${archive}")
    message(FATAL_ERROR "pip could not fetch ${package}.tar.gz. Run `pip download --no-deps -r ${pins} -d DIR` "
                        "where there is a network, and pass -DHABAKKUK_PACKAGES=DIR.")
  endif()
  if(NOT EXISTS "${unpacked}/${package}")
    file(SHA256 "${archive}" hash)
    if(NOT pinned MATCHES "sha256:${hash}")
      message(FATAL_ERROR "${archive} is not the file that ${pins} pins. Delete it.")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${unpacked}")
  endif()
endforeach()

set(core "${unpacked}/${runtime}/tree_sitter/core/lib")
add_library(tree_sitter STATIC "${core}/src/lib.c" "${unpacked}/${grammar}/src/parser.c"
            "${unpacked}/${grammar}/src/scanner.c")
target_include_directories(tree_sitter SYSTEM PUBLIC "${core}/include")
set_source_files_properties("${core}/src/lib.c" PROPERTIES INCLUDE_DIRECTORIES "${core}/src")
# Not this project's code: neither its warnings nor its sanitizers apply.
set_target_properties(tree_sitter PROPERTIES COMPILE_OPTIONS "-O3;-w;-DNDEBUG")
