import type { Key } from "./frames.js";
import type { Connection } from "./connection.js";

/** Lines that are shown instead of the editor. Its handlers share a queue with event handlers. */
export class Panel {
  onKey?: (key: Key) => unknown;
  /** Called when the user closes the panel. */
  onClose?: () => unknown;

  constructor(
    private readonly connection: Connection,
    private readonly id: string,
    public title: string,
    public footer: string,
  ) {}

  open(lines: string[]): void {
    const { id, title, footer } = this;
    this.connection.send({ type: "open_panel", panel: { id, title, lines, footer } });
  }

  /** Does nothing unless the panel is open. */
  render(lines: string[]): void {
    const { id, title, footer } = this;
    this.connection.send({ type: "panel_render", panel_id: id, title, lines, footer });
  }

  close(): void {
    this.connection.send({ type: "panel_close", panel_id: this.id });
  }
}
