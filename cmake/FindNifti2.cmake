# The target Nifti2::Nifti2. Debian's own CMake package for NIfTI names files that do not exist.
find_path(Nifti2_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti)
find_library(Nifti2_LIBRARY nifti2)
find_library(Nifti2_ZNZ_LIBRARY znz)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Nifti2
  REQUIRED_VARS Nifti2_LIBRARY Nifti2_ZNZ_LIBRARY Nifti2_INCLUDE_DIR)

if(Nifti2_FOUND AND NOT TARGET Nifti2::Nifti2)
  add_library(Nifti2::Nifti2 INTERFACE IMPORTED)
  target_include_directories(Nifti2::Nifti2 INTERFACE ${Nifti2_INCLUDE_DIR})
  target_link_libraries(Nifti2::Nifti2 INTERFACE ${Nifti2_LIBRARY} ${Nifti2_ZNZ_LIBRARY})
endif()
