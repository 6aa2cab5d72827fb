#pragma once

#include "models/local/server_lease.hpp"

/// The supervisor is rein's own binary, detached from the session that started it. It runs one
/// model server, which dies with it even after SIGKILL.
///
/// It reads its launch from stdin, and listens on descriptor 3. Each client gets one line of JSON,
/// with `model`, `port` and `key`, or with `error` and `hint`, and holds the server until it hangs
/// up. If the server ends by itself, each client is sent the end of its log.
namespace rein::local {

constexpr std::string_view supervisor_flag = "--model-supervisor";

/// The commands that a client may send. The supervisor disconnects once it has acted on one.
constexpr char unload_order = 'u';
constexpr char unload_if_idle_order = 'i';

std::string encode_launch(const ServerLaunch& launch, const std::string& socket_path);

/// Must be called before any thread starts.
void supervise_model_server();

}  // namespace rein::local
