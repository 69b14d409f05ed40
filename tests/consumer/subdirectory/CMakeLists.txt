cmake_minimum_required(VERSION 3.25)
project(scanner LANGUAGES CXX)

set(RECONCL_BUILD_IO ON)
add_subdirectory(reconcl EXCLUDE_FROM_ALL)
add_executable(scanner main.cpp)
target_link_libraries(scanner PRIVATE reconcl::reconcl reconcl::io)
