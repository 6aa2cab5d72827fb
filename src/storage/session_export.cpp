#include "storage/session_export.hpp"

#include <md4c-html.h>
#include <re2/re2.h>

#include "api/call_arguments.hpp"
#include "base/code_fences.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace rein::storage {
namespace {

constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
pre, .person { background: #8882; padding: .6rem .9rem; border-radius: .4rem; white-space: pre-wrap }
.person { font-weight: 600; margin-top: 2rem; border-left: 4px solid #29b }
.note, summary { color: #888; white-space: pre-wrap } summary { cursor: pointer } .failed { color: #d44 }
table { border-collapse: collapse } td, th { border: 1px solid #8886; padding: .2rem .6rem } img { max-width: 100% }
</style>
)";

std::string_view remark_on(const Entry& entry) {
  if (std::holds_alternative<Compaction>(entry)) return "The history was compacted here.";
  return std::holds_alternative<Cleared>(entry) ? "The history was cleared here." : "";
}

std::string markdown(const Message& message, std::size_t limit) {
  return std::visit(
      Match{[](const UserMessage& user) {
              return fmt::format("## {}\n\n{}\n\n", user.by_user() ? "User" : "rein",
                                 trim(user.text));
            },
            [&](const AssistantMessage& reply) {
              std::string text = fmt::format("## Assistant ({})\n\n", reply.model);
              if (!trim(reply.text).empty()) text += fmt::format("{}\n\n", trim(reply.text));
              for (const ToolCall& call : reply.calls)
                text += fenced(fmt::format("{} {}", call.name, cut_middle(call.arguments, limit)));
              return text;
            },
            [&](const ToolResult& result) {
              return fmt::format("Result of {} ({}):\n\n{}", result.name, name_of(result.status),
                                 fenced(cut_middle(result.text, limit)));
            }},
      message);
}

std::string escaped(std::string_view text) {
  std::string out(text);
  for (const auto& [mark, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    out = replace_all(out, mark, entity);
  return out;
}

std::string from_markdown(std::string_view text) {
  std::string html;
  md_html(
      text.begin(), static_cast<MD_SIZE>(text.size()),
      [](const MD_CHAR* piece, MD_SIZE size, void* out) {
        static_cast<std::string*>(out)->append(piece, size);
      },
      &html, MD_DIALECT_GITHUB | MD_FLAG_NOHTML, 0);
  // Only md4c's own tags remain, so these patterns find every link and image.
  RE2::GlobalReplace(&html, R"re(<img src="([^"]*)" alt="([^"]*)"[^>]*>)re",
                     R"(<a href="\1">\2</a>)");
  RE2::GlobalReplace(&html, R"(<a href="(https?://))", R"(<a rel="noreferrer" href="\1)");
  RE2::GlobalReplace(&html, R"(<a href="[^>]*>)", "<a>");
  return html;
}

std::string pictures(std::span<const Image> images) {
  std::string html;
  for (const Image& image : images)
    html += fmt::format("<img alt=\"\" src=\"data:{};base64,{}\">\n", escaped(image.mime_type),
                        escaped(image.data));
  return html;
}

std::string folded(std::string_view title, std::string_view text, std::string_view style = "") {
  return fmt::format("<details><summary class=\"{}\">{}</summary><pre>{}</pre></details>\n", style,
                     escaped(excerpt(title, 160)), escaped(text));
}

std::string html(const Message& message) {
  return std::visit(
      Match{[](const UserMessage& user) {
              return fmt::format("<p class=\"{}\">{}</p>\n", user.by_user() ? "person" : "note",
                                 escaped(user.as_typed())) +
                     pictures(user.images);
            },
            [](const AssistantMessage& reply) {
              std::string text =
                  reply.reasoning.empty() ? "" : folded("Reasoning", reply.reasoning);
              text += from_markdown(reply.text);
              for (const ToolCall& call : reply.calls)
                text += folded(call.name + " " + subject_of(call), call.arguments);
              return text;
            },
            [](const ToolResult& result) {
              return folded(fmt::format("Result: {}", name_of(result.status)), result.text,
                            result.status == Status::completed ? "" : "failed") +
                     pictures(result.images);
            }},
      message);
}

}  // namespace

std::string as_markdown(const SessionHeader& header, std::span<const Entry> entries,
                        std::size_t limit) {
  std::string text =
      fmt::format("# Session {}\n\n{} in {}\n\n", header.id,
                  header.created.empty() ? "Run" : "Started " + header.created, header.cwd);
  for (const Entry& entry : entries) {
    if (const auto* message = std::get_if<MessagePtr>(&entry)) text += markdown(**message, limit);
    if (!remark_on(entry).empty()) text += fmt::format("*{}*\n\n", remark_on(entry));
  }
  return text;
}

std::string as_session_file(const SessionHeader& header, std::span<const Entry> entries) {
  const std::string now = format_time(std::chrono::system_clock::now());
  std::string text =
      header_line({header.id, header.cwd, header.created.empty() ? now : header.created});
  for (std::uint64_t id = 1; id <= entries.size(); ++id)
    text += entry_line(entries[id - 1], id, id - 1, now);
  return text;
}

std::string as_html(const SessionHeader& header, std::span<const Entry> entries) {
  std::string page = fmt::format(
      "{0}<title>Session {1}</title>\n<h1>Session {1}</h1>\n<p class=\"note\">{2}</p>\n",
      page_start, escaped(header.id), escaped(header.cwd));
  for (const Entry& entry : entries) {
    if (const auto* message = std::get_if<MessagePtr>(&entry)) page += html(**message);
    if (!remark_on(entry).empty())
      page += fmt::format("<p class=\"note\">{}</p>\n", remark_on(entry));
  }
  return page + "</html>\n";
}

}  // namespace rein::storage
