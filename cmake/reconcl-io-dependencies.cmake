# Finds what a static reconcl::io links, and names what is absent in reconcl_io_missing.
if(NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C) # CMake finds HDF5 with a C compiler.
endif()
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_package(HDF5 QUIET COMPONENTS C)
find_package(ISMRMRD QUIET CONFIG)
find_package(Nifti2 QUIET MODULE)
find_package(PNG QUIET)
find_package(Stb QUIET MODULE)
find_package(TIFF QUIET)
list(POP_BACK CMAKE_MODULE_PATH)

foreach(reconcl_package HDF5 ISMRMRD Nifti2 PNG Stb TIFF)
  if(NOT ${reconcl_package}_FOUND)
    list(APPEND reconcl_io_missing ${reconcl_package})
  endif()
endforeach()
list(JOIN reconcl_io_missing ", " reconcl_io_missing)
