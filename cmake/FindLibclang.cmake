# Finds the newest libclang from 17 up. It is loaded at run time, so only its path is needed, not its link flags.
# Sets Libclang_INCLUDE_DIR, Libclang_LIBRARY and Libclang_RESOURCE_DIR. Name another with -DLibclang_ROOT=PREFIX.
set(prefixes "")
foreach(version RANGE 30 17 -1)
  list(APPEND prefixes /usr/lib/llvm-${version} /usr/lib64/llvm${version} /usr/lib/llvm/${version})
endforeach()
find_path(Libclang_INCLUDE_DIR clang-c/Index.h HINTS ${prefixes} PATH_SUFFIXES include)

if(Libclang_INCLUDE_DIR)
  get_filename_component(prefix "${Libclang_INCLUDE_DIR}" DIRECTORY)
  find_library(Libclang_LIBRARY NAMES clang HINTS "${prefix}/lib" "${prefix}/lib64")
  # The call that names an operator inside a macro arrived in 17.
  file(STRINGS "${Libclang_INCLUDE_DIR}/clang-c/Index.h" Libclang_IS_17_OR_LATER
       REGEX "clang_getCursorBinaryOperatorKind" LIMIT_COUNT 1)
  file(GLOB builtin_headers "${prefix}/lib*/clang/*/include/stddef.h")
  if(builtin_headers)
    list(SORT builtin_headers COMPARE NATURAL ORDER DESCENDING)
    list(GET builtin_headers 0 header)
    get_filename_component(Libclang_RESOURCE_DIR "${header}/../.." ABSOLUTE)
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Libclang
  REQUIRED_VARS Libclang_LIBRARY Libclang_INCLUDE_DIR Libclang_RESOURCE_DIR Libclang_IS_17_OR_LATER
  REASON_FAILURE_MESSAGE "Install libclang-22-dev, or name a libclang of 17 or later with -DLibclang_ROOT=PREFIX.")
