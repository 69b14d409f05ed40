cmake_minimum_required(VERSION 3.25)
project(scanner LANGUAGES CXX)

find_package(reconcl CONFIG REQUIRED COMPONENTS core)
add_executable(scanner main.cpp)
target_link_libraries(scanner PRIVATE reconcl::reconcl)
