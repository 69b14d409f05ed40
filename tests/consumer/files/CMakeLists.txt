cmake_minimum_required(VERSION 3.25)
project(scanner LANGUAGES CXX)

find_package(reconcl 0.1 CONFIG REQUIRED)
add_executable(scanner main.cpp)
target_link_libraries(scanner PRIVATE reconcl::reconcl reconcl::io)
