/** @import { Screen, Xterm } from "./room-messages" */

const LIBRARY = "./lib/xterm.mjs";
const MARK_PASTES = "\x1b[?2004h";
const [SMALLEST_FONT, LARGEST_FONT, LETTER_WIDTH] = [7, 14, 0.61];

/** The shared terminal. It gets rendered rows, not raw output, so it never answers queries. */
export class SharedTerminal {
  #parent;
  #type;
  #drives = false;
  #keyed = false;

  /** @type {Xterm | undefined} Loaded when it is first shown. */
  #xterm;

  /** @type {Promise<void> | undefined} */
  #loading;

  /** @type {Screen | undefined} With all its rows. */
  #whole;

  /**
   * @param {HTMLElement} parent
   * @param {(keys: string) => void} type
   */
  constructor(parent, type) {
    this.#parent = parent;
    this.#type = type;
  }

  /** @param {Screen} screen */
  take(screen) {
    this.#whole = {
      ...screen,
      scrolled: [],
      rows: screen.rows.map((row, at) => row ?? this.#whole?.rows[at] ?? ""),
    };
    this.#draw(screen);
  }

  /** @param {boolean} drives */
  allow(drives) {
    this.#drives = drives;
    if (this.#xterm) this.#xterm.options.disableStdin = !drives;
  }

  async show() {
    await (this.#loading ??= this.#load().catch(() =>
      this.#parent.append("This relay was built without xterm.js. `rein join` shows the terminal."),
    ));
    this.#xterm?.focus();
  }

  async #load() {
    const { Terminal } = await import(LIBRARY);
    /** @type {Xterm} */
    const xterm = new Terminal({
      disableStdin: !this.#drives,
      screenReaderMode: true,
    });
    xterm.open(this.#parent);
    xterm.write(MARK_PASTES);
    xterm.onData(this.#type);
    // In screen reader mode, xterm ignores text that has no key event, such as dictation or emoji.
    xterm.textarea.addEventListener("beforeinput", (event) => {
      if (event.inputType !== "insertText" || !event.data || this.#keyed || !this.#drives) return;
      event.preventDefault();
      this.#type(event.data);
    });
    // The page handles two keys itself: the one that leaves the terminal, and the panic key.
    xterm.attachCustomKeyEventHandler((key) => {
      this.#keyed = key.type !== "keyup" && key.key.length === 1;
      return !(key.ctrlKey && "]\\".includes(key.key));
    });
    this.#xterm = xterm;
    if (this.#whole) this.#draw(this.#whole);
  }

  /** @param {Screen} screen */
  #draw({ columns, rows, scrolled = [], cursor }) {
    if (!this.#xterm) return;
    const fitting = Math.floor(this.#parent.clientWidth / columns / LETTER_WIDTH) || LARGEST_FONT;
    this.#xterm.options.fontSize = Math.min(Math.max(fitting, SMALLEST_FONT), LARGEST_FONT);
    this.#xterm.resize(columns, rows.length);
    /**
     * @param {string | null} row
     * @param {number} at
     */
    const drawn = (row, at) => (row === null ? "" : `\x1b[${at + 1}H\x1b[0m\x1b[2K${row}\x1b[0m`);
    const past = scrolled.map((row) => `${drawn(row, 0)}\x1b[${rows.length}H\n`);
    const place = cursor ? `\x1b[${cursor[0] + 1};${cursor[1] + 1}H\x1b[?25h` : "\x1b[?25l";
    this.#xterm.write([...past, ...rows.map(drawn), place].join(""), () => {
      const below = (((cursor?.[0] ?? 0) + 2) / rows.length) * this.#parent.scrollHeight;
      this.#parent.scrollTop = below - this.#parent.clientHeight;
    });
  }
}
