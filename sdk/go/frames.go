package rein

import "strings"

// Object is a JSON object: arguments, a schema, or the fields of a command.
type Object = map[string]any

// Verdict is an interceptor's word on a call, or the decision of an answer.
type Verdict string

const (
	Allow    Verdict = "allow"
	Deny     Verdict = "deny"
	AskFirst Verdict = "ask"    // Only from an interceptor.
	Always   Verdict = "always" // Only in an answer.
)

// Level is how a note is shown.
type Level string

const (
	Info    Level = "info"
	Success Level = "success"
	Warn    Level = "warn"
	Error   Level = "error"
)

// Block is a piece of a tool's output: of the type "text", or "image" with Data in base64.
type Block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	MimeType string `json:"mime_type,omitempty"`
	Data     string `json:"data,omitempty"`
}

// Result is a tool's output.
type Result struct {
	Content       []Block  `json:"content"`
	IsError       bool     `json:"is_error,omitempty"`
	ActivateTools []string `json:"activate_tools,omitempty"`
	Truncated     bool     `json:"truncated,omitempty"`
}

// Text makes a result of one text.
func Text(text string) Result { return Result{Content: []Block{{Type: "text", Text: text}}} }

// Text joins the result's texts.
func (r Result) Text() string {
	var texts []string
	for _, block := range r.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Call is a call of a tool. Arguments that are no JSON object come as ToolArgsRaw.
type Call struct {
	ToolID          string `json:"tool_id"`
	ToolName        string `json:"tool_name"`
	ToolArgs        Object `json:"tool_args"`
	ToolArgsRaw     string `json:"tool_args_raw"`
	OriginExtension string `json:"origin_extension"`
}

// Question is open until its first answer. From names the client whose own question it is.
type Question struct {
	AskID    string   `json:"ask_id"`
	Kind     string   `json:"kind"`
	Prompt   string   `json:"prompt"`
	Options  []string `json:"options"`
	Multiple bool     `json:"multiple"`
	Guarded  bool     `json:"guarded"`
	From     string   `json:"from"`
}

// Item is one row of a list.
type Item struct {
	Key     string `json:"key"`
	Label   string `json:"label"`
	Detail  string `json:"detail"`
	Current bool   `json:"current"`
}

// TakenBack is a prompt that was undone.
type TakenBack struct {
	Text   string `json:"text"`
	AsTask bool   `json:"as_task"`
}

// State is what a status line shows.
type State struct {
	Model         string `json:"model"`
	Readiness     string `json:"readiness"`
	ContextWindow int    `json:"context_window"`
	ContextTokens int    `json:"context_tokens"`
	Mode          string `json:"mode"`
	Planning      bool   `json:"planning"`
	Sandbox       string `json:"sandbox"`
	Busy          bool   `json:"busy"`
	Local         bool   `json:"local"`
	Harness       string `json:"harness"`
}

// Tokens is what one request took, or all of them.
type Tokens struct {
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	CachedTokens int      `json:"cached_tokens"`
	Cost         *float64 `json:"cost"`
}

// Evidence is what rein saw of a run, whatever the model says.
type Evidence struct {
	ToolsRun       int      `json:"tools_run"`
	FilesChanged   []string `json:"files_changed"`
	FailedCommands []string `json:"failed_commands"`
	Verified       *bool    `json:"verified"`
}

// Message is one message of the history.
type Message struct {
	Role       string `json:"role"`
	Text       string `json:"text"`
	Origin     string `json:"origin"`
	ImageCount int    `json:"image_count"`
	Calls      []Call `json:"calls"`
	ToolID     string `json:"tool_id"`
	ToolName   string `json:"tool_name"`
	Status     string `json:"status"`
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Schema      Object `json:"schema,omitempty"`
	Deferred    bool   `json:"deferred,omitempty"`    // Not offered until a result activates it.
	Interactive bool   `json:"interactive,omitempty"` // Has no deadline, and fails under -p.
}

// Agent is a subagent.
type Agent struct {
	AgentID string `json:"agent_id"`
	State   string `json:"state"`
	Task    string `json:"task"`
}

// Response has the fields of all responses. docs/rpc.md says which command fills which.
type Response struct {
	State
	Tokens
	Text      string  `json:"text"`
	Items     []Item  `json:"items"`
	Prompt    string  `json:"prompt"`
	By        string  `json:"by"`
	Decision  Verdict `json:"decision"`
	Status    string  `json:"status"`
	Result    Result  `json:"result"`
	SessionID string  `json:"session_id"`
	Cwd       string  `json:"cwd"`
	Sequence  int     `json:"sequence"`
	Asks      []struct {
		Question
		ToolID string `json:"tool_id"`
	} `json:"asks"`
	Messages  []Message `json:"messages"`
	Requests  int       `json:"requests"`
	Tools     []Tool    `json:"tools"`
	Agents    []Agent   `json:"agents"`
	Events    []Event   `json:"events"`
	More      bool      `json:"more"`
	Complete  bool      `json:"complete"`
	Standing  []Event   `json:"standing"`
	Duplicate bool      `json:"duplicate"`
}

// Host is what rein says of itself when an extension starts.
type Host struct {
	ProtocolVersion int      `json:"protocol_version"`
	ReinVersion     string   `json:"rein_version"`
	Provider        string   `json:"provider"`
	Model           string   `json:"model"`
	Cwd             string   `json:"cwd"`
	ExtensionDir    string   `json:"extension_dir"`
	DataDir         string   `json:"data_dir"`
	Capabilities    []string `json:"capabilities"`
}

// Action is what a slash command asks rein to do: "prompt", "tool_prompt", "insert" or "display".
// The zero value is nothing.
type Action struct {
	Action   string `json:"action,omitempty"`
	Prompt   string `json:"prompt,omitempty"`
	ToolName string `json:"tool_name,omitempty"`
	ToolArgs Object `json:"tool_args,omitempty"`
	Insert   string `json:"insert,omitempty"`
	Display  string `json:"display,omitempty"`
}

// Display makes the action that shows a text.
func Display(text string) Action { return Action{Action: "display", Display: text} }

// Key is a key that was pressed in a panel. Text goes with the key "rune".
type Key struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

// Proposal is what an interceptor gets. docs/extensions.md says which event fills which field.
type Proposal struct {
	Call
	Event        EventName `json:"event"`
	SessionID    string    `json:"session_id"`
	AgentID      string    `json:"agent_id"`
	Path         string    `json:"path"`
	Step         int       `json:"step"`
	Text         string    `json:"text"`
	SystemPrompt string    `json:"system_prompt"`
	AgentRunID   string    `json:"agent_run_id"`
	Cwd          string    `json:"cwd"`
	Provider     string    `json:"provider"`
	Model        string    `json:"model"`
}

// Opinion is an interceptor's answer. The zero value changes nothing.
type Opinion struct {
	Block        bool    `json:"block,omitempty"`
	Reason       string  `json:"reason,omitempty"`
	Verdict      Verdict `json:"verdict,omitempty"`
	ModifiedArgs any     `json:"modified_args,omitempty"` // An Object or a struct.
	ReplaceText  string  `json:"replace_text,omitempty"`
	SystemPrompt *string `json:"system_prompt,omitempty"`
}

// Segment is a piece of a model request, of the kind "text", "json" or "opaque".
type Segment struct {
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Text    string `json:"text"`
	Value   any    `json:"value"`
	Skipped bool   `json:"skipped"`
}

// ModelRequest is a request that is about to leave.
type ModelRequest struct {
	SessionID   string    `json:"session_id"`
	Provider    string    `json:"provider"`
	Model       string    `json:"model"`
	Purpose     string    `json:"purpose"`
	DeadlineMS  int64     `json:"deadline_ms"`
	RequestHash string    `json:"request_hash"`
	Segments    []Segment `json:"segments"`
}

// Rewrite changes a model request. Replacements maps the ids of segments to new values.
type Rewrite struct {
	Replacements       Object `json:"replacements,omitempty"`
	PrependUserContext string `json:"prepend_user_context,omitempty"`
}
