#include "frontends/terminal/markdown.hpp"

#include <fmt/core.h>
#include <md4c.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "frontends/terminal/table.hpp"

namespace rein::terminal {
namespace {

std::string_view text_of(const MD_ATTRIBUTE& attribute) { return {attribute.text, attribute.size}; }

std::string_view entity(std::string_view spelled) {
  static const std::map<std::string_view, std::string_view> common{
      {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&nbsp;", " "}};
  const auto found = common.find(spelled);
  return found == common.end() ? spelled : found->second;
}

/// md4c 0.4 needs three dashes under each table heading, whereas GitHub accepts one.
std::string with_full_table_rules(std::string_view text) {
  std::string out;
  bool in_code = false;
  for (const std::string_view line : split_lines(text)) {
    in_code = in_code != trim(line).starts_with("```");
    const bool rule = !in_code && trim(line).starts_with('|') &&
                      line.find_first_not_of("|-: ") == std::string_view::npos;
    out.append(rule ? replace_all(line, "-", "---") : line).append("\n");
  }
  return out;
}

/// Builds styled lines from md4c's callbacks.
class Renderer {
 public:
  explicit Renderer(std::size_t width) : width_(width) {}

  Lines lines;

  void enter(MD_BLOCKTYPE type, void* detail) {
    flush();
    const bool nested_list = (type == MD_BLOCK_UL || type == MD_BLOCK_OL) && !lists_.empty();
    if (nested_list) gap_ = false;
    if (type == MD_BLOCK_QUOTE) push_margin(Line("│ ", look::quiet), Line("│ ", look::quiet));
    if (type == MD_BLOCK_UL) lists_.emplace_back();
    if (type == MD_BLOCK_OL) lists_.emplace_back(static_cast<MD_BLOCK_OL_DETAIL*>(detail)->start);
    if (type == MD_BLOCK_LI) enter_item(*static_cast<MD_BLOCK_LI_DETAIL*>(detail));
    if (type == MD_BLOCK_HR) emit({rule(room())});
    if (type == MD_BLOCK_CODE)
      code_.emplace(text_of(static_cast<MD_BLOCK_CODE_DETAIL*>(detail)->lang));
    if (type == MD_BLOCK_TABLE) table_.emplace();
    if (type == MD_BLOCK_TR) table_->rows.emplace_back();
    if (type == MD_BLOCK_TH) add_column(static_cast<MD_BLOCK_TD_DETAIL*>(detail)->align);
    looks_ = {
        {.bold = type == MD_BLOCK_H || type == MD_BLOCK_TH,
         .underline = type == MD_BLOCK_H && static_cast<MD_BLOCK_H_DETAIL*>(detail)->level == 1}};
  }

  void leave(MD_BLOCKTYPE type, void* /*detail*/) {
    if (type == MD_BLOCK_TH || type == MD_BLOCK_TD)
      table_->rows.back().push_back(std::exchange(line_, {}));
    if (type == MD_BLOCK_TABLE) emit(std::exchange(table_, {})->render(room()));
    if (type == MD_BLOCK_CODE) {
      const std::string code = std::exchange(code_text_, {});
      for (const std::string_view line : split_lines(code)) emit({code_->line(line)});
      code_.reset();
    }
    flush();
    if (type == MD_BLOCK_LI && !margins_.back().used) emit({Line()});
    if (type == MD_BLOCK_LI || type == MD_BLOCK_QUOTE) margins_.pop_back();
    if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) lists_.pop_back();
    if (type != MD_BLOCK_LI && !table_) gap_ = lists_.empty() || type == MD_BLOCK_P;
    looks_ = {{}};
  }

  void enter(MD_SPANTYPE type, void* /*detail*/) {
    TextStyle look = looks_.back();
    look.italic = look.italic || type == MD_SPAN_EM;
    look.bold = look.bold || type == MD_SPAN_STRONG;
    look.struck = look.struck || type == MD_SPAN_DEL;
    look.underline = look.underline || type == MD_SPAN_A;
    if (type == MD_SPAN_CODE) look.colour = look::accent.colour;
    looks_.push_back(look);
  }

  /// Shows a link's target, since the link text may be misleading.
  void leave(MD_SPANTYPE type, void* detail) {
    looks_.pop_back();
    std::string_view target;
    if (type == MD_SPAN_A) target = text_of(static_cast<MD_SPAN_A_DETAIL*>(detail)->href);
    if (type == MD_SPAN_IMG) target = text_of(static_cast<MD_SPAN_IMG_DETAIL*>(detail)->src);
    if (!target.empty() && !line_.plain().ends_with(target))
      line_.add(fmt::format(" ({})", target), look::quiet);
  }

  void text(MD_TEXTTYPE type, std::string_view text) {
    if (code_)
      code_text_ += text;
    else if (type == MD_TEXT_BR || type == MD_TEXT_SOFTBR)
      flush();  // Keep soft line breaks: models intend them.
    else
      line_.add(type == MD_TEXT_ENTITY ? entity(text) : text, looks_.back());
  }

 private:
  struct Margin {
    Line first;
    Line rest;
    bool used = false;
  };

  void push_margin(Line first, Line rest) {
    emit({});
    margins_.push_back({std::move(first), std::move(rest)});
  }

  void enter_item(const MD_BLOCK_LI_DETAIL& item) {
    std::optional<unsigned>& number = lists_.back();
    Line mark(number ? fmt::format("{}. ", (*number)++) : "• ");
    if (item.is_task != 0) mark.add(item.task_mark == ' ' ? "[ ] " : "[x] ");
    push_margin(mark, Line().pad(mark.width()));
  }

  void add_column(MD_ALIGN align) {
    using enum Table::Align;
    table_->columns.push_back(align == MD_ALIGN_RIGHT    ? right
                              : align == MD_ALIGN_CENTER ? centre
                                                         : left);
  }

  [[nodiscard]] std::size_t room() const {
    std::size_t used = 0;
    for (const Margin& margin : margins_) used += margin.rest.width();
    return term::room_in(width_, std::min(used, width_ * 2 / 3));
  }

  void flush() {
    if (!line_.empty()) emit(std::exchange(line_, {}).wrap(room()));
  }

  void emit(Lines more) {
    if (std::exchange(gap_, false) && !lines.empty()) more.insert(more.begin(), Line());
    if (more.empty()) return;
    for (auto margin = margins_.rbegin(); margin != margins_.rend(); ++margin)
      more = indent(std::move(more),
                    std::exchange(margin->used, true) ? margin->rest : margin->first, margin->rest);
    append(lines, std::move(more));
  }

  std::size_t width_;
  Line line_;
  std::vector<TextStyle> looks_{{}};
  std::vector<Margin> margins_;
  /// For each open list, its next number if it is ordered.
  std::vector<std::optional<unsigned>> lists_;
  std::optional<Highlighter> code_;
  std::string code_text_;
  std::optional<Table> table_;
  bool gap_ = false;
};

template <class Type>
int on_enter(Type type, void* detail, void* renderer) {
  static_cast<Renderer*>(renderer)->enter(type, detail);
  return 0;
}

template <class Type>
int on_leave(Type type, void* detail, void* renderer) {
  static_cast<Renderer*>(renderer)->leave(type, detail);
  return 0;
}

int on_text(MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* renderer) {
  static_cast<Renderer*>(renderer)->text(type, {text, size});
  return 0;
}

}  // namespace

Lines render_markdown(std::string_view text, std::size_t width) {
  // HTML stays text, so that vector<int> is not taken for a tag.
  const MD_PARSER parser{
      .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS | MD_FLAG_NOHTML,
      .enter_block = on_enter<MD_BLOCKTYPE>,
      .leave_block = on_leave<MD_BLOCKTYPE>,
      .enter_span = on_enter<MD_SPANTYPE>,
      .leave_span = on_leave<MD_SPANTYPE>,
      .text = on_text};
  const std::string source = with_full_table_rules(text);
  Renderer renderer(width);
  md_parse(source.data(), static_cast<MD_SIZE>(source.size()), &parser, &renderer);
  return std::move(renderer.lines);
}

}  // namespace rein::terminal
