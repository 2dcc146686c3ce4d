# For a CMakeLists.txt that has called enable_testing(). Building the target perf-baseline accepts a change.
find_program(HABAKKUK habakkuk REQUIRED)
add_test(NAME performance COMMAND "${HABAKKUK}" check src --baseline perf.json
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
add_custom_target(perf-baseline COMMAND "${HABAKKUK}" check src --baseline perf.json --update
                  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
