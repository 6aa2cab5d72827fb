#include "base/random_id.hpp"
#include "models/local/model_serving.hpp"

namespace rein::local {

Result<Serving> serve_with_llama_server(const ServeRequest& request) {
  const std::string window =
      std::to_string(request.settings.context_window.value_or(request.model.window));
  ServerLaunch launch = REIN_TRY(request.launch(window));
  // The API key keeps out other users of this machine, and web pages in a browser.
  launch.key = random_id(32);
  launch.health = "/health";
  launch.program = {
      .argv = {request.engine.program, "--model", request.path, "--host", "127.0.0.1", "--port",
               std::to_string(launch.port), "--ctx-size", window, "--parallel", "1", "--jinja"},
      .env = {"LLAMA_API_KEY=" + launch.key}};
  Serving serving{.settings = request.settings};
  serving.server = REIN_TRY(ServerLease::hold(launch, request.cache, request.stop));
  serving.settings.provider = "llamacpp";
  serving.settings.base_url = (serving.server->address / "/v1").full();
  serving.settings.context_window.reset();  // The server reports the actual window.
  return serving;
}

}  // namespace rein::local
