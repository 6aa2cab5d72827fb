import type { Key } from "./frames.js";
import type { Link } from "./link.js";

/** Lines that take the editor's place. Its handlers take their turn among those of events. */
export class Panel {
  onKey?: (key: Key) => unknown;
  /** The person has closed it. */
  onClose?: () => unknown;

  constructor(
    private readonly link: Link,
    private readonly id: string,
    public title: string,
    public footer: string,
  ) {}

  open(lines: string[]): void {
    const { id, title, footer } = this;
    this.link.send({ type: "open_panel", panel: { id, title, lines, footer } });
  }

  /** Does nothing unless the panel is open. */
  render(lines: string[]): void {
    const { id, title, footer } = this;
    this.link.send({ type: "panel_render", panel_id: id, title, lines, footer });
  }

  close(): void {
    this.link.send({ type: "panel_close", panel_id: this.id });
  }
}
