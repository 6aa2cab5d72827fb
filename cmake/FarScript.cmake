# Embeds src/remote/far.sh without its comments, and sets far_script_source to the generated file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/remote/far.sh)
file(READ ${PROJECT_SOURCE_DIR}/src/remote/far.sh far_script)
string(REGEX REPLACE "\n *#[^\n]*" "" far_script "\n${far_script}")
string(REGEX REPLACE "\n[ \n]+" "\n" far_script "${far_script}")

set(far_script_source ${PROJECT_BINARY_DIR}/far_script.cpp)
file(CONFIGURE OUTPUT ${far_script_source} @ONLY CONTENT [[
#include "remote/answer.hpp"
const char* const rein::remote::far_script = R"script(@far_script@)script";
]])
