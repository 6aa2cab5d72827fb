#include "session/agent_file_check.hpp"

#include <map>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/project_config.hpp"
#include "session/provider_names.hpp"

namespace rein::session {
namespace {

class AgentFileCheck final : public Interceptor {
 public:
  explicit AgentFileCheck(const ProjectContext& context)
      : context_(context), contents_(read_files()) {}

  void join(const SessionAccess& access) override { announce_ = access.announce; }

  Reaction review(const Proposal& proposal, ToolOutput& /*output*/,
                  const std::stop_token& /*stop*/) override {
    if (!proposal.effect.may_change()) return {};
    const Contents before = std::exchange(contents_, read_files());
    std::vector<std::string> warnings;
    for (const auto& [path, content] : contents_) {
      if (const auto old = before.find(path); old != before.end() && old->second == content)
        continue;
      const auto file = config::read_agent_file(path, provider_names());
      if (file) continue;
      warnings.push_back("an agent file is now invalid: " + file.error().text());
      if (announce_) announce_(event::Notice{Level::warn, warnings.back()});
    }
    if (warnings.empty()) return {};
    return {.context = fmt::format("[{}]", rein::join(warnings, "\n"))};
  }

 private:
  using Contents = std::map<std::string, std::string>;

  [[nodiscard]] Contents read_files() const {
    std::vector<std::string> paths{context_.folders.agent_file(),
                                   config::project_file(context_.cwd)};
    for (const std::string& folder :
         {context_.folders.config + "/agents", context_.cwd + "/.rein/agents"})
      for (const std::string& name : os::names_in(folder))
        if (name.ends_with(".yaml") || name.ends_with(".yml"))
          paths.push_back(fmt::format("{}/{}", folder, name));
    Contents contents;
    for (const std::string& path : paths)
      if (auto text = os::read_file(path, limits::mib)) contents[path] = std::move(*text);
    return contents;
  }

  const ProjectContext& context_;
  Contents contents_;
  std::function<void(Event)> announce_;
};

}  // namespace

std::unique_ptr<Interceptor> make_agent_file_check(const ProjectContext& context) {
  return std::make_unique<AgentFileCheck>(context);
}

}  // namespace rein::session
