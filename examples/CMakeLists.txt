# Each .cpp or .c file here becomes example_<name>. It checks its own result, so it is a test too.
# The folder is also a project of its own, which builds against an installed ReconCL.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(reconcl_examples LANGUAGES C CXX)
  find_package(reconcl CONFIG REQUIRED COMPONENTS core)
  enable_testing()
endif()

file(GLOB examples CONFIGURE_DEPENDS *.cpp *.c)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE reconcl::reconcl)
  add_test(NAME example.${name} COMMAND example_${name})
  if(COMMAND reconcl_sources)
    reconcl_sources(example_${name}) # The project's warnings.
  endif()
  if(UNIX AND source MATCHES "\\.c$")
    target_link_libraries(example_${name} PRIVATE m)
  endif()
endforeach()

# This one calls OpenCL itself.
if(TARGET example_shared_queue)
  find_package(OpenCL 1.2 REQUIRED)
  target_link_libraries(example_shared_queue PRIVATE OpenCL::OpenCL)
endif()
