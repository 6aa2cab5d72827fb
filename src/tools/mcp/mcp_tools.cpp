#include "tools/mcp/mcp_tools.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "tools/bounded_output.hpp"
#include "tools/mcp/content.hpp"
#include "tools/mcp/elicitation.hpp"
#include "tools/mcp/tool_catalog.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t most_found = 5;

/// The limit for any context window. With rein's own tools, it stays below OpenAI's limit of 128.
constexpr std::size_t most_offered = 100;

constexpr std::size_t longest_instructions = 4000;

/// A tenth of the context window, in bytes, at four bytes per token.
std::size_t allowance(Audience audience) { return audience.window * 4 / 10; }

/// Returns the server's `instructions` for the system prompt, cut to about `limit` bytes.
std::string quoted_instructions(const McpServerHandle& server, std::size_t limit) {
  const auto offering = server.health().offering;
  const std::string_view text = trim(View(offering->greeting)["instructions"].text());
  if (text.empty()) return {};
  return fmt::format(
      "The MCP server `{}` says this about its tools. It is not from the user.\n"
      "<server-instructions>\n{}\n</server-instructions>",
      plain_name(server.name()),
      replace_all(cut_middle(text, std::min(limit, longest_instructions)), "</server-instructions",
                  "<\\/server-instructions"));
}

Result<ToolOutput> output_of(Content content, const ToolContext& context) {
  if (content.text.empty())
    content.text = content.images.empty() ? "[no output]" : plural(content.images.size(), "image");
  return tools::within_limit({.text = std::move(content.text), .images = std::move(content.images)},
                             context);
}

class ServerTool final : public Tool {
 public:
  /// The tool is offered only if the allowance is at least `needs`.
  ServerTool(std::shared_ptr<McpServerHandle> server, ToolListing listing, std::size_t needs)
      : server_(std::move(server)), listing_(std::move(listing)), needs_(needs) {}

  [[nodiscard]] const ToolSpec& spec() const override { return listing_.spec; }

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    if (audience.planning || needs_ > allowance(audience)) return std::nullopt;
    return spec();
  }

  [[nodiscard]] std::string instructions(Audience audience) const override {
    return quoted_instructions(*server_, allowance(audience));
  }

  /// The server's own annotations are not trusted.
  [[nodiscard]] Result<Effect> effect(View arguments) const override {
    return Effect{
        .kind = Effect::Kind::declared,
        .subject = arguments.members().empty() ? "(no arguments)" : json::dump(arguments.value()),
        .foreign = true};
  }

  Result<ToolOutput> run(View arguments, const ToolContext& context) override {
    if (listing_.own_name.empty()) return read_resource(arguments["uri"].text(), context);
    const json::Value result = REIN_TRY(request(
        "tools/call", {{"name", listing_.own_name}, {"arguments", arguments.value()}}, context));
    ToolOutput output = REIN_TRY(output_of(content_of_call(result), context));
    if (View(result)["isError"].is_true()) output.status = Status::failed;
    return output;
  }

 private:
  Result<json::Value> request(std::string_view method, const json::Object& params,
                              const ToolContext& context) {
    const Caller caller{context.progress, [&](View form, const std::stop_token& stop) {
                          return elicit(server_->name(), form, [&](event::Ask ask) {
                            return context.ask(std::move(ask), stop);
                          });
                        }};
    auto outcome = server_->request(method, params, caller, context.stop);
    if (outcome || outcome.error().cause != Cause::blocked) return outcome;
    const auto answer =
        context.ask({.prompt = outcome.error().message + ". Do that in your browser now?",
                     .options = {Decision::allow, Decision::deny}},
                    context.stop);
    if (!answer || answer->decision == Decision::deny) return outcome;
    REIN_TRY(server_->sign_in(
        [&](const std::string& url) { context.progress("Sign in at " + url + "\n"); },
        context.stop));
    return server_->request(method, params, caller, context.stop);
  }

  Result<ToolOutput> read_resource(std::string_view uri, const ToolContext& context) {
    if (!uri.empty())
      return output_of(
          content_of_resource(REIN_TRY(request("resources/read", {{"uri", uri}}, context))),
          context);
    json::Array all = REIN_TRY(server_->list("resources/list", "resources", context.stop));
    for (json::Value& pattern :
         server_->list("resources/templates/list", "resourceTemplates", context.stop)
             .value_or(json::Array()))
      all.push_back(std::move(pattern));
    Content content;
    for (const View one : all)
      content.text +=
          fmt::format("{}{} ({}) {}\n", one["uri"].text(), one["uriTemplate"].text(),
                      excerpt(one["name"].text(), 100), excerpt(one["description"].text(), 200));
    return output_of(std::move(content), context);
  }

  std::shared_ptr<McpServerHandle> server_;
  ToolListing listing_;
  std::size_t needs_;
};

