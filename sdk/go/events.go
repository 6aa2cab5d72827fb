package rein

// EventName names an event. docs/events.md has their fields and their order.
type EventName string

// Every stands for all events that a client may see.
const Every EventName = "*"

// The events that any extension may observe.
const (
	SessionStart              EventName = "session_start"
	SessionEnd                EventName = "session_end"
	UserPromptSubmit          EventName = "user_prompt_submit"
	TurnStart                 EventName = "turn_start"
	AssistantMessage          EventName = "assistant_message"
	ToolCall                  EventName = "tool_call"
	TurnEnd                   EventName = "turn_end"
	ToolConfirmationRequested EventName = "tool_confirmation_requested"
	PermissionDecision        EventName = "permission_decision"
	ToolResult                EventName = "tool_result"
	PreCompact                EventName = "pre_compact"
	PostCompact               EventName = "post_compact"
	SubagentStart             EventName = "subagent_start"
	SubagentStop              EventName = "subagent_stop"
)

// The events that need a session, or control.
const (
	PromptTaken     EventName = "prompt_taken"
	PromptWithdrawn EventName = "prompt_withdrawn"
	StateChanged    EventName = "state"
	RequestEnd      EventName = "request_end"
	TextDelta       EventName = "text_delta"
	ReasoningDelta  EventName = "reasoning_delta"
	Usage           EventName = "usage"
	Ask             EventName = "ask"
	AskResolved     EventName = "ask_resolved"
	ToolProgress    EventName = "tool_progress"
	Hook            EventName = "hook"
	Nudge           EventName = "nudge"
	Notice          EventName = "notice"
	NotesCleared    EventName = "notes_cleared"
	PanelChanged    EventName = "panel"
	Typed           EventName = "typed"
	Commands        EventName = "commands"
	Progress        EventName = "progress"
	RunEnd          EventName = "run_end"
)

// BeforeAgentStart can only be intercepted.
const BeforeAgentStart EventName = "before_agent_start"

// Event has the fields of all events. Those that one does not carry are zero.
type Event struct {
	// Raw is the line as rein wrote it, with its line feed. It is nil in a replay.
	Raw []byte `json:"-"`

	Event           EventName `json:"event"`
	SessionID       string    `json:"session_id"`
	Cwd             string    `json:"cwd"`
	Sequence        int       `json:"sequence"`
	SessionSequence int       `json:"session_sequence"`
	AgentID         string    `json:"agent_id"`
	ParentAgentID   string    `json:"parent_agent_id"`
	Truncated       bool      `json:"truncated"`
	Time            int64     `json:"time"`

	// Of many.
	Text   string `json:"text"`
	Name   string `json:"name"`
	Status string `json:"status"`
	Reason string `json:"reason"`
	Error  string `json:"error"`
	Items  []Item `json:"items"`

	// Of prompts, turns and runs.
	State
	Tokens
	Queued       bool      `json:"queued"`
	Steer        bool      `json:"steer"`
	CommandID    string    `json:"command_id"`
	AsTask       bool      `json:"as_task"`
	Undone       TakenBack `json:"undone"`
	ImageCount   int       `json:"image_count"`
	Step         int       `json:"step"`
	FirstTokenMS int       `json:"first_token_ms"`
	Stop         string    `json:"stop"`
	Cause        string    `json:"cause"`
	Request      string    `json:"request"`
	Evidence     Evidence  `json:"evidence"`

	// Of calls and questions.
	Call
	Question
	Recovered   bool   `json:"recovered"`
	ToolPreview string `json:"tool_preview"`
	By          string `json:"by"`
	Decision    string `json:"decision"`
	Source      string `json:"source"`
	Stage       string `json:"stage"`
	Executed    bool   `json:"executed"`
	Result      Result `json:"result"`
	Diff        string `json:"diff"`

	// Of compactions, subagents and hooks.
	CompactionID  string  `json:"compaction_id"`
	MessageCount  int     `json:"message_count"`
	TokenEstimate int     `json:"token_estimate"`
	AgentRunID    string  `json:"agent_run_id"`
	Task          string  `json:"task"`
	Background    bool    `json:"background"`
	HookEvent     string  `json:"hook_event"`
	Action        string  `json:"action"`
	DurationMS    float64 `json:"duration_ms"`

	// Of what is shown to the person.
	Level     Level    `json:"level"`
	Message   string   `json:"message"`
	Extension string   `json:"extension"`
	Success   bool     `json:"success"`
	Startup   bool     `json:"startup"`
	PanelID   string   `json:"panel_id"`
	Open      bool     `json:"open"`
	Title     string   `json:"title"`
	Lines     []string `json:"lines"`
	Footer    string   `json:"footer"`
	Run       bool     `json:"run"`
	Label     string   `json:"label"`
	Done      int64    `json:"done"`
	Total     int64    `json:"total"`
}
