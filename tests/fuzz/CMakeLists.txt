# Whole folders would take several times as long to build, so the parsers' files are named, and the
# linker drops their functions that need any other file.
set(parser_sources
    base/digest base/encoding base/ids base/json base/text base/time base/utf8
    config/yaml net/url remote/answer sandbox/proxy schema/check schema/validate
    protocol/command_frames protocol/command_writer protocol/conversation protocol/event_reader
    protocol/events protocol/message protocol/names protocol/store
    providers/anthropic providers/call_assembler providers/chat providers/dialect
    providers/endpoint providers/failure providers/ollama providers/presets providers/reply_reader
    providers/responses
    recovery/aliases recovery/cursor recovery/families recovery/recover
    rooms/channel rooms/crypto rooms/door rooms/invitation rooms/relay rooms/screen rooms/sieve
    shell/parse shell/programs store/format
    term/coloured term/inert term/keys term/line term/width
    wasm/inspect wire/frames wire/lines wire/websocket)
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
target_link_libraries(parsers PUBLIC Boost::json fmt::fmt PkgConfig::nettle ${re2_LINK_LIBRARIES}
                      PkgConfig::utf8proc PkgConfig::vterm PkgConfig::yaml)

file(GLOB target_sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${target_sources})
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fuzzer PRIVATE parsers)
# Without start-stop-gc the tables of coverage would keep every function.
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:-z,start-stop-gc)
