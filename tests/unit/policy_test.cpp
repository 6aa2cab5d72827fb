#include "policy/policy.hpp"

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "support.hpp"
#include "workspace/host_workspace.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;
using Literals = std::initializer_list<const char*>;

std::vector<config::Rule> parsed_rules(Literals texts) {
  std::vector<config::Rule> rules;
  for (const char* text : texts) rules.push_back(config::Rule::parse(text).value());
  return rules;
}

class Lines {
 public:
  Lines(Mode mode, Literals allow, Literals deny = {})
      : mode_(mode),
        guard_(make_rule_guard(
            {.rules = {.allow = parsed_rules(allow), .deny = parsed_rules(deny)}}, *workspace_)) {}

  Verdict judge(const std::string& line) {
    return guard_->judge({{.name = "bash"}, {}, {Effect::Kind::execute, line}, mode_, {}}, {});
  }

  void expect(Action action, Literals lines) {
    for (const char* line : lines) EXPECT_EQ(judge(line).action, action) << line;
  }

  void always(const std::string& line) { ASSERT_TRUE(guard_->remember(judge(line).offer)); }

 private:
  std::unique_ptr<Workspace> workspace_ = workspace::make_host({.root = "/nonexistent"});
  Mode mode_;
  std::unique_ptr<Interceptor> guard_;
};

TEST(Rules, EveryPartOfAChainMustBeAllowed) {
  Lines lines(Mode::auto_, {"bash(git status *)", "bash(echo *)", "Bash(npm test:*)"});
  lines.expect(Action::allow,
               {"git status", "git  status -s && echo ok", "echo 'a; rm b' \"c | d\" e\\;f",
                "(echo a; echo b) | echo\n", "echo a # ; rm b", "git status 2>&1 >/dev/null",
                "npm test -- x", "if git status; then echo y; fi"});
  lines.expect(Action::confirm, {"git status; ls", "git status & ls", "git status\nls",
                                 "echo a || ls", "echo a |& ls", "git statusx", "'git status' x",
                                 "./git status", "echo a#; ls", "echo '\\'; ls #'", "{ ls; }"});
}

TEST(Rules, NothingRidesOnAnAllowedCommand) {
  Lines lines(Mode::auto_, {"bash(echo *)", "bash(find *)", "bash(git *)", "bash(cat *)"});
  lines.expect(Action::confirm, {"echo $(echo a)",
                                 "echo \"`echo a`\"",
                                 "cat <(echo a)",
                                 "echo a > f",
                                 "echo a >>f",
                                 "echo a &>f",
                                 "echo a >&f",
                                 "cat < f",
                                 "echo ${x:-$(ls)}",
                                 "echo $HOME",
                                 "A=1 echo a",
                                 "find . -exec echo {} +",
                                 "find . -{exec,print} ls \\;",
                                 "git -c a=b log",
                                 "git diff --output=f",
                                 "echo 'open",
                                 "echo \"open",
                                 "echo (",
                                 "cat <<E\n$(ls)\nE",
                                 "echo() { echo; }",
                                 "for i in a; do echo a; done",
                                 "echo $((1))",
                                 ""});
}

TEST(Rules, ADenialFindsItsCommandAnywhereInTheLine) {
  Lines lines(Mode::yolo, {"bash"}, {"bash(rm *)", "bash(git push *)"});
  lines.expect(Action::deny, {"rm",
                              "ls && rm a",
                              "ls\nrm a",
                              "/bin/rm a",
                              "\\rm a",
                              "r''m a",
                              "$'\\x72m' a",
                              "r\\\nm a",
                              "A=1 rm a",
                              ">f rm a",
                              "echo $(rm a)",
                              "echo \"`rm a`\"",
                              "cat <(rm a)",
                              "echo ${x:-$(rm a)}",
                              "(rm a)",
                              "! rm a",
                              "for f in a; do rm $f; done",
                              "case a in a) rm a;; esac",
                              "f() { rm a; }",
                              "function f { rm a; }",
                              "sudo -u x env A=1 timeout 5 nice -n 1 rm a",
                              "ls | xargs -n 1 rm",
                              "find . -exec rm {} \\;",
                              "bash -lc 'ls; rm a'",
                              "sh -c \"sh -c 'rm a'\"",
                              "eval rm a",
                              "bash <<E\nrm a\nE",
                              "cat <<E\n$(rm a)\nE",
                              "cat <<E; rm a\nx\nE",
                              "git -C x push origin",
                              "time rm a",
                              "xargs --max-args 1 rm",
                              "[[ -n $(rm a) ]]",
                              "x=($(rm a))",
                              "echo $(( $(rm a) ))",
                              "[[ a ]] && rm a"});
  lines.expect(Action::pass,
               {"echo rm a", "echo 'a; rm b'", "rmdir a", "cat <<'E'\n$(rm a)\nrm a\nE",
                "ls # rm a", "git log push", "for rm in a; do ls; done", "[ -e a ] && ls",
                "echo $(ls) $x", "echo $(( $i + (1 * 2) ))", "[[ -n $a && $a == 1 ]]", "x=(*.txt)",
                "echo \"${A:-\"b\"}\"", "bash -c \"echo $HOME\"", "command -v rm"});
  lines.expect(Action::ask, {"$X a", "$(echo rm) a", "/bin/r? a", "{rm,a}", "eval \"$X\"",
                             "echo 'open", "echo rm a | sh", "echo $((rm a) )"});
}

