# Embeds src/workspace/remote/remote_agent.sh without its comments, and sets remote_script_source to
# the generated file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/workspace/remote/remote_agent.sh)
file(READ ${PROJECT_SOURCE_DIR}/src/workspace/remote/remote_agent.sh remote_script)
string(REGEX REPLACE "\n *#[^\n]*" "" remote_script "\n${remote_script}")
string(REGEX REPLACE "\n[ \n]+" "\n" remote_script "${remote_script}")

set(remote_script_source ${PROJECT_BINARY_DIR}/remote_script.cpp)
file(CONFIGURE OUTPUT ${remote_script_source} @ONLY CONTENT [[
#include "workspace/remote/reply_reader.hpp"
const char* const rein::remote::remote_script = R"script(@remote_script@)script";
]])
