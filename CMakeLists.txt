cmake_minimum_required(VERSION 3.25)
project(rein VERSION 0.1.0 LANGUAGES CXX)

option(REIN_TESTS "Define the unit test program" OFF)
option(REIN_WERROR "Treat compiler warnings as errors" OFF)
set(XTERM_ROOT node_modules/@xterm/xterm CACHE STRING "That npm package, for rooms in a browser")
set(REIN_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Embed.cmake)
include(cmake/RemoteScript.cmake)
include(cmake/Unity.cmake)
include(cmake/Wasmtime.cmake)

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
# Linked statically, so that rein has one library less to load at each start.
find_library(boost_url NAMES libboost_url.a boost_url HINTS ${Boost_DIR}/../.. REQUIRED)
find_path(stb_folder stb/stb_image.h REQUIRED)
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

# The session library: everything but the front ends. A program that embeds rein links this.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(frontends|base/wasm/wasmtime)/")
# These folders loop over bytes. The others are built for size, since code is most of rein's memory.
set(hot "/src/(base|base/(framing|term)|storage/recall|tools|workspace|workspace/(changes|undo))/[^/]+$")
set(hot_sources ${library_sources})
list(FILTER hot_sources INCLUDE REGEX ${hot})
list(FILTER library_sources EXCLUDE REGEX ${hot})

add_library(rein_dependencies INTERFACE)
target_include_directories(rein_dependencies INTERFACE src)
# Only the headers of these two: they are loaded on first use (see src/base/os/lazy_library.hpp).
target_include_directories(rein_dependencies SYSTEM INTERFACE ${CURL_INCLUDE_DIRS} ${OPENSSL_INCLUDE_DIR})
target_include_directories(rein_dependencies SYSTEM INTERFACE ${stb_folder})
target_compile_definitions(rein_dependencies INTERFACE REIN_VERSION="${PROJECT_VERSION}")
target_compile_features(rein_dependencies INTERFACE cxx_std_23)
target_link_libraries(rein_dependencies INTERFACE Boost::json ${boost_url} fmt::fmt Threads::Threads
    ${CMAKE_DL_LIBS} ${re2_LINK_LIBRARIES} PkgConfig::gumbo PkgConfig::md4c PkgConfig::nettle
    PkgConfig::seccomp PkgConfig::sqlite PkgConfig::utf8proc PkgConfig::yaml)

add_library(rein_hot OBJECT)
rein_unity_sources(rein_hot ${hot_sources})
target_link_libraries(rein_hot PRIVATE rein_dependencies)
target_precompile_headers(rein_hot PRIVATE cmake/precompiled.hpp)

add_library(rein_session STATIC $<TARGET_OBJECTS:rein_hot>)
rein_unity_sources(rein_session ${library_sources})
target_sources(rein_session PRIVATE ${remote_script_source})
rein_embed(rein_session src/models/providers models/providers/hosted_models.hpp
           rein::providers::TableFile rein::providers::table_files hosted_models.tsv)
target_link_libraries(rein_session PUBLIC rein_dependencies)
target_compile_options(rein_session PRIVATE $<$<CONFIG:Release>:-Os>)
target_precompile_headers(rein_session PRIVATE cmake/precompiled.hpp)

# rein_client(TARGET SOURCE...) builds those sources against the library, with its header and flags.
function(rein_client target)
  rein_unity_sources(${target} ${ARGN})
  target_link_libraries(${target} PUBLIC rein_session)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
  target_precompile_headers(${target} REUSE_FROM rein_session)
endfunction()

file(GLOB_RECURSE frontend_sources CONFIGURE_DEPENDS src/frontends/*.cpp)
list(FILTER frontend_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(rein_frontends STATIC)
rein_client(rein_frontends ${frontend_sources})
target_link_libraries(rein_frontends PUBLIC CLI11::CLI11 PkgConfig::qrencode PkgConfig::vterm)
rein_embed(rein_frontends tasks frontends/eval/task.hpp rein::eval::EmbeddedFile rein::eval::embedded_tasks *)
rein_embed(rein_frontends templates frontends/cli/project_templates.hpp rein::cli::Template
           rein::cli::templates *.sh *.go *.rs *.cpp *.hpp)
rein_embed(rein_frontends page frontends/web/page_files.hpp rein::web::PageFile rein::web::page_files
           *.html *.css *.js *.svg)
rein_embed(rein_frontends ${XTERM_ROOT} frontends/web/page_files.hpp rein::web::PageFile
           rein::web::terminal_files lib/xterm.mjs css/xterm.css)

# The WASM engine, which rein loads on first use (see src/base/wasm/engine.hpp).
file(GLOB engine_sources CONFIGURE_DEPENDS src/base/wasm/wasmtime/*.cpp)
add_library(rein-wasmtime MODULE)
rein_client(rein-wasmtime ${engine_sources})
set_target_properties(rein-wasmtime PROPERTIES PREFIX "" DEFINE_SYMBOL ""
                      INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
target_link_libraries(rein-wasmtime PRIVATE wasmtime)
# Linked statically, Wasmtime brings some 20,000 relocations, which load faster when packed.
target_link_options(rein-wasmtime PRIVATE LINKER:-z,pack-relative-relocs
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/wasmtime/exports.map)

add_executable(rein src/frontends/cli/main.cpp)
target_link_libraries(rein PRIVATE rein_frontends)
add_dependencies(rein rein-wasmtime)
include(cmake/Install.cmake)

if(REIN_TESTS)
  find_package(GTest CONFIG REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL)
  rein_unity_sources(unit_tests ${unit_sources})
  target_compile_definitions(unit_tests PRIVATE REIN_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
  # Optimising test bodies only makes them slower to build.
  target_compile_options(unit_tests PRIVATE -O0)
  target_precompile_headers(unit_tests PRIVATE cmake/precompiled.hpp <gmock/gmock.h>)
  target_link_libraries(unit_tests PRIVATE rein_frontends GTest::gmock GTest::gtest_main)
endif()

add_executable(embed_example EXCLUDE_FROM_ALL examples/embed/main.cpp)
target_link_libraries(embed_example PRIVATE rein_session)

add_executable(intercept_bench EXCLUDE_FROM_ALL tests/bench/intercept.cpp)
target_link_libraries(intercept_bench PRIVATE rein_session)

if(REIN_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz)
endif()
