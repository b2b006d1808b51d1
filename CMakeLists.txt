cmake_minimum_required(VERSION 3.20)
project(gridstep VERSION 0.1.0 LANGUAGES C)

option(GRIDSTEP_WERROR "Treat warnings as errors" OFF)
option(GRIDSTEP_TESTS "Build the C tests, which need cmocka" OFF)
option(GRIDSTEP_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)
option(GRIDSTEP_PYTHON "Build the Python package, which needs Python's headers" OFF)
option(GRIDSTEP_MPI "Build the MPI library and command, if MPI is found" ON)
set(GRIDSTEP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${GRIDSTEP_WERROR}>:-Werror>)
if(GRIDSTEP_SANITIZE)
  add_compile_options(-fsanitize=${GRIDSTEP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g -O1)
  add_link_options(-fsanitize=${GRIDSTEP_SANITIZE})
endif()

if(GRIDSTEP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h HINTS ENV CPATH)
find_path(OPENCL_INCLUDE CL/cl.h HINTS ENV CPATH)
if(NOT XXHASH_INCLUDE OR NOT OPENCL_INCLUDE)
  message(FATAL_ERROR "gridstep needs xxhash.h and CL/cl.h; on Debian, install libxxhash-dev and opencl-c-headers")
endif()
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB templates CONFIGURE_DEPENDS src/kernels/*.inc)
string(REPLACE ";" "|" template_list "${templates}")
set(embedded ${CMAKE_BINARY_DIR}/generated/kernels/templates)
add_custom_command(OUTPUT ${embedded}.c BYPRODUCTS ${embedded}.h DEPENDS ${templates} cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${template_list} -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_custom_target(templates DEPENDS ${embedded}.c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/mpi/[^/]*$")
add_library(objects OBJECT ${sources} ${embedded}.c)
target_include_directories(objects PUBLIC include src ${CMAKE_BINARY_DIR}/generated)
target_include_directories(objects SYSTEM PUBLIC ${XXHASH_INCLUDE} ${OPENCL_INCLUDE})
target_link_libraries(objects PUBLIC ${system_libraries})
add_dependencies(objects templates)

add_library(gridstep SHARED $<TARGET_OBJECTS:objects>)
set_target_properties(gridstep PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# Its threads outlive any one call, so it must not be unloaded.
target_link_options(gridstep PRIVATE -Wl,-z,nodelete)

# One object in which only the public names are global, so that internal ones cannot clash with a program's own.
add_custom_command(OUTPUT whole.o DEPENDS objects $<TARGET_OBJECTS:objects> COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_LINKER} -r -o whole.o $<TARGET_OBJECTS:objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden whole.o)
add_library(gridstep_static STATIC whole.o)
set_target_properties(gridstep_static PROPERTIES OUTPUT_NAME gridstep LINKER_LANGUAGE C)

include(GNUInstallDirs)
foreach(library gridstep gridstep_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bindings/cpp>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
endforeach()

include(cmake/install.cmake)
if(GRIDSTEP_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND AND GRIDSTEP_MPI)
  add_subdirectory(src/mpi)
else()
  message(NOTICE "Building without MPI, so without gridstep-mpi and its library")
endif()
add_subdirectory(cli)
if(GRIDSTEP_PYTHON OR GRIDSTEP_TESTS)
  add_subdirectory(bindings/python)
endif()

foreach(example axpy axpy_kernel heat operators server shortest_paths two_phase)
  add_executable(example_${example} examples/${example}.c)
  target_link_libraries(example_${example} gridstep ${system_libraries})
  target_compile_definitions(example_${example} PRIVATE KERNELS="${PROJECT_SOURCE_DIR}/examples/kernels")
endforeach()
if(TARGET gridstep_mpi)
  add_executable(example_heat_mpi examples/heat_mpi.c)
  target_link_libraries(example_heat_mpi gridstep_mpi)
endif()

if(GRIDSTEP_TESTS)
  add_executable(timing_calls bindings/timing/calls.c)
  target_link_libraries(timing_calls gridstep m)
  enable_testing()
  add_subdirectory(tests)
endif()
