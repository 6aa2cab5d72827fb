// Exact operations on whole files.

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "harness/attempts/operation_helpers.hpp"
#include "harness/described_files.hpp"

namespace rein::harness {
namespace {

/// Rewrites the references to `from` in the text of the file `path` so that they point to `to`. A
/// reference may be relative to the file's folder or to the project's root.
std::string relink_paths(const std::string& path, const std::string& text, const std::string& from,
                         const std::string& to) {
  const std::filesystem::path folder = std::filesystem::path("/" + path).parent_path();
  const RE2 link(fmt::format(R"(((?:[\w.-]+/)*{})(?:$|[^\w.-]|\.$|\.\W))",
                             RE2::QuoteMeta(std::string(base_name(from)))));
  std::string result;
  std::size_t done = 0;
  re2::StringPiece rest(text);
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, link, &found);) {
    const auto at = static_cast<std::size_t>(found.data() - text.data());
    const std::string old(found);
    const bool is_relative =
        (folder / old).lexically_normal() == "/" + from && (at == 0 || text[at - 1] != '/');
    if ((!is_relative && old != from) ||
        (at > 0 && RE2::FullMatch(text.substr(at - 1, 1), R"([\w.-])")))
      continue;
    result += text.substr(done, at - done);
    if (is_relative && old.starts_with("./")) result += "./";
    result +=
        is_relative ? std::filesystem::path("/" + to).lexically_relative(folder).string() : to;
    done = at + old.size();
  }
  return result + text.substr(done);
}

std::optional<Operation> move_with_references(const StepContext& context, ProjectView& project) {
  if (context.paths.size() < 2 || context.paths[0].folder || !context.paths[1].is_result)
    return std::nullopt;
  const bool is_moved = context.topic == StepContext::Topic::edit;
  if (context.paths[0].exists == is_moved) return std::nullopt;
  const std::string& from = context.paths[0].path;
  const NamedPath& target = context.paths[1];
  const std::string folder = from.substr(0, from.rfind('/') + 1);
  const std::string to = target.folder ? fmt::format("{}/{}", target.path, base_name(from))
                         : context.step.verb == "rename" && !target.path.contains('/')
                             ? folder + target.path
                             : target.path;
  const bool python = language_of(from) == "python";
  if (project.exists(to) != is_moved || (is_source(from) && !python)) return std::nullopt;
  const std::string old_module = python_module(from);
  const std::string new_module = python_module(to);
  const auto package_of = [](const std::string& module) {
    return module.substr(0, module.rfind('.') + 1);
  };
  const auto relink = [&](const std::string& path, const std::string& text) {
    std::string result = relink_paths(path, text, from, to);
    if (from.contains(' '))
      result =
          relink_paths(path, result, replace_all(from, " ", "%20"), replace_all(to, " ", "%20"));
    if (!python || language_of(path) != "python") return result;
    const std::string stem(stem_of(from));
    const std::string new_stem(stem_of(to));
    const std::string package = package_of(new_module);
    const std::string by_stem =
        package.empty()
            ? "import " + new_stem
            : fmt::format("from {} import {}", package.substr(0, package.size() - 1), new_stem);
    const std::string old_package = package_of(old_module);
    const bool sibling = path.substr(0, path.rfind('/') + 1) == folder;
    const std::string bare_import =
        old_package.empty()
            ? "import " + stem
            : fmt::format("from (?:{}{}) import {}",
                          RE2::QuoteMeta(old_package.substr(0, old_package.size() - 1)),
                          sibling ? "|\\." : "", stem);
    if (RE2::GlobalReplace(&result, fmt::format(R"((?m)^(\s*){}\b)", bare_import),
                           "\\1" + by_stem) > 0)
      RE2::GlobalReplace(&result, fmt::format(R"(([^\w./]){}\.)", stem), "\\1" + new_stem + ".");
    if (sibling)
      result = replace_word(
          result,
          {"from ." + stem, package == old_package ? "from ." + new_stem : "from " + new_module});
    if (!old_package.empty()) return replace_word(result, {old_module, new_module});
    return replace_word(result, {"from " + stem, "from " + new_module});
  };
  auto operation = rewrite(
      is_moved ? fmt::format("update what refers to {}", from)
               : fmt::format("move {} to {}, and update what refers to it", from, to),
      files_with(std::string(split(stem_of(from), ' ')[0]), context, project), project, relink);
  if (!operation || is_moved) return operation;
  const std::string parent = to.substr(0, to.rfind('/') + 1);
  operation->calls.push_back(
      {"bash",
       {{"command",
         fmt::format("{}mv -- {} {}",
                     parent.empty() ? "" : "mkdir -p -- " + shell::quote(parent) + " && ",
                     shell::quote(from), shell::quote(to))}}});
  operation->paths.insert(operation->paths.end(), {from, to});
  return operation;
}

