# The contents of `cmake --install` and the Debian package. The page, the tasks and the templates are
# inside the program.

set(shared ${PROJECT_BINARY_DIR}/shared)
function(rein_printed name destination)
  add_custom_command(OUTPUT ${shared}/${name} DEPENDS rein
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${shared}
                     COMMAND rein ${ARGN} > ${shared}/${name})
  target_sources(shared_files PRIVATE ${shared}/${name})
  install(FILES ${shared}/${name} DESTINATION share/${destination})
endfunction()

add_custom_target(shared_files ALL)
rein_printed(rein.1 man/man1 --manual-page)
rein_printed(rein bash-completion/completions completions bash)
rein_printed(_rein zsh/site-functions completions zsh)
rein_printed(rein.fish fish/vendor_completions.d completions fish)

# Not GNUInstallDirs: rein finds the engine at ../lib/rein from itself, under any prefix.
install(TARGETS rein RUNTIME DESTINATION bin)
install(TARGETS rein-wasmtime LIBRARY DESTINATION lib/rein)
if(wasmtime_library)
  install(FILES ${wasmtime_library} DESTINATION lib/rein)
endif()
install(FILES sdk/agent.schema.json sdk/frames.schema.json DESTINATION share/rein)
install(FILES README.md CHANGELOG.md LICENSE cmake/copyright DESTINATION share/doc/rein)
install(DIRECTORY docs examples sdk DESTINATION share/doc/rein USE_SOURCE_PERMISSIONS
        REGEX "/(node_modules|dist|modules|__pycache__)$" EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The rein authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "coding agent for any model")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "rein reads and edits files and runs commands with a local or a hosted model.
Every tool call passes its rules, its hooks and a sandbox.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see the programs that rein starts, or the libraries that it loads on use.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "bubblewrap, ca-certificates, git, libcurl4 (>= 7.87), libssl3, libwebp7, python3, ripgrep")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-client, podman")
include(CPack)
