// What a room's owner tells a member. docs/room-protocol.md has their meaning.

import type { Ask, Event } from "./frames";

export interface Roster {
  type: "roster";
  members: { name: string; rights: string[]; present: boolean; fingerprint?: string }[];
  agent: { name: string; on: boolean; busy: boolean };
  asks: (Ask & { for_owner: boolean; task_of?: string })[];
  panics: number;
}

export interface Screen {
  type: "screen";
  columns: number;
  rows: (string | null)[];
  scrolled?: string[];
  cursor?: [number, number];
}

export type Message = { number?: number } & (
  | Roster
  | Screen
  | { type: "welcome"; name: string; complete: boolean }
  | { type: "chat"; from: string; text: string }
  | { type: "note"; text: string }
  | { type: "event"; from: string; event: Event }
  | { type: "done"; id: string; text?: string; error?: string }
  | { type: "end"; text?: string; error?: string }
  | { type: "lost"; error: string }
  | { type: "ping" | "pong" | "tampered" }
);

/** What the page uses of xterm.js. */
export interface Xterm {
  cols: number;
  rows: number;
  options: { disableStdin: boolean; fontSize: number };
  textarea: HTMLTextAreaElement;
  open(parent: HTMLElement): void;
  resize(columns: number, rows: number): void;
  write(text: string, written?: () => void): void;
  focus(): void;
  onData(take: (keys: string) => void): void;
  attachCustomKeyEventHandler(handles: (key: KeyboardEvent) => boolean): void;
}
