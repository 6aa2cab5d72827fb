// The Markdown that models write, as elements. HTML in it stays text, and no picture is fetched.

import { make } from "./dom.js";
import { inert } from "./format.js";

const DEEPEST = 8;
const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,3})([-*+]|\d{1,9}[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;

// Each span has a maximum length, so that a long line of opening marks takes linear time.
const LITERAL = /\\([!-/:-@[-`{-~])|(`{1,3})([^`].{0,500}?)\2(?!`)|\ue000/g;
const HELD = /\ue000(\d+)\ue000/;
const SPAN = new RegExp(
  [
    /!?\[(?<label>[^[\]]{0,300})\]\((?<target>(?:[^()\s]|\([^()\s]{0,100}\)){1,2000})(?: "[^"]{0,200}")?\)/,
    /(?<bare>https?:\/\/(?:[^\s<>"()\ue000]|\([^()\s]{0,100}\)){1,2000}(?<![.,;:!?*]))/,
    /\*\*(?<strong>\S.{0,500}?(?<!\s))\*\*(?!\*)/,
    /(?<!\w)__(?<b>\S.{0,500}?(?<!\s))__(?![\w.(])/,
    /~~(?<del>\S.{0,500}?(?<!\s))~~/,
    /(?<![\w*])(?<mark>[*_])(?<em>[^\s*_].{0,500}?(?<!\s))\k<mark>(?![\w*])/,
  ]
    .map((one) => one.source)
    .join("|"),
  "gs",
);

/**
 * @param {string} target
 * @param {Node | string} label
 */
function link(target, label) {
  if (!/^https?:\/\//i.test(target))
    return make("span", "", label, label !== target && ` (${target})`);
  const attributes = { href: target, title: target, target: "_blank", rel: "noopener noreferrer" };
  return Object.assign(make("a", "", label), attributes);
}

/**
 * @param {string} text With marks that stand for the `held` nodes.
 * @param {Node[]} held
 * @returns {DocumentFragment}
 */
function styled(text, held, depth = 0) {
  const all = new DocumentFragment();
  /** @param {string} part */
  const plain = (part) =>
    part.split(HELD).forEach((one, at) => all.append(at % 2 ? held[Number(one)] : one));
  let end = 0;
  for (const found of depth < DEEPEST ? text.matchAll(SPAN) : []) {
    const { label, target, bare, ...styles } = found.groups ?? {};
    const style = /** @type {const} */ (["strong", "b", "del", "em"]).find((name) => styles[name]);
    const address =
      bare ?? target?.replace(RegExp(HELD, "g"), (_, at) => held[at].textContent ?? "");
    plain(text.slice(end, found.index));
    if (style) all.append(make(style, "", styled(styles[style], held, depth + 1)));
    else
      all.append(
        link(
          address,
          label ? styled(label, held, label.includes("://") ? DEEPEST : depth + 1) : address,
        ),
      );
    end = found.index + found[0].length;
  }
  plain(text.slice(end));
  return all;
}

/**
 * Code and escapes are set aside first, since nothing in them is markup.
 * @param {string} text
 */
function spans(text) {
  /** @type {Node[]} */
  const held = [];
  const marked = text.replace(LITERAL, (whole, escaped, _, code) => {
    held.push(code ? make("code", "", inert(code)) : new Text(escaped ?? whole));
    return `\ue000${held.length - 1}\ue000`;
  });
  return styled(marked, held);
}

/** @param {string[]} lines */
function codeBlock(lines) {
  return make("pre", "", make("code", "", inert(lines.join("\n").trimEnd())));
}

class Blocks {
  #lines;
  #depth;
  #at = 0;

  /**
   * @param {string[]} lines
   * @param {number} depth
   */
  constructor(lines, depth) {
    this.#lines = lines;
    this.#depth = depth;
  }

  all() {
    const all = new DocumentFragment();
    while (this.#at < this.#lines.length) {
      if (this.#lines[this.#at].trim()) all.append(this.#next());
      else this.#at++;
    }
    return all;
  }

  /** @param {(line: string) => unknown} belongs */
  #takeWhile(belongs) {
    const start = this.#at;
    while (this.#at < this.#lines.length && belongs(this.#lines[this.#at])) this.#at++;
    return this.#lines.slice(start, this.#at);
  }

  /**
   * @param {string[]} lines
   * @returns {DocumentFragment}
   */
  #nested(lines) {
    return new Blocks(lines, this.#depth + 1).all();
  }

  #atTable() {
    return this.#lines[this.#at].includes("|") && TABLE_RULE.test(this.#lines[this.#at + 1] ?? "");
  }

  #next() {
    const line = this.#lines[this.#at];
    const nests = this.#depth < DEEPEST;
    if (nests && QUOTE.test(line)) {
      const quoted = this.#takeWhile((one) => QUOTE.test(one));
      return make("blockquote", "", this.#nested(quoted.map((one) => one.replace(QUOTE, ""))));
    }
    if (nests && ITEM.test(line) && !RULE.test(line)) return this.#list(parseInt(line));
    if (this.#atTable()) return this.#table();
    if (line.startsWith("    ") && this.#depth === 0) {
      const indented = this.#takeWhile((one) => !one.trim() || one.startsWith("    "));
      return codeBlock(indented.map((one) => one.slice(4)));
    }
    this.#at++;
    const fence = FENCE.exec(line)?.[1];
    if (fence) return this.#code(fence);
    if (RULE.test(line)) return make("hr", "");
    const heading = HEADING.exec(line);
    if (heading) return make(heading[1].length < 3 ? "h3" : "h4", "", spans(heading[2]));
    const starts = [FENCE, HEADING, RULE, QUOTE, ITEM];
    const rest = this.#takeWhile(
      (one) => one.trim() && !starts.some((start) => start.test(one)) && !this.#atTable(),
    );
    return make("p", "", spans([line, ...rest].join("\n")));
  }

  /** @param {string} fence */
  #code(fence) {
    const closes = new RegExp(`^ *${fence[0]}{${fence.length},} *$`);
    const body = this.#takeWhile((line) => !closes.test(line));
    this.#at++;
    return codeBlock(body);
  }

  /** @param {number} start NaN for bullets. */
  #list(start) {
    const list = isNaN(start) ? make("ul", "") : Object.assign(make("ol", ""), { start });
    for (let item; (item = ITEM.exec(this.#lines[this.#at] ?? "")); ) {
      if (isNaN(parseInt(item[2])) !== isNaN(start)) break;
      const first = this.#lines[this.#at++].slice(item[0].length);
      const margin = " ".repeat(item[1].length + 2);
      const indent = new RegExp(`^ {0,${item[0].length}}`);
      const rest = this.#takeWhile((line) => !line.trim() || line.startsWith(margin));
      list.append(
        make("li", "", this.#nested([first, ...rest.map((line) => line.replace(indent, ""))])),
      );
    }
    return list;
  }

  #table() {
    const table = make("table", "");
    for (const [at, line] of this.#takeWhile((one) => one.includes("|")).entries()) {
      if (at === 1) continue;
      const row = table.insertRow();
      for (const cell of line
        .trim()
        .replace(/^\||\|$/g, "")
        .split(/(?<!\\)\|/))
        row.append(make(at === 0 ? "th" : "td", "", spans(cell.trim().replaceAll("\\|", "|"))));
    }
    return table;
  }
}

/** @param {string} text */
export function markdown(text) {
  const lines = text
    .split(/\r?\n/)
    .map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
  return new Blocks(lines, 0).all();
}