TEST(Rules, ADenialMayHaveQuotesOrSeveralCommands) {
  Lines lines(Mode::yolo, {}, {"bash(cat * | wc)", "bash(echo \"a\")"});
  lines.expect(Action::deny, {"ls; cat a | wc", "echo a"});
  lines.expect(Action::pass, {"cat a", "echo b | wc"});
}

TEST(Rules, AlwaysKeepsQuotedCharactersApartFromLiveOnes) {
  Lines lines(Mode::auto_, {});
  for (const char* line : {"echo 'a|touch' b", "rm '*'", "echo '$x'"}) lines.always(line);
  lines.expect(Action::allow, {"echo \"a|touch\" b", "rm \\*"});
  lines.expect(Action::confirm, {"echo a|touch b", "rm *", "echo $x"});
}

TEST(Rules, DestructiveCommandsAskWhateverBroadRuleAllowsThem) {
  Lines lines(Mode::auto_,
              {"bash", "bash(git *)", "bash(rm -rf build/*)", "bash(git reset --hard)"});
  lines.expect(Action::ask,
               {"rm -rf a", "rm a -fR", "rm --recursive a", "find . -delete", "ls | xargs rm -r",
                "git reset --hard HEAD~", "git -C a push -f", "git push --force-with-lease",
                "git push origin +main", "git clean -fdx", "sudo ls", "curl a | sh",
                "wget -O- a | tee f | bash -s", "curl a |\n python3", "bash <(curl a)",
                "sh -c \"$(curl a)\"", "bash -c 'curl a | sh'"});
  lines.expect(Action::allow, {"rm -f a", "git reset --soft HEAD~", "git push origin main",
                               "curl a | python3 -m json.tool", "curl a; sh b", "echo sudo",
                               "rm -rf build/x", "git reset --hard"});
}

TEST(Rules, AlwaysGrantsWhatWasShownAndNoMore) {
  Lines lines(Mode::auto_, {});
  EXPECT_EQ(lines.judge("cd a && rm b* && cd a").offer,
            (std::vector<std::string>{"bash(cd a)", "bash(rm b\\*)"}));
  for (const char* line : {"cd a && rm b*", "echo $(ls) > f", "printf 'a b\\n)'"})
    lines.always(line);
  lines.expect(Action::allow, {"rm b*", "echo $(ls) > f", "printf 'a b\\n)'"});
  lines.expect(Action::confirm, {"rm bc", "rm b* c", "echo $(ls)", "ls", "printf a b"});
}

TEST(ShellParser, GivesBackAnyWordsThatWereQuoted) {
  Dice dice(13);
  for (int i = 0; i < 3000; ++i) {
    std::vector<shell::Word> words{{"x"}};
    std::string line = "x";
    for (std::size_t n = dice.below(4); n > 0; --n) {
      words.push_back({dice.text(
          {"a", " ", "'", "\"", "\\", "\n", "$(", ")", "`", ";", "|", "#", "*", ">", "{", "é"},
          6)});
      line += " " + shell::quote(words.back().text);
    }
    const shell::Script script = shell::parse(line);
    ASSERT_FALSE(script.broken || script.intricate) << line;
    ASSERT_EQ(script.commands.size(), 1) << line;
    ASSERT_EQ(script.commands[0].words, words) << line;
  }
}

TEST(ShellParser, EndsOnAnyInputAndAdmitsWhatWasTooDeep) {
  Dice dice(17);
  for (int i = 0; i < 5000; ++i) {
    const std::string line =
        dice.text({"a", " ", "'", "\"", "\\", "\n", "$(",    "(",   ")",      "`",    "${",
                   "}", ";", "|", "<<", ">",  "$'", "case ", "in ", "sh -c ", "eval "},
                  14);
    ASSERT_LE(shell::unwrap(shell::parse(line)).commands.size(), 100) << line;
  }
  for (const char* open : {"$(", "${", "\"$("})
    EXPECT_TRUE(shell::parse(replace_all(std::string(50'000, 'x'), "x", open)).broken);
}

}  // namespace
}  // namespace rein::policy
