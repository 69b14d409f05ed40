# A project of its own, which scripts/test-install builds against an installed ReconCL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(reconcl CONFIG REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE reconcl::reconcl reconcl::io)
