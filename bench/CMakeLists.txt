# One program for each .cpp file here: bench/fft.cpp becomes bin/bench_fft.
file(GLOB benchmarks CONFIGURE_DEPENDS *.cpp)
if(NOT RECONCL_BUILD_IO)
  list(FILTER benchmarks EXCLUDE REGEX "/files\\.cpp$")
endif()
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  reconcl_sources(bench_${name})
  target_link_libraries(bench_${name} PRIVATE reconcl_unrestricted fmt::fmt
                        $<TARGET_NAME_IF_EXISTS:reconcl_io_unrestricted>)
endforeach()
