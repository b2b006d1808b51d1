# The libraries and headers, with a CMake package and a pkg-config file that both work wherever they are moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridstep)

add_library(gridstep::gridstep ALIAS gridstep)
add_library(gridstep::static ALIAS gridstep_static)
set_target_properties(gridstep_static PROPERTIES EXPORT_NAME static)
install(TARGETS gridstep gridstep_static EXPORT gridstep)
install(DIRECTORY include/ bindings/cpp/ TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.hpp)
install(EXPORT gridstep NAMESPACE gridstep:: FILE gridstep-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gridstep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/gridstep-config.cmake ${PROJECT_BINARY_DIR}/gridstep-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gridstep.pc.in gridstep.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gridstep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
