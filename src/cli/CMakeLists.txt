find_package(CLI11 2.1 REQUIRED)

add_executable(reconcl_cli)
reconcl_sources(reconcl_cli .)
target_link_libraries(reconcl_cli PRIVATE reconcl::reconcl reconcl::io CLI11::CLI11 fmt::fmt
                      nlohmann_json::nlohmann_json)
set_target_properties(reconcl_cli PROPERTIES
  OUTPUT_NAME reconcl
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
if(RECONCL_INSTALL)
  install(TARGETS reconcl_cli)
endif()
