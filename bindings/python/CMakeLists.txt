# One module serves Python 3.11 and later, through the stable ABI.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB core_sources CONFIGURE_DEPENDS core/*.c)
add_library(python_core MODULE ${core_sources})
target_compile_definitions(python_core PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(python_core SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(python_core PRIVATE gridstep_static)
target_link_options(python_core PRIVATE -Wl,-z,nodelete -Wl,--exclude-libs,ALL)
set(unpacked ${PROJECT_BINARY_DIR}/python)
set_target_properties(python_core PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${unpacked}/gridstep)

if(SKBUILD)
  install(TARGETS python_core DESTINATION gridstep COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:cli> DESTINATION gridstep/bin COMPONENT python)
  install(FILES _gridstep_launcher.py DESTINATION . COMPONENT python)
else()
  # With these links, PYTHONPATH=build/python runs the package as it is edited.
  file(MAKE_DIRECTORY ${unpacked}/gridstep)
  file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.py gridstep/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${unpacked}/${module} SYMBOLIC)
  endforeach()
endif()
