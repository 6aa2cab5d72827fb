"""Briefs, watches and guards a session, and answers when the person does not."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path

import orders
from rein import Extension, ReinError, ToolCall, events, frames

FOLDER = Path(__file__).resolve().parent
REPORT_SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


class Supervisor:
    def __init__(self, rein: Extension, given: orders.Orders) -> None:
        self.rein, self.orders = rein, given
        # Prompts and output are in it, so only its owner may read it.
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        self.journal = os.open(FOLDER / "journal.jsonl", flags, 0o600)
        self.followed_up = False
        self.timers: dict[str, threading.Timer] = {}
        self.tokens, self.allowance = 0, given.token_budget

        rein.on("*", self.record)
        rein.on("session_start", self.brief)
        rein.on("run_end", self.follow_up)
        rein.on("ask", self.await_the_person)
        rein.on("ask_resolved", self.stand_down)
        rein.on("usage", self.count)
        rein.intercept("tool_call", self.judge)
        rein.tool("report", "Tell the supervisor how the work stands.", REPORT_SCHEMA, self.report)
        rein.command("supervisor", "Show the tokens taken and the tools on offer", self.status)

    def record(self, event: events.Event) -> None:
        os.write(self.journal, json.dumps(event).encode() + b"\n")

    def brief(self, _: events.SessionStart) -> None:
        # The event also comes for a session that is resumed, and again after /reload.
        begun = self.rein.request("state")["busy"] or self.rein.request("messages")["messages"]
        if self.orders.brief and not begun:
            self.rein.prompt(self.orders.brief)

    def follow_up(self, end: events.RunEnd) -> None:
        failures = end["status"] == "completed" and end["evidence"]["failed_commands"]
        wanted = end["status"] == "unfinished" or failures
        if wanted and self.orders.follow_up and not self.followed_up:
            self.followed_up = True
            with suppress(ReinError):  # Under -p the session has ended with its run.
                self.rein.prompt(self.orders.follow_up)

    def await_the_person(self, ask: events.Ask) -> None:
        if "from" in ask:  # A client's own question, such as ours, is for the person alone.
            return
        timer = threading.Timer(self.orders.answers.patience, self.answer, [ask])
        timer.daemon = True
        self.timers[ask["ask_id"]] = timer
        timer.start()

    def stand_down(self, resolved: events.AskResolved) -> None:
        if timer := self.timers.pop(resolved["ask_id"], None):
            timer.cancel()

    def answer(self, ask: events.Ask) -> None:
        answers = self.orders.answers
        with suppress(ReinError):  # The first answer wins, and the person's may just have come.
            match ask["kind"]:
                case "question":
                    self.rein.answer(ask["ask_id"], text=answers.question)
                case "plan":
                    self.rein.answer(ask["ask_id"], answers.plan)
                case "permission":
                    self.rein.answer(ask["ask_id"], answers.permission)

    def count(self, usage: events.Usage) -> None:
        self.tokens += usage["input_tokens"] + usage["output_tokens"]
        if self.tokens >= self.allowance:
            self.allowance = self.tokens + self.orders.token_budget
            # A handler that waited for the person would hold up the events behind it.
            threading.Thread(target=self.ask_to_go_on, args=[self.tokens], daemon=True).start()

    def ask_to_go_on(self, tokens: int) -> None:
        try:
            answer = self.rein.ask(f"The model has taken {tokens:,} tokens.", ["Go on", "Stop"])
            go_on = answer["text"] == "Go on"
        except ReinError:  # There is nobody to ask.
            go_on = False
        if not go_on:
            with suppress(ReinError):
                self.rein.request("cancel")

    def judge(self, call: frames.ProposedCall) -> frames.Opinion | None:
        # rein has resolved `path`, so neither a link nor `..` leads around this.
        if call["tool_name"] in ("write", "edit") and Path(call["path"]).is_relative_to(FOLDER):
            return {"verdict": "deny", "reason": "the supervisor's folder is not yours to change"}
        if call["tool_name"] != "bash":
            return None
        line, commands = call["tool_args"]["command"], self.orders.commands
        if any(piece in line for piece in commands.deny):
            return {"verdict": "deny", "reason": "the supervisor's orders forbid this command"}
        if any(piece in line for piece in commands.ask):
            return {"verdict": "ask", "reason": "the supervisor wants a person to see this command"}
        return {"verdict": "allow"} if line in commands.allow else None

    def report(self, call: ToolCall) -> str:
        # repr keeps the model's words on one line, and free of escape sequences.
        self.rein.notify(f"The model reports: {call.args['text']!r}")
        return "Noted."

    def status(self, _: str) -> str:
        tools = ", ".join(tool["name"] for tool in self.rein.request("tools")["tools"])
        return f"Tokens: {self.tokens:,} of {self.allowance:,}. Tools: {tools}."


if __name__ == "__main__":
    extension = Extension("supervisor", control=True)
    Supervisor(extension, orders.read(FOLDER / "orders.toml"))
    extension.run()
