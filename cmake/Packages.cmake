# The target `package` makes a tarball and, of shared libraries on Debian and its kin, a .deb.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The ReconCL contributors")
set(CPACK_PACKAGE_VENDOR ReconCL)
set(CPACK_PACKAGE_DESCRIPTION
    "The reconcl program, and the libraries with their headers and CMake package.")
set(CPACK_PACKAGE_FILE_NAME
    reconcl-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

find_program(RECONCL_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(RECONCL_DPKG_SHLIBDEPS)
if(BUILD_SHARED_LIBS AND RECONCL_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The libraries come from the binaries. A driver is loaded at run time, so it is named here.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
endif()
include(CPack)