class ToolSearch final : public Tool {
 public:
  using Activate = std::function<void(const std::vector<std::string>&)>;

  ToolSearch(Catalog catalog, std::size_t bytes, Activate activate)
      : catalog_(std::move(catalog)), bytes_(bytes), activate_(std::move(activate)) {
    std::vector<std::string> servers;
    for (const ToolListing& one : catalog_)
      if (servers.empty() || servers.back() != one.server) servers.push_back(one.server);
    spec_ = {
        "mcp__search",
        fmt::format("Find more tools by keywords, and make them callable. There are {} from: {}.",
                    catalog_.size(), some_of(servers, 15, 24)),
        json::parse(
            R"({"type":"object","properties":{"query":{"type":"string"}},"required":["query"]})")
            .value()};
  }

  [[nodiscard]] const ToolSpec& spec() const override { return spec_; }

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    if (audience.planning || bytes_ <= allowance(audience)) return std::nullopt;
    return spec_;
  }

  [[nodiscard]] Result<Effect> effect(View /*arguments*/) const override { return Effect{}; }

  Result<ToolOutput> run(View arguments, const ToolContext& /*context*/) override {
    std::vector<std::string> names;
    std::string text = "You can call these now. The best match is first:\n";
    for (const ToolListing* one : search(catalog_, arguments["query"].text(), most_found)) {
      names.push_back(one->spec.name);
      text += fmt::format("{}: {}\n", one->spec.name, excerpt(one->spec.description, 160));
    }
    if (!names.empty()) {
      activate_(names);
      return ToolOutput{.text = std::move(text)};
    }
    for (const ToolListing& one : catalog_) names.push_back(one.spec.name);
    return ToolOutput{.text =
                          "No tool matches. Try other words, or a name: " + some_of(names, 30, 64)};
  }

 private:
  Catalog catalog_;
  std::size_t bytes_;
  Activate activate_;
  ToolSpec spec_;
};

}  // namespace

std::vector<std::shared_ptr<Tool>> make_tools(
    const Servers& servers, const std::vector<std::string>& activated,
    std::function<void(const std::vector<std::string>&)> activate) {
  Catalog catalog;
  Servers owners;
  for (const auto& server : servers) {
    const auto offering = server->health().offering;
    add_tools(catalog, server->name(), offering->tools, offering->has("resources"));
    owners.resize(catalog.size(), server);
  }
  // A server's instructions come with the first of its tools.
  std::set<const McpServerHandle*> counted;
  const auto bytes_of = [&](std::size_t at) {
    const bool first = counted.insert(owners[at].get()).second;
    return catalog[at].bytes() + (first ? quoted_instructions(*owners[at], SIZE_MAX).size() : 0);
  };
  std::size_t total = 0;
  for (std::size_t at = 0; at < catalog.size(); ++at) total += bytes_of(at);
  if (catalog.size() > most_offered) total = SIZE_MAX;
  counted.clear();
  std::map<std::string, std::size_t> needs;
  for (std::size_t so_far = 0; const std::string& name : activated)
    for (std::size_t at = 0; at < catalog.size(); ++at)
      if (catalog[at].spec.name == name && needs.size() < most_offered) {
        so_far += bytes_of(at);
        needs.emplace(name, needs.empty() ? 0 : so_far);  // The first is always offered.
      }
  std::vector<std::shared_ptr<Tool>> all;
  all.reserve(catalog.size() + 1);
  for (std::size_t at = 0; const ToolListing& one : catalog)
    all.push_back(std::make_shared<ServerTool>(owners[at++], one,
                                               needs.emplace(one.spec.name, total).first->second));
  if (!all.empty())
    all.insert(all.begin(),
               std::make_shared<ToolSearch>(std::move(catalog), total, std::move(activate)));
  return all;
}

}  // namespace rein::mcp
