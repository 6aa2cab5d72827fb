#include "base/image/image_scaler.hpp"

#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/image/image_header.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/lazy_library.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_GIF
#define STBI_NO_SIMD  // g++ 12 cannot compile that code under the sanitizers.
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

namespace rein::image {
namespace {

constexpr std::size_t channels = 4;  // Red, green, blue and alpha.
constexpr std::size_t scaler_memory = 1024 * limits::mib;

struct Bitmap {
  Dimensions size;
  std::unique_ptr<std::uint8_t, void (*)(void*)> pixels{nullptr, std::free};

  [[nodiscard]] std::uint8_t* at(std::size_t x, std::size_t y) const {
    return pixels.get() + (((y * size.width) + x) * channels);
  }
};

struct WebpLibrary : os::LazyLibrary {
  WebpLibrary() : LazyLibrary("libwebp.so.7") {}
  using Decode = std::uint8_t* (*)(const std::uint8_t*, std::size_t, int*, int*);
  Decode decode = symbol<Decode>("WebPDecodeRGBA");
};

/// Leaves this process only a bounded amount of memory, and its standard streams.
Result<> confine_scaler() {
  // The bound is on top of what is mapped already, which under a sanitizer is terabytes.
  const std::string pages = REIN_TRY(os::read_file_or_pipe("/proc/self/statm", limits::kib));
  const auto mapped = parse_integer(pages.substr(0, pages.find(' '))).value_or(0) * getpagesize();
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min<rlim_t>(memory.rlim_cur, static_cast<rlim_t>(mapped) + scaler_memory);
  const rlimit none{};
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)),
                                                      seccomp_release);
  bool confined =
      filter && setrlimit(RLIMIT_AS, &memory) == 0 && setrlimit(RLIMIT_CORE, &none) == 0;
  for (const int call :
       {SCMP_SYS(write), SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(mremap), SCMP_SYS(munmap),
        SCMP_SYS(mprotect), SCMP_SYS(madvise), SCMP_SYS(futex), SCMP_SYS(exit_group)})
    confined = confined && seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0) == 0;
  if (!confined || seccomp_load(filter.get()) != 0) return fail("its decoder cannot be confined");
  return {};
}

Result<Bitmap> decode_bitmap(std::string_view bytes, const WebpLibrary& webp) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  int width = 0;
  int height = 0;
  Bitmap bitmap;
  if (!bytes.starts_with("RIFF"))
    bitmap.pixels.reset(stbi_load_from_memory(data, static_cast<int>(bytes.size()), &width, &height,
                                              nullptr, channels));
  else if (webp.complete())
    bitmap.pixels.reset(webp.decode(data, bytes.size(), &width, &height));
  else
    return fail("scaling a WebP image needs libwebp, which is not installed");
  if (!bitmap.pixels || width <= 0 || height <= 0) return fail("it cannot be decoded");
  bitmap.size = {static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
  return bitmap;
}

/// The stretch of a source row or column that one pixel of the result covers.
struct SourcePixels {
  double from;
  double to;
  std::size_t first;
  std::size_t end;

  SourcePixels(std::size_t index, std::size_t count, std::size_t source)
      : from(static_cast<double>(index * source) / static_cast<double>(count)),
        to(static_cast<double>((index + 1) * source) / static_cast<double>(count)),
        first(static_cast<std::size_t>(from)),
        end(std::min(source, static_cast<std::size_t>(std::ceil(to)))) {}

  [[nodiscard]] double share(std::size_t pixel) const {
    const auto start = static_cast<double>(pixel);
    return std::min(to, start + 1) - std::max(from, start);
  }
};

/// Writes the average of an area to `out`. Colours count by their opacity.
void average(const Bitmap& source, const SourcePixels& across, const SourcePixels& down,
             std::uint8_t* out) {
  std::array<double, 3> colour{};
  double opacity = 0;
  for (std::size_t y = down.first; y < down.end; ++y)
    for (std::size_t x = across.first; x < across.end; ++x) {
      const std::uint8_t* pixel = source.at(x, y);
      const double weight = across.share(x) * down.share(y) * pixel[3];
      for (std::size_t c = 0; c < 3; ++c) colour[c] += weight * pixel[c];
      opacity += weight;
    }
  const auto byte = [](double value) { return static_cast<std::uint8_t>(std::lround(value)); };
  for (std::size_t c = 0; c < 3; ++c) out[c] = opacity > 0 ? byte(colour[c] / opacity) : 0;
  out[3] = byte(opacity / ((across.to - across.from) * (down.to - down.from)));
}

