cmake_minimum_required(VERSION 3.25)
project(scanner LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(reconcl GIT_REPOSITORY ${RECONCL_URL} GIT_TAG main)
FetchContent_MakeAvailable(reconcl)
add_executable(scanner main.cpp)
target_link_libraries(scanner PRIVATE reconcl::reconcl)
