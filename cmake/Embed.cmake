# rein_embed(TARGET FOLDER HEADER TYPE FUNCTION PATTERN...) gives TARGET a FUNCTION that returns the
# path and the text of each matching file under FOLDER, as a span of TYPE.
function(rein_embed target folder header type function)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${folder} ${ARGN})
  list(FILTER paths EXCLUDE REGEX "__pycache__")
  set(rows "")
  foreach(path IN LISTS paths)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
    file(READ ${PROJECT_SOURCE_DIR}/${folder}/${path} text)
    string(APPEND rows "{\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/${target}_embedded.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@header@"
std::span<const @type@> @function@() {
  static constexpr @type@ all[] = {@rows@};
  return all;
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