/// Scales the bitmap to the limit, and turns it as the Exif `orientation` says.
Result<Bitmap> shrink(const Bitmap& source, int orientation) {
  const std::size_t longest =
      std::max({source.size.width, source.size.height, limits::sent_image_side});
  const auto scaled = [&](std::size_t side) {
    return std::max<std::size_t>(1, side * limits::sent_image_side / longest);
  };
  const std::size_t width = scaled(source.size.width);
  const std::size_t height = scaled(source.size.height);
  const bool transposed = orientation >= 5;
  const bool mirrored = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flipped = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Bitmap out{transposed ? Dimensions{height, width} : Dimensions{width, height}};
  out.pixels.reset(static_cast<std::uint8_t*>(std::calloc(width * height, channels)));
  if (!out.pixels) return fail("it needs too much memory");
  for (std::size_t y = 0; y < height; ++y)
    for (std::size_t x = 0; x < width; ++x)
      average(source, {mirrored ? width - 1 - x : x, width, source.size.width},
              {flipped ? height - 1 - y : y, height, source.size.height},
              transposed ? out.at(y, x) : out.at(x, y));
  return out;
}

void put_on_white(const Bitmap& bitmap) {
  for (std::size_t at = 0; at < bitmap.size.width * bitmap.size.height; ++at) {
    std::uint8_t* pixel = bitmap.at(at, 0);
    for (std::size_t c = 0; c < 3; ++c)
      pixel[c] = static_cast<std::uint8_t>(255 - ((255 - pixel[c]) * pixel[3] / 255));
  }
}

/// Prefers PNG, which keeps text sharp, unless the image is a photograph or would be too large.
Result<std::string> encode_bitmap(const Bitmap& bitmap, bool is_photograph) {
  std::string out;
  const auto append = [](void* into, void* data, int size) {
    static_cast<std::string*>(into)->append(static_cast<const char*>(data),
                                            static_cast<std::size_t>(size));
  };
  const auto width = static_cast<int>(bitmap.size.width);
  const auto height = static_cast<int>(bitmap.size.height);
  const auto fits = [&] { return !out.empty() && out.size() <= limits::sent_image; };
  if (!is_photograph)
    stbi_write_png_to_func(append, &out, width, height, channels, bitmap.pixels.get(), 0);
  if (fits()) return out;
  put_on_white(bitmap);
  for (const int quality : {85, 60, 30}) {
    out.clear();
    stbi_write_jpg_to_func(append, &out, width, height, channels, bitmap.pixels.get(), quality);
    if (fits()) return out;
  }
  return fail("it stays too large");
}

Result<> scale_standard_input() {
  const std::string bytes = REIN_TRY(os::read_all(STDIN_FILENO, limits::image, "the image"));
  const WebpLibrary webp;
  REIN_TRY(confine_scaler());
  const Bitmap source = REIN_TRY(decode_bitmap(bytes, webp));
  const Bitmap small = REIN_TRY(shrink(source, orientation_of(bytes)));
  const std::string out = REIN_TRY(encode_bitmap(small, bytes.starts_with("\xFF\xD8")));
  return os::write_all(STDOUT_FILENO, out, "the image");
}

}  // namespace

Result<std::string> scale_down(std::string bytes, const std::stop_token& stop) {
  const auto size = dimensions_of(bytes);
  if (!size) return fail("it cannot be decoded");
  if (size->width * size->height > limits::image_pixels)
    return fail(fmt::format("it has more than {} megapixels", limits::image_pixels / 1'000'000));
  Program scaler{.argv = {"/proc/self/exe", std::string(scaler_flag)},
                 .cwd = "/",
                 .timeout = std::chrono::minutes(1),
                 .input = std::move(bytes)};
  for (const std::string& variable : os::environment_with({}))
    if (std::string name = variable.substr(0, variable.find('='));
        name != "LD_LIBRARY_PATH" && !name.ends_with("SAN_OPTIONS"))
      scaler.env.push_back(std::move(name));
  Captured ran = REIN_TRY(os::capture(scaler, limits::sent_image, stop));
  if (ran.exit.ok()) return std::move(ran.out);
  if (ran.exit.kind != Exit::Kind::exited) return fail("scaling it was not finished");
  return fail(ran.exit.code == 1 ? excerpt(ran.err, 200) : "its decoder crashed");
}

void run_scaler() {
  const Result<> done = catching(scale_standard_input);
  if (!done) std::ignore = os::write_all(STDERR_FILENO, done.error().message, "the error");
  _exit(done ? 0 : 1);
}

}  // namespace rein::image
