#include "harness/attempts/command_hints.hpp"

#include <re2/re2.h>

#include <array>

#include "base/text.hpp"

namespace rein::harness {
namespace {

struct Recipe {
  std::string_view words;
  std::string_view more_words;  ///< If set, these words must occur as well.
  std::string_view text;
  bool reliable = false;  ///< See `Hint::reliable`.
};

// Common idioms, as on any cheat sheet. More specific recipes come first.
constexpr auto git_recipes = std::to_array<Recipe>({
    {"squash|combine|fold", "commits",
     R"(`git reset --soft HEAD~N && git commit -m "MESSAGE"` squashes the last N commits into one.)"},
    {"amend|forgot|(add|include) .* (that|last|previous) commit",
     "_.*(commit|amend)|(commit|amend).* (file|include|add)|forgot",
     "`git add FILE && git commit --amend --no-edit` adds a file to the last commit."},
    {"amend|reword|change|fix|correct|rename|typo|should", "message",
     R"(`git commit --amend --only -m "MESSAGE"` changes the last commit's message.)"},
    {"revert", "commit", "`git revert --no-edit HASH` undoes a commit with a new one."},
    {"undo|uncommit", "commit",
     "`git reset --soft HEAD~1` undoes the last commit and keeps its changes."},
    {"cherry-?pick|backport|(bring|copy|apply|port) .*commit", "",
     "`git cherry-pick HASH` copies one commit onto the current branch."},
    {"(files|paths) (that were )?(changed|touched)", "",
     "`git show --name-only --format= COMMIT` lists the files that a commit changed."},
    {"untrack|tracking|(longer|not be|n't be) tracked", "",
     "`git rm -r --cached PATH` stops tracking a path and keeps it on disk."},
    {"unstage|staged|staging", "unstage|out|remove|accident|accidentally|mistake",
     "`git restore --staged FILE` unstages a file and keeps its edits."},
    {"discard|throw|restore|revert|undo|reset", "changes|edits|version|committed",
     "`git checkout HEAD -- FILE` discards the uncommitted edits to a file."},
    {"restore|recover|bring", "",
     "`git checkout COMMIT -- FILE` brings a file back as it was in that commit."},
    {"stash|stashed", "pop|apply|back|restore",
     "`git stash pop` applies the latest stash and drops it."},
    {"stash", "untracked|new files?",
     "`git stash push -u` stashes the uncommitted changes and the untracked files."},
    {"stash", "", R"(`git stash push -m "MESSAGE"` stashes the uncommitted changes.)"},
    {"rebase", "", "`git checkout BRANCH && git rebase BASE` replays a branch on top of another."},
    {"delete|remove|prune|clean", "_ branches .*merged|merged _ branches",
     "`git branch --merged BASE --list 'PATTERN' | xargs git branch -d` deletes the merged "
     "branches that match."},
    {"delete|remove|prune|clean", "merged .*branches|branches .*merged",
     R"(`git branch --merged | grep -v '^\*' | xargs git branch -d` deletes the merged branches.)"},
    {"delete|remove|drop|rid", "branch", "`git branch -D NAME` deletes a branch."},
    {"delete|remove|drop|rid", "tag", "`git tag -d NAME` deletes a tag."},
    {"rename|typo", "branch", "`git branch -m OLD NEW` renames a branch."},
    {"merge", "",
     "`git checkout TARGET && git merge --no-edit SOURCE` merges one branch into another."},
    {"annotated", "", R"(`git tag -a NAME -m "MESSAGE" COMMIT` makes an annotated tag.)"},
    {"number|count|how many", "commits",
     "`git rev-list --count BASE..BRANCH` counts the commits since BASE."},
    {"commit that( first)? (added|introduced)", "",
     "`git log -S TEXT --reverse --format=%s | head -n 1` gives the subject of the commit that "
     "added a text."},
    {"(remove|delete|clean|rid) .*untracked", "",
     "`git clean -fd` deletes the untracked files and folders, and keeps ignored ones."},
    {"create|make|start|new", "branch.* (from|off|at) .*(switch|check)\\w*",
     "`git checkout -b NAME START` creates a branch at a commit or tag and switches to it."},
    {"create|make|start|new", "branch.* (switch|check)\\w*|(switch|work|changes).* branch",
     "`git checkout -b NAME` creates a branch and switches to it."},
    {"create|make|start|new", "branch",
     "`git branch NAME START` creates a branch at a commit, a tag or another branch."},
    {"tag", "that|which|where|before|previous|whose", "`git tag NAME HASH` tags a commit."},
    {"tag", "", "`git tag NAME` tags the latest commit."},
    {"^(\\w+ )?commit", "",
     R"(`git add PATHS && git commit -m "MESSAGE"` commits just those paths.)"},
});

constexpr auto shell_recipes = std::to_array<Recipe>({
    {"extensions?|suffix|(rename|give) (all|every|each)", "",
     R"(`find DIR -type f -name '*.OLD' -exec sh -c 'mv "$1" "${1%.OLD}.NEW"' _ {} \;` renames files at any depth.)"},
    {"(create|make|add) .*empty", "",
     "`touch FILE` makes an empty file, and `mkdir -p DIR` a folder."},
    {"symlink|symbolic|link", "", "`ln -sfn TARGET LINK_NAME` makes a symbolic link.", true},
    {"unpack|unzip|extract|untar", "",
     "`mkdir -p DIR && tar -xf ARCHIVE -C DIR` unpacks an archive."},
    {"gzip", "replac\\w+|in place|^gzip|with gzip", "`gzip FILE` replaces a file with its .gz.",
     true},
    {"tar|tarball|pack|compress|compressed", "except|excluding|without|but not",
     "`tar -czf ARCHIVE --exclude=EXCEPTION PATHS` makes an archive that leaves out a path."},
    {"permission denied|executable", "", "`chmod +x FILE` makes a file executable."},
    {"(delete|remove|clean|rid) .*(empty|zero-byte|zero bytes?)", "except",
     "`find DIR -type f -empty -not -name 'EXCEPTION' -exec rm {} +` deletes empty files at any "
     "depth."},
    {"(delete|remove|clean|rid) .*(empty|zero-byte|zero bytes?)", "files",
     "`find DIR -type f -empty -exec rm {} +` deletes empty files at any depth."},
    {"who|author", "changed|touched|wrote|edited|modified",
     "`git log -1 --format=%an -- FILE` gives the author of a file's last change.", true},
    {"(first|last) (_|\\w+) lines", "",
     "`head -n N FILE` gives the first lines, and `tail -n N FILE` the last.", true},
    {"delete|remove|clean|rid", "except|excluding|but not|other than|apart from",
     "`find DIR -type f -name 'PATTERN' -not -path './EXCEPTION/*' -exec rm {} +` deletes "
     "matching files at any depth, except in one folder."},
    {"tar|tarball|pack|compress|compressed", "", "`tar -czf ARCHIVE PATHS` makes an archive."},
    {"delete|remove|clean", "all|every|any|files",
     "`find DIR -type f -name 'PATTERN' -exec rm {} +` deletes matching files at any depth."},
    {"copy|extract", "lines", "`grep PATTERN FILE > RESULT` copies the matching lines.", true},
    {"(move|copy) (all|every|each)", "any depth|subfolders|recursively",
     "`mkdir -p TARGET && find DIR -type f -name 'PATTERN' -exec cp {} TARGET/ \\;` copies "
     "matching files from any depth into one folder; `mv` moves them.",
     true},
    {"move|copy",
     "(into|to) (the |an? )?(new )?\\S+ (folder|directory)|into _|new (folder|directory)",
     "`mkdir -p DIR` must come before moving or copying files into a new folder."},
    {"count (the|all|how)|number|how many", "lines.* (contain|containing|with|match|mention)\\w*",
     "`grep -c PATTERN FILE` counts the matching lines.", true},
    {"count (the|all|how)|number|how many", "lines", "`wc -l < FILE` counts all lines."},
    {"count (the|all|how)|number|how many", "files",
     "`find DIR -type f -name 'PATTERN' | wc -l` counts files at any depth."},
    {"columns?", "", "`tail -n +2 FILE | cut -d, -f N` gives column N without its header."},
    {"most (common|frequent)|top _|frequency", "",
     "`sort | uniq -c | sort -rn` ranks lines by frequency."},
    {"duplicates?|dedupe|deduplicate|unique|distinct", "sort|sorted|alphabetical\\w*",
     "`sort -u` sorts and drops duplicates."},
    {"duplicates?|dedupe|deduplicate", "",
     "`awk '!seen[$0]++'` drops duplicate lines and keeps the order."},
    {"files?", "imports?|importing",
     R"(`grep -rlE '^\s*(import (.*, )?|from )MODULE\b' --include='*.py' * | sort` lists the Python files that import a module.)",
     true},
    {"(which|list|names|paths) .*files", "contain|containing|mention|use",
     "`grep -rl PATTERN DIR | sort` lists the files that contain a pattern.", true},
    {"append|add", "(append|add)( the| a)?( line| entry)? _",
     "`echo 'LINE' >> FILE` adds a line to a file."},
    {"put|write|containing", "(put|write|containing) _",
     "`echo 'TEXT' > FILE` makes that text a file's whole content."},
    {"remove|delete", "lines?", "`sed -i '/PATTERN/d' FILE` deletes the matching lines."},
});

constexpr auto python_recipes = std::to_array<Recipe>({
    {"tar|tgz", "",
     "`tarfile.open(path).extractfile(name).read().decode()` reads a file inside an archive."},
    {"csv|columns?", "",
     "`csv.DictReader(open(path))` gives each row as a dict of strings, by column name."},
    {"ini", "convert|replace|read|json",
     "`configparser.ConfigParser()` reads an INI file; its values are strings."},
    {"any depth|recursively|under|subfolders", "",
     "`sorted(pathlib.Path(folder).rglob('*.ext'))` finds files at any depth."},
});

/// Returns the first recipe whose `words` are in `action_wording` and whose `more_words` are in
/// `text`.
Hint matching(std::span<const Recipe> recipes, std::string_view action_wording,
              std::string_view text) {
  for (const Recipe& recipe : recipes)
    if (has_phrase(action_wording, recipe.words) &&
        (recipe.more_words.empty() || has_phrase(text, recipe.more_words)))
      return {fmt::format("Hint: {}\n", recipe.text), recipe.reliable};
  return {};
}

}  // namespace

bool has_placeholder(std::string_view commands, const Step& step) {
  static const RE2 placeholder(
      R"(\b(ARCHIVE|BASE|BRANCH|COMMIT|DIR|EXCEPTION|FILE|HASH|MESSAGE|MODULE|PATHS?|PATTERN|RESULT|SOURCE|TARGET)\b)");
  std::string name;
  return RE2::PartialMatch(commands, placeholder, &name) && !has_word(step.text, name) &&
         !commands.contains("$" + name) && !commands.contains("${" + name);
}

Hint command_hint_for(const StepContext& context, std::string_view language) {
  const Step& step = context.step;
  if (language == "python") return matching(python_recipes, step.text, step.text);
  Hint hint = context.topic == StepContext::Topic::git
                  ? matching(git_recipes, step.action_wording, step.wording)
                  : matching(shell_recipes, step.wording + step.text,
                             step.wording + (context.untouchable.empty() ? "" : " except"));
  const bool excepts_name = context.background.size() == 1 &&
                            ends_with_phrase(context.background[0]->before, "named|called");
  if (excepts_name || context.untouchable.size() == 1)
    hint.text = replace_all(hint.text, "EXCEPTION",
                            excepts_name ? context.background[0]->text : context.untouchable[0]);
  if (const auto values = context.values(); values.size() == 1)
    hint.text = replace_all(hint.text, "MODULE", values[0]->text);
  // Fill in the pattern, or the model narrows it to the names that it sees, or drops it.
  if (context.patterns.size() == 1)
    hint.text = replace_all(hint.text, "'PATTERN'", "'" + context.patterns[0] + "'");
  return hint;
}

}  // namespace rein::harness
