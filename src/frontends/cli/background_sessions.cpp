#include "frontends/cli/background_sessions.hpp"

namespace rein::cli {

Result<> detach(const session::Session& session, const Invocation& invocation) {
  // A --no-session or --trust session cannot be resumed as it is, so it must not time out.
  if (invocation.no_session || invocation.trust) return session->detach(std::nullopt);
  return session->detach(
      session.context().loaded.settings.idle_timeout.value_or(std::chrono::minutes(30)));
}

ExitCode run_in_background(const session::Session& session, const os::ShellDetacher& detacher,
                           os::Interrupts& interrupts) {
  detacher.cut();
  const std::stop_token stop = interrupts.token();
  const std::stop_callback on_signal(stop,
                                     [&] { std::ignore = session->send(command::Shutdown{}); });
  session->wait();
  return stop.stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

ipc::SessionDirectory directory_for(const Invocation& invocation) {
  const auto folders = config::Folders::from_environment();
  return {ipc::SocketRegistry(folders.runtime),
          storage::SessionCatalog(folders.sessions()),
          {session::resolved("."), invocation.lasting_flags}};
}

}  // namespace rein::cli
