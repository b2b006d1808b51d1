file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(mpi_objects OBJECT ${sources})
target_include_directories(mpi_objects PUBLIC ../../include PRIVATE ..)
target_link_libraries(mpi_objects PUBLIC MPI::MPI_C ${CMAKE_DL_LIBS})

add_library(gridstep_mpi SHARED $<TARGET_OBJECTS:mpi_objects>)
set_target_properties(gridstep_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME mpi INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(gridstep_mpi PUBLIC gridstep MPI::MPI_C PRIVATE ${CMAKE_DL_LIBS})
add_library(gridstep::mpi ALIAS gridstep_mpi)

install(TARGETS gridstep_mpi EXPORT gridstep_mpi)
install(EXPORT gridstep_mpi NAMESPACE gridstep:: FILE gridstep-mpi-targets.cmake DESTINATION ${package_folder})
