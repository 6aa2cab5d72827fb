# Whole folders would take several times as long to build, so the parsers' files are named, and the
# linker drops their functions that need any other file.
set(parser_sources
    api/command_reader api/command_writer api/conversation api/enum_names api/event_reader
    api/event_types api/events api/message api/session_store base/encoding
    base/framing/line_splitter
    base/framing/stream_parser base/framing/websocket base/hash base/image/image_header base/json
    base/net/server_connection
    base/net/url base/random_id base/schema/check base/schema/validate base/shell/parse
    base/shell/command_classifier base/term/ansi_text base/term/escape_text base/term/key_decoder
    base/term/styled_line base/term/text_width base/text base/time base/utf8 base/wasm/inspect
    config/yaml frontends/rooms/crypto frontends/rooms/escape_filter frontends/rooms/member_connections
    frontends/rooms/invitation frontends/rooms/relay frontends/rooms/secure_channel
    frontends/rooms/shared_screen harness/text_calls/call_finder harness/text_calls/call_formats
    harness/text_calls/text_cursor harness/text_calls/tool_aliases models/providers/anthropic
    models/providers/call_assembler models/providers/dialect models/providers/endpoint
    models/providers/ollama models/providers/openai_chat models/providers/openai_responses
    models/providers/plain_schema
    models/providers/presets models/providers/reply_reader models/providers/server_errors
    storage/session_format workspace/remote/reply_reader workspace/sandbox/proxy)
list(TRANSFORM parser_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")

add_library(parsers OBJECT ${parser_sources})
target_include_directories(parsers PUBLIC ${PROJECT_SOURCE_DIR}/src)
# libstdc++ 12 calls its own deprecated functions.
target_compile_options(parsers PUBLIC -Wno-deprecated-declarations)
target_precompile_headers(parsers PRIVATE <algorithm> <chrono> <functional> <map> <ranges>
                          <boost/json/value.hpp> <fmt/core.h> <re2/re2.h>)
# clang and g++, which built Debian's fmt, spell the symbol behind format_to differently.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/json.cpp PROPERTIES
                            COMPILE_DEFINITIONS FMT_HEADER_ONLY SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(parsers PUBLIC Boost::json ${boost_url} fmt::fmt PkgConfig::nettle ${re2_LINK_LIBRARIES}
                      PkgConfig::utf8proc PkgConfig::vterm PkgConfig::yaml)

file(GLOB target_sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${target_sources})
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fuzzer PRIVATE parsers)
# Without start-stop-gc the tables of coverage would keep every function.
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:-z,start-stop-gc)
