#pragma once

#include <dlfcn.h>

namespace rein::os {

/// A shared library that is loaded on first use, so that other runs do not pay for it. A derived
/// class has a member for each function, initialised by `symbol`.
class LazyLibrary {
 public:
  [[nodiscard]] bool complete() const { return complete_; }

 protected:
  explicit LazyLibrary(const char* file) : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {}

  template <class Function>
  Function symbol(const char* name) {
    void* address = complete_ ? dlsym(handle_, name) : nullptr;
    complete_ = address != nullptr;
    return reinterpret_cast<Function>(address);
  }

 private:
  void* handle_;
  bool complete_ = handle_ != nullptr;
};

}  // namespace rein::os
