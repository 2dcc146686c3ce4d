# habakkuk_generate(<target> NAME <function> ALGORITHM <file> [KERNELS <file>...] [RECIPE <file>] [FUNCTION <name>])
#
# Adds a PSy layer to a target, with the flags and the libraries that its recipe needs. The target's sources
# can include <function>.h. Call it in the folder that defines the target.
function(habakkuk_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;ALGORITHM;RECIPE;FUNCTION" KERNELS)
  if(NOT arg_NAME OR NOT arg_ALGORITHM OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "habakkuk_generate takes a target, NAME and ALGORITHM, and then KERNELS, RECIPE and FUNCTION.")
  endif()
  set(inputs "")
  set(included "")
  foreach(path IN LISTS arg_ALGORITHM arg_KERNELS)
    cmake_path(ABSOLUTE_PATH path)
    list(APPEND inputs "${path}")
    list(APPEND included -include "${path}")
  endforeach()
  set(options --name "${arg_NAME}")
  if(arg_FUNCTION)
    list(APPEND options --function "${arg_FUNCTION}")
  endif()
  set(recipe "")
  if(arg_RECIPE)
    cmake_path(ABSOLUTE_PATH arg_RECIPE)
    list(APPEND options --recipe "${arg_RECIPE}")
    file(READ "${arg_RECIPE}" recipe)
    string(REGEX REPLACE "#[^\r\n]*" "" recipe "${recipe}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${arg_RECIPE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-layers")
  set(source "${folder}/${arg_NAME}.c")
  set(step "(^|[\r\n])[^A-Za-z\r\n]*")
  if(recipe MATCHES "${step}cuda")
    set(source "${source}u")
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "${arg_RECIPE} gives CUDA; call enable_language(CUDA) first.")
    endif()
  elseif(recipe MATCHES "${step}(openmp|openacc|opencl)")
    set(openmp OpenMP OpenMP::OpenMP_C)
    set(openacc OpenACC OpenACC::OpenACC_C)
    set(opencl OpenCL OpenCL::OpenCL)
    list(POP_FRONT ${CMAKE_MATCH_2} package library)
    find_package(${package} REQUIRED QUIET)
    target_link_libraries(${target} PRIVATE ${library})
  endif()

  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(flags "$<LIST:TRANSFORM,$<FILTER:${includes},INCLUDE,.>,PREPEND,-I>" "$<LIST:TRANSFORM,$<FILTER:${definitions},INCLUDE,.>,PREPEND,-D>")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${source}" "${folder}/${arg_NAME}.h"
    COMMAND "${Habakkuk_PROGRAM}" generate ${inputs} ${options} -o "${source}" -o "${folder}/${arg_NAME}.h" -- ${flags}
    COMMAND "${CMAKE_C_COMPILER}" ${flags} ${included} -MM -MQ "${source}" -MF "${source}.d" -x c /dev/null
    DEPENDS "${Habakkuk_PROGRAM}" ${inputs} ${arg_RECIPE}
    DEPFILE "${source}.d"
    COMMAND_EXPAND_LISTS VERBATIM CODEGEN)

  # The layer includes the algorithm's file. No flag here changes a value.
  list(POP_FRONT inputs algorithm)
  cmake_path(GET algorithm PARENT_PATH algorithm_folder)
  target_sources(${target} PRIVATE "${source}" ${inputs})
  set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS
                              "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang,IntelLLVM>:-fopenmp-simd;-fno-math-errno;-fno-trapping-math>")
  target_include_directories(${target} PRIVATE "${folder}" "${algorithm_folder}")
  target_link_libraries(${target} PRIVATE Habakkuk::habakkuk m)
endfunction()
