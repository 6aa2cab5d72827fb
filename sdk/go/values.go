package rein

import "strings"

// Object is a JSON object: arguments, a schema, or the fields of a command.
type Object = map[string]any

// EventName names an event. docs/events.md has their fields and their order. An extension needs
// Control for those that docs/extensions.md does not list.
type EventName string

// Every stands for all events that a client may see.
const Every EventName = "*"

// Verdict is an interceptor's decision on a call, or the decision of an answer.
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

// Display makes the action that shows a text.
func Display(text string) Action { return Action{Action: "display", Display: text} }
