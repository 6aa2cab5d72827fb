# Defines the target wasmtime. WASMTIME_ROOT is one of two kinds of folder:
#  - the makers' C API archive, with include/ and lib/, which is linked statically;
#  - the folder in which the scripts keep the shared library from the makers' wheel. That library is
#    copied beside rein-wasmtime.so, and wasmtime_library is set to the copy.
set(WASMTIME_ROOT "" CACHE PATH "Wasmtime's C API; scripts/run fetches it")

# The wheel's library is used only in the version that our declarations describe.
set(wasmtime_header ${CMAKE_CURRENT_LIST_DIR}/wasmtime/wasmtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wasmtime_header})
file(STRINGS ${wasmtime_header} wasmtime_version REGEX "define WASMTIME_VERSION ")
string(REGEX MATCH "[0-9.]+" wasmtime_version "${wasmtime_version}")
set(wasmtime_file libwasmtime-${wasmtime_version}.so)

if(EXISTS ${WASMTIME_ROOT}/include/wasmtime.h AND EXISTS ${WASMTIME_ROOT}/lib/libwasmtime.a)
  add_library(wasmtime STATIC IMPORTED)
  set_target_properties(wasmtime PROPERTIES
    IMPORTED_LOCATION ${WASMTIME_ROOT}/lib/libwasmtime.a
    INTERFACE_INCLUDE_DIRECTORIES ${WASMTIME_ROOT}/include
    INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")
elseif(EXISTS ${WASMTIME_ROOT}/${wasmtime_file})
  set(wasmtime_library ${PROJECT_BINARY_DIR}/${wasmtime_file})
  configure_file(${WASMTIME_ROOT}/${wasmtime_file} ${wasmtime_library} COPYONLY)
  add_library(wasmtime SHARED IMPORTED)
  set_target_properties(wasmtime PROPERTIES
    IMPORTED_LOCATION ${wasmtime_library}
    IMPORTED_NO_SONAME ON
    INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}/wasmtime)
else()
  message(FATAL_ERROR "'${WASMTIME_ROOT}' holds neither Wasmtime's C API nor ${wasmtime_file}. "
                      "Build with scripts/run, or pass -DWASMTIME_ROOT=FOLDER.")
endif()
