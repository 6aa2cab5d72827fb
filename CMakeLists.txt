cmake_minimum_required(VERSION 3.25)
project(rein VERSION 0.1.0 LANGUAGES CXX)

option(REIN_TESTS "Define the unit test program" OFF)
option(REIN_WERROR "Treat compiler warnings as errors" OFF)
set(XTERM_ROOT node_modules/@xterm/xterm CACHE STRING "That npm package, for rooms in a browser")
set(REIN_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Embed.cmake)
include(cmake/FarScript.cmake)
include(cmake/Wasmtime.cmake)

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(gumbo REQUIRED IMPORTED_TARGET gumbo)
pkg_check_modules(md4c REQUIRED IMPORTED_TARGET md4c md4c-html)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(qrencode REQUIRED IMPORTED_TARGET libqrencode)
pkg_check_modules(vterm REQUIRED IMPORTED_TARGET vterm)
pkg_check_modules(re2 REQUIRED re2)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

# Reading these would be two fifths of the build.
set(common_headers <algorithm> <chrono> <condition_variable> <deque> <expected> <filesystem>
    <functional> <map> <memory> <mutex> <ranges> <set> <span> <thread> <variant>
    <boost/json/value.hpp> <fmt/core.h> <re2/re2.h>)

# These loop over bytes. The others are built for size, since code is most of rein's memory.
set(hot_folders base recall term tools undo wire workspace)

# One library for each folder of src/. tests/e2e/test_layers.py checks the includes.
function(rein_folder name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC src)
  # The WASM engine is a shared object that takes some of them in.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PUBLIC ${ARGN})
  set(first base)
  if(NOT name IN_LIST hot_folders)
    set(first os)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  if(name STREQUAL first)
    target_precompile_headers(${name} PRIVATE ${common_headers})
  else()
    target_precompile_headers(${name} REUSE_FROM ${first})
  endif()
endfunction()

rein_folder(base Boost::json fmt::fmt PkgConfig::nettle Threads::Threads ${re2_LINK_LIBRARIES})
target_compile_definitions(base PUBLIC REIN_VERSION="${PROJECT_VERSION}")

rein_folder(os base)
rein_folder(wire base)
rein_folder(schema base)
rein_folder(term os PkgConfig::utf8proc)
rein_folder(net os ${CMAKE_DL_LIBS})
# Headers only: libcurl is loaded on first use (see src/net/curl_library.hpp).
target_include_directories(net SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
rein_folder(protocol base)
rein_folder(shell base)
rein_folder(wasm os ${CMAKE_DL_LIBS})
rein_folder(config protocol schema shell wasm PkgConfig::yaml)

rein_folder(agent protocol schema)
rein_folder(declared config tools)
rein_folder(extensions config tools wire)
rein_folder(fetch net tools PkgConfig::gumbo)
rein_folder(hooks policy)
rein_folder(mcp config net tools wire)
rein_folder(policy config)
rein_folder(providers config net wire)
rein_folder(local providers)
rein_folder(sandbox net policy workspace PkgConfig::seccomp)
rein_folder(remote sandbox)
target_sources(remote PRIVATE ${far_script_source})
rein_folder(recovery protocol)
rein_folder(harness recovery shell tools)
rein_folder(recall net protocol PkgConfig::sqlite)
rein_folder(store protocol os PkgConfig::md4c)
rein_folder(live store wire)
rein_folder(undo workspace)
rein_folder(tools protocol)
rein_folder(workspace protocol os)

rein_folder(acp config net store term wire)
rein_folder(eval config)
rein_embed(eval tasks eval/task.hpp rein::eval::Embedded rein::eval::embedded_tasks *)
rein_folder(print protocol term)
rein_folder(rpc protocol term wire)
rein_folder(tui store term)
rein_folder(web live net)
rein_embed(web page web/page.hpp rein::web::PageFile rein::web::page_files *.html *.css *.js *.svg)
rein_embed(web ${XTERM_ROOT} web/page.hpp rein::web::PageFile rein::web::terminal_files
           lib/xterm.mjs css/xterm.css)
rein_folder(rooms shell tui web PkgConfig::qrencode PkgConfig::vterm)
# Headers only, as for libcurl (see src/rooms/openssl.hpp).
target_include_directories(rooms SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})

rein_folder(app acp agent declared eval extensions fetch harness hooks local mcp print recall
            remote rpc rooms undo CLI11::CLI11)
rein_embed(app templates app/scaffold.hpp rein::app::Template rein::app::templates
           *.sh *.go *.rs *.cpp *.hpp)

# The WASM engine, which rein loads on first use (see src/wasm/engine.hpp).
file(GLOB engine_sources CONFIGURE_DEPENDS src/wasmtime/*.cpp)
add_library(rein-wasmtime MODULE ${engine_sources})
set_target_properties(rein-wasmtime PROPERTIES PREFIX "")
target_link_libraries(rein-wasmtime PRIVATE os wasmtime)
# Wasmtime brings some 20,000 relocations, which load faster when packed.
target_link_options(rein-wasmtime PRIVATE LINKER:-z,pack-relative-relocs
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/wasmtime/exports.map)

add_executable(rein src/app/main.cpp)
target_link_libraries(rein PRIVATE app)
add_dependencies(rein rein-wasmtime)
include(cmake/Install.cmake)

if(REIN_TESTS)
  find_package(GTest CONFIG REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
  target_compile_definitions(unit_tests PRIVATE REIN_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
  # Optimising test bodies only makes them slower to build.
  target_compile_options(unit_tests PRIVATE -O0)
  target_precompile_headers(unit_tests PRIVATE ${common_headers} <gmock/gmock.h>)
  target_link_libraries(unit_tests PRIVATE app GTest::gmock GTest::gtest_main)
endif()

add_executable(intercept_bench EXCLUDE_FROM_ALL tests/bench/intercept.cpp)
target_link_libraries(intercept_bench PRIVATE extensions)

if(REIN_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz)
endif()
