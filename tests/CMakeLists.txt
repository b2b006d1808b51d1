find_path(CMOCKA_INCLUDE cmocka.h HINTS ENV CPATH REQUIRED)
find_library(CMOCKA_LIBRARY cmocka HINTS ENV LIBRARY_PATH REQUIRED)

set(environment LOCPATH=${CMAKE_CURRENT_BINARY_DIR}/locales POCL_CACHE_DIR=${CMAKE_SOURCE_DIR}/build/pocl-cache
                POCL_WORK_GROUP_METHOD=loops)
file(GLOB api_tests CONFIGURE_DEPENDS api/test_*.c)
foreach(source IN LISTS api_tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source} api/support.c)
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE})
  target_link_libraries(${name} gridstep_static ${CMOCKA_LIBRARY} Threads::Threads m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

target_link_options(test_allocation PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)

# A locale with a decimal comma.
add_custom_command(OUTPUT locales/de_DE/LC_NUMERIC
  COMMAND ${CMAKE_COMMAND} -E make_directory locales
  COMMAND localedef -i de_DE -f ISO-8859-1 locales/de_DE)
add_custom_target(locales ALL DEPENDS locales/de_DE/LC_NUMERIC)

# Without libFuzzer, each target replays its samples.
function(add_fuzz_target kind source library)
  add_executable(fuzz_${kind} ${source})
  target_link_libraries(fuzz_${kind} ${library})
  if(GRIDSTEP_FUZZ)
    target_link_options(fuzz_${kind} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${kind} PRIVATE fuzz/replay.c)
  endif()
  file(GLOB samples CONFIGURE_DEPENDS ${ARGN})
  add_test(NAME fuzz_${kind} COMMAND fuzz_${kind} ${samples})
endfunction()

add_fuzz_target(program fuzz/program.c objects ../examples/*.gstep fuzz/*.gstep)
foreach(kind npy npz csv png vti)
  add_fuzz_target(${kind} fuzz/file.c command fuzz/*.${kind})
  target_compile_definitions(fuzz_${kind} PRIVATE FORMAT=${kind}_format)
endforeach()
add_fuzz_target(checkpoint fuzz/checkpoint.c command data/checkpoint-*.npz)
target_link_options(fuzz_checkpoint PRIVATE -Wl,--wrap=unzCloseCurrentFile)

# pytest starts it on several ranks.
if(TARGET gridstep_mpi)
  add_executable(mpi_api mpi/api.c)
  target_link_libraries(mpi_api gridstep_mpi ${CMAKE_DL_LIBS})
endif()
