package rein

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
)

// Extension is a program that rein starts, and talks to over its stdin and stdout. Register its
// handlers, then Run it. Each tool call, command, interception and transform gets a goroutine of its
// own, and a panic there counts as the handler's error.
type Extension struct {
	Version string
	Control bool // It may send commands, and observe every event.
	Host    Host // Set before the first handler runs.

	client
	name      string
	tools     map[string]ToolHandler
	commands  map[string]CommandHandler
	judges    map[EventName]Judge
	transform func(ModelRequest) (Rewrite, error)
	models    map[string]ModelHandler
	panels    map[string]*Panel
	calls     map[string]context.CancelFunc
}

// ToolHandler runs a tool. rein has checked args against its schema. ctx ends on a cancel.
type ToolHandler func(ctx context.Context, args json.RawMessage) (Result, error)

// CommandHandler runs a slash command, and gets the rest of its line.
type CommandHandler func(args string) (Action, error)

// ModelHandler writes a model's reply, and may stream pieces of it first. ctx ends on a cancel.
type ModelHandler func(ctx context.Context, request ReplyRequest, stream func(ModelDelta)) (ModelReply, error)

// Judge gives an interceptor's opinion.
type Judge func(Proposal) (Opinion, error)

// NewExtension makes an extension that does nothing yet.
func NewExtension(name string) *Extension {
	return &Extension{
		client:   client{conn: newConnection()},
		name:     name,
		tools:    map[string]ToolHandler{},
		commands: map[string]CommandHandler{},
		judges:   map[EventName]Judge{},
		models:   map[string]ModelHandler{},
		panels:   map[string]*Panel{},
		calls:    map[string]context.CancelFunc{},
	}
}

// On calls handle with each such event. Handlers run one at a time and in order.
// A handler for [Ask] must answer it.
func (e *Extension) On(event EventName, handle func(Event)) {
	e.client.On(event, handle)
	e.conn.tell("subscribe", Object{"events": []EventName{event}})
}

// Tool offers the model a tool.
func (e *Extension) Tool(tool Tool, handle ToolHandler) {
	e.locked(func() { e.tools[tool.Name] = handle })
	e.conn.tell("register_tool", tool)
}

// Command adds /name.
func (e *Extension) Command(name, description string, handle CommandHandler) {
	e.locked(func() { e.commands[name] = handle })
	e.conn.tell("register_command", Object{"name": name, "description": description})
}

// Intercept has rein wait for the judge's opinion on each [ToolCall], [TurnStart],
// [AssistantMessage] or [BeforeAgentStart]. If the judge of a call fails, the call is blocked.
// It panics if the event has a judge already.
func (e *Extension) Intercept(event EventName, judge Judge) {
	e.locked(func() {
		if e.judges[event] != nil {
			panic(event + " has an interceptor already")
		}
		e.judges[event] = judge
	})
	e.conn.tell("subscribe", Object{"intercept": []EventName{event}})
}

// Transform sees each model request before it leaves, and stops it by failing. Only before Run.
func (e *Extension) Transform(handle func(ModelRequest) (Rewrite, error)) {
	e.transform = handle
	e.conn.limit = 128 * mib
}

// Model serves a model for the provider "extension". Only before Run.
func (e *Extension) Model(model Model, handle ModelHandler) {
	e.locked(func() { e.models[model.Name] = handle })
	e.conn.limit = 128 * mib
	e.conn.tell("register_model", model)
}

// Panel makes a panel, which is closed at first.
func (e *Extension) Panel(title, footer string) *Panel {
	panel := &Panel{Title: title, Footer: footer, conn: e.conn}
	e.locked(func() {
		panel.id = strconv.Itoa(len(e.panels) + 1)
		e.panels[panel.id] = panel
	})
	return panel
}

// Notify shows the user a note, until their next prompt.
func (e *Extension) Notify(level Level, message string) {
	e.conn.tell("notify", Object{"level": level, "message": message})
}

// NotifyStartup shows a note that outlasts the next prompt.
func (e *Extension) NotifyStartup(level Level, message string) {
	e.conn.tell("notify", Object{"level": level, "message": message, "startup": true})
}

// ClearNotes removes this extension's notes.
func (e *Extension) ClearNotes() { e.conn.tell("clear_notes", nil) }

// Submit submits a prompt, with no need for Control. Under -p rein ignores it.
func (e *Extension) Submit(text string) { e.conn.tell("submit", Object{"text": text}) }

// SubmitSlash runs a slash command. Under -p rein ignores it.
func (e *Extension) SubmitSlash(text string) { e.conn.tell("submit_slash", Object{"text": text}) }

// CallTool takes a call through rein's gate, and cancels it if ctx ends.
// Within a tool, ctx must come from the one that its handler was given.
func (e *Extension) CallTool(ctx context.Context, name string, args Object) (Result, error) {
	call := Object{"name": name}
	if args != nil {
		call["args"] = args
	}
	if parent := ctx.Value(parentID{}); parent != nil {
		call["parent_id"] = parent
	}
	var result Result
	id, err := e.conn.exchange(ctx, header{Type: "call_tool"}, call, &result)
	if id != "" && ctx.Err() != nil {
		e.conn.tell("call_tool_cancel", Object{"id": id})
	}
	return result, err
}

// Run serves rein until it shuts down and the last event has been handled.
func (e *Extension) Run() error {
	capabilities := []string{"tool_cancel", "call_tool"}
	if e.Control {
		capabilities = append(capabilities, "control")
	}
	if e.transform != nil {
		capabilities = append(capabilities, "request_transform")
	}
	hello, err := e.conn.encode(header{Type: "hello"},
		Object{"name": e.name, "version": e.Version, "capabilities": capabilities})
	if err != nil {
		return err
	}
	// A stray print must go to the log, and not among the frames.
	output := os.Stdout
	os.Stdout = os.Stderr
	e.conn.tell("ready", nil)
	if err := e.conn.open(output, hello); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer e.jobs.drain()
	defer cancel()
	return e.conn.read(os.Stdin, func(head header, line []byte) { e.receive(ctx, head, line) })
}
