include(bundle.cmake)

# All but main(), so that the fuzz targets can link it too.
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "^(main.c$|mpi/)")
add_library(command STATIC ${CMAKE_CURRENT_BINARY_DIR}/bundle.c)
target_include_directories(command PUBLIC .)
target_link_libraries(command PUBLIC gridstep_static Threads::Threads m)
set_source_files_properties(files/elements.c files/range.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

set(GRIDSTEP_WITHOUT "" CACHE STRING "File libraries to leave out, such as HDF5;PNG, or ALL")
find_package(ZLIB QUIET)

# Uses a library if it is there, and otherwise leaves out the sources that need it.
function(optional_library name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "LOADED_LATER;NEEDS_ZLIB" "HEADER;PURPOSE" "NAMES;FOLDERS;SOURCES")
  find_path(${name}_INCLUDE ${_HEADER} PATH_SUFFIXES ${_FOLDERS})
  find_library(${name}_LIBRARY NAMES ${_NAMES})
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY OR (_NEEDS_ZLIB AND NOT ZLIB_FOUND)
     OR name IN_LIST GRIDSTEP_WITHOUT OR GRIDSTEP_WITHOUT STREQUAL ALL)
    message(NOTICE "Building the command without ${name}, so without ${_PURPOSE}")
    list(REMOVE_ITEM sources ${_SOURCES} "")
    set(sources ${sources} PARENT_SCOPE)
    return()
  endif()
  target_compile_definitions(command PUBLIC HAVE_${name})
  target_include_directories(command SYSTEM PRIVATE ${${name}_INCLUDE})
  if(_LOADED_LATER)
    # By the name that linking would record, which outlasts updates of the library.
    file(REAL_PATH ${${name}_LIBRARY} file)
    cmake_path(GET file PARENT_PATH folder)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "SONAME +([^\n]+)")
      set(file ${folder}/${CMAKE_MATCH_1})
    endif()
    target_compile_definitions(command PRIVATE ${name}_LIBRARY="${file}")
    target_link_libraries(command PRIVATE ${CMAKE_DL_LIBS})
  else()
    target_link_libraries(command PRIVATE ${${name}_LIBRARY} $<$<BOOL:${_NEEDS_ZLIB}>:ZLIB::ZLIB>)
  endif()
endfunction()

optional_library(MINIZIP HEADER minizip/zip.h NAMES minizip NEEDS_ZLIB PURPOSE ".npz files and checkpoints"
                 SOURCES files/npz_read.c files/npz_write.c)
optional_library(PNG HEADER png.h NAMES png png16 PURPOSE "PNG files" SOURCES files/png_read.c files/png_write.c)
optional_library(CGIF HEADER cgif.h NAMES cgif PURPOSE "GIF files" SOURCES files/gif.c)
optional_library(FREETYPE HEADER ft2build.h FOLDERS freetype2 NAMES freetype PURPOSE "pictures")
optional_library(EXPAT HEADER expat.h NAMES expat NEEDS_ZLIB PURPOSE "reading VTK files"
                 SOURCES files/vti_read.c files/vti_data.c)
optional_library(HDF5 HEADER hdf5.h FOLDERS hdf5/serial NAMES hdf5_serial hdf5 PURPOSE "HDF5 files" LOADED_LATER
                 SOURCES files/hdf5_library.c files/hdf5_read.c files/hdf5_write.c)
target_sources(command PRIVATE ${sources})

find_file(GRIDSTEP_FONT DejaVuSans.ttf PATHS /usr/share/fonts /usr/local/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts truetype TTF)
set_source_files_properties(pictures/lettering.c PROPERTIES
  COMPILE_DEFINITIONS FONT_FILE="$<IF:$<BOOL:${GRIDSTEP_FONT}>,${GRIDSTEP_FONT},DejaVuSans.ttf>")

add_executable(cli main.c)
set_target_properties(cli PROPERTIES OUTPUT_NAME gridstep RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(cli command)

include(GNUInstallDirs)
install(TARGETS cli)
if(TARGET mpi_objects)
  file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c)
  add_executable(cli_mpi ${mpi_sources})
  set_target_properties(cli_mpi PROPERTIES OUTPUT_NAME gridstep-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(cli_mpi mpi_objects command)
  install(TARGETS cli_mpi)
endif()
install(FILES gridstep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/gridstep.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gridstep)
install(FILES completions/_gridstep DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