std::optional<Operation> ignore_in_git(const StepContext& context, ProjectView& project) {
  if (!(has_phrase(context.step.text, "git|gitignore") || project.git_state().repository) ||
      !is_plain_order(context,
                      "add have make let tell git gitignore ignore them from on as well what "
                      "ignores already does file files folder directory to in"))
    return std::nullopt;
  std::set<std::string> lines(context.patterns.begin(), context.patterns.end());
  for (const NamedPath& named : context.paths) {
    // Without a leading slash, a top-level name would also match the same name in subfolders.
    const bool has_namesake = std::ranges::any_of(project.files(), [&](const std::string& path) {
      return path.ends_with("/" + named.path) || path.contains("/" + named.path + "/");
    });
    if (named.path != ".gitignore")
      lines.insert((has_namesake ? "/" : "") + named.path + (named.folder ? "/" : ""));
  }
  for (const Mention* value : context.values())
    lines.insert(
        (value->text.starts_with('.') && starts_with_phrase(value->after, "files") ? "*" : "") +
        value->text);
  if (lines.empty() || (project.exists(".gitignore") && !project.read(".gitignore")))
    return std::nullopt;
  const std::string text = project.read(".gitignore").value_or("");
  const std::vector<std::string> listed(lines.begin(), lines.end());
  return Operation{fmt::format("add `{}` to .gitignore", join(listed, "`, `")),
                   change_file(".gitignore", text, with_line(text, join(listed, "\n"))),
                   {".gitignore"}};
}

std::optional<Operation> create_empty_file(const StepContext& context,
                                           const std::vector<std::string>& earlier) {
  if (context.paths.size() != 1 || !context.values().empty()) return std::nullopt;
  const NamedPath& named = context.paths[0];
  if (named.exists || named.folder || !named.is_result ||
      !ends_with_phrase(named.mention->before, "(empty|blank)( file)?( named| called)?"))
    return std::nullopt;
  // Wording such as "in its place" is unambiguous only if an earlier step moved this file away.
  const bool was_there = std::ranges::count(earlier, named.path) > 0;
  if (!is_plain_order(context, fmt::format("create make add empty blank new file named called {}",
                                           was_there ? "where old one was in its place" : "")))
    return std::nullopt;
  return Operation{"create the empty file " + named.path,
                   {{"write", {{"path", named.path}, {"content", ""}}}},
                   {named.path}};
}

/// Runs the one script that a step names or describes, or that mentions the file to regenerate.
std::optional<Operation> run_script(const StepContext& context, ProjectView& project) {
  if (!context.values().empty()) return std::nullopt;
  const bool regenerates = has_phrase(context.step.verb, "regenerate|rebuild");
  const auto is_script = [](const std::string& path) {
    return is_among(language_of(path), "python javascript bash") && !is_test(path);
  };
  std::vector<std::string> scripts;
  for (const NamedPath& named : context.paths | std::views::drop(regenerates ? 1 : 0))
    if (named.exists && is_script(named.path)) scripts.push_back(named.path);
  if (!scripts.empty() && !regenerates &&
      !context.says_only(
          "run rerun script again once afterwards save write its output as to into in"))
    return std::nullopt;
  if (scripts.empty() && regenerates && !context.paths.empty()) {
    scripts = project.containing(RE2::QuoteMeta(std::string(base_name(context.paths[0].path))));
    std::erase_if(scripts, [&](const std::string& path) {
      return path == context.paths[0].path || !is_script(path) ||
             !has_phrase(replace_all(path, "_", " "),
                         "gen|generate\\w*|build|make|scripts?|tools?");
    });
  } else if (scripts.empty() && has_phrase(context.step.action_wording, "script|generator")) {
    std::ranges::copy_if(project.files(), std::back_inserter(scripts), is_script);
    scripts = {best_described(scripts, context)};
  }
  if (scripts.size() != 1 || scripts[0].empty()) return std::nullopt;
  const std::string language = language_of(scripts[0]);
  const char* interpreter = language == "python" ? "python3 -B"
                            : language == "bash" ? "bash"
                                                 : "node";
  std::string command = fmt::format("{} {}", interpreter, shell::quote("./" + scripts[0]));
  for (const NamedPath& named : context.paths)
    if (named.is_result && has_phrase(context.step.action_wording, "output"))
      command += " >" + shell::quote(named.path);
    else if (named.mention != nullptr && named.path != scripts[0] && !regenerates)
      return std::nullopt;  // The path may be an argument.
  return Operation{.name = "run " + scripts[0], .calls = run_command(command), .runs_script = true};
}

}  // namespace

std::optional<Operation> exact_file_operation(const StepContext& context,
                                              const std::vector<std::string>& earlier,
                                              ProjectView& project) {
  const Step& step = context.step;
  if (has_phrase(step.action_wording, "ignore") ||
      (step.verb == "add" && context.concerns(".gitignore") &&
       has_phrase(step.action_wording, "add it")))
    return ignore_in_git(context, project);
  if (has_phrase(step.verb, phrases::running)) return run_script(context, project);
  const bool about_files = context.topic == StepContext::Topic::files;
  if (about_files && has_phrase(step.verb, "create|make|add"))
    return create_empty_file(context, earlier);
  const bool moves = about_files ? has_phrase(step.verb, "move|rename")
                                 : context.topic == StepContext::Topic::edit &&
                                       has_phrase(step.verb, "fix|repair|update|correct") &&
                                       has_phrase(step.wording, "moved|renamed");
  return moves && has_phrase(step.text, "imports?|references?|links?|uses|refers")
             ? move_with_references(context, project)
             : std::nullopt;
}

}  // namespace rein::harness
