#pragma once

#include <curl/curl.h>

#include "base/os/lazy_library.hpp"
#include "base/result.hpp"

namespace rein::net {

/// The system's libcurl, loaded on first use. It brings some thirty libraries, 10 ms and 8 MB with
/// it, which a run on a local model should not pay for.
class CurlLibrary : os::LazyLibrary {
  CurlLibrary() : LazyLibrary("libcurl.so.4") {}

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define REIN_CURL(name) decltype(&::curl_##name) name = symbol<decltype(name)>("curl_" #name)
  REIN_CURL(global_init);
  REIN_CURL(easy_init);
  REIN_CURL(easy_cleanup);
  REIN_CURL(easy_setopt);
  REIN_CURL(easy_strerror);
  REIN_CURL(easy_getinfo);
  REIN_CURL(easy_send);
  REIN_CURL(easy_recv);
  REIN_CURL(multi_init);
  REIN_CURL(multi_cleanup);
  REIN_CURL(multi_add_handle);
  REIN_CURL(multi_remove_handle);
  REIN_CURL(multi_perform);
  REIN_CURL(multi_poll);
  REIN_CURL(multi_wakeup);
  REIN_CURL(multi_info_read);
  REIN_CURL(slist_append);
  REIN_CURL(slist_free_all);
#undef REIN_CURL

  static Result<const CurlLibrary*> load() {
    static const CurlLibrary library;
    static const bool ready =
        library.complete() && library.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    if (!ready)
      return fail("cannot load libcurl.so.4", "Install libcurl 7.68 or later (libcurl4 on Debian).",
                  Cause::unreachable);
    return &library;
  }
};

}  // namespace rein::net
