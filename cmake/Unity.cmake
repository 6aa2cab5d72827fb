# rein_unity_sources(TARGET SOURCE...) compiles the neighbouring files of each folder together, so
# that their headers and templates are processed once. The limit on a group's size keeps the rebuild
# after one change short. Two files of one folder must therefore not define the same private name.
function(rein_unity_sources target)
  set(most_bytes 40000)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    file(SIZE ${source} size)
    math(EXPR ${folder}_bytes "0${${folder}_bytes} + ${size}")
    math(EXPR number "${${folder}_bytes} / ${most_bytes}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${number})
  endforeach()
endfunction()
