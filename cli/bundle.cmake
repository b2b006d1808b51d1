# Writes bundle.c, which holds the examples and their data.
block()
  file(GLOB files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ../examples/*.gstep ../examples/data/*.npy)
  set(arrays "")
  set(entries "")
  foreach(path IN LISTS files)
    string(MAKE_C_IDENTIFIER ${path} name)
    string(APPEND arrays "static const unsigned char ${name}[] = {\n#embed \"${PROJECT_SOURCE_DIR}/${path}\"\n, 0};\n")
    string(APPEND entries "{\"${path}\", (const char *)${name}, sizeof ${name} - 1},\n")
  endforeach()
  file(CONFIGURE OUTPUT bundle.c @ONLY
       CONTENT "#include \"bundle.h\"\n@arrays@const struct bundled_file bundled_files[] = {\n@entries@{}};\n")
endblock()
