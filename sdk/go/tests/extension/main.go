// Uses all of Extension, as the probes of the other SDKs do, for tests/e2e/test_sdks.py.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"rein"
)

var (
	probe = rein.NewExtension("probe")
	panel = probe.Panel("Keys", "esc closes")
)

func act(ctx context.Context, raw json.RawMessage) (rein.Result, error) {
	var args struct{ How, Text string }
	if err := json.Unmarshal(raw, &args); err != nil {
		return rein.Result{}, err
	}
	switch args.How {
	case "fail":
		return rein.Result{}, errors.New(args.Text)
	case "huge":
		return rein.Text(strings.Repeat("x", 128<<20)), nil
	case "broken":
		return rein.Text("half \xf0"), nil
	case "read":
		return probe.CallTool(ctx, "read", rein.Object{"path": args.Text})
	case "activate":
		return rein.Result{Content: rein.Text("on").Content, ActivateTools: []string{"later"}}, nil
	case "hang":
		probe.Notify(rein.Info, "hanging")
		<-ctx.Done()
		probe.Notify(rein.Info, "released")
	}
	fmt.Println("a stray line")
	return rein.Text(args.Text), nil
}

func command(line string) (rein.Action, error) {
	ctx := context.Background()
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "fail":
		return rein.Action{}, errors.New(rest)
	case "prompt":
		return rein.Action{Action: "prompt", Prompt: rest}, nil
	case "read":
		result, err := probe.CallTool(ctx, "read", rein.Object{"path": rest})
		return rein.Display(result.Text()), err
	case "impatient":
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		if _, err := probe.CallTool(ctx, "bash", rein.Object{"command": rest}); err != nil {
			return rein.Display("gave up"), nil
		}
	case "ask":
		answer, err := probe.Ask(ctx, rest, "red", "green")
		return rein.Display(answer.Text), err
	case "refused":
		return rein.Display(probe.Answer(ctx, "none", rein.Allow, "").Error()), nil
	case "host":
		return rein.Display(probe.Host.Cwd), nil
	case "panel":
		panel.Open(rest)
	case "type":
		probe.ClearNotes()
		probe.SubmitSlash("/help")
		probe.Submit(rest)
	}
	return rein.Action{}, nil
}

func judge(it rein.Proposal) (opinion rein.Opinion, err error) {
	switch text := it.ToolArgs["text"]; {
	case it.Event == rein.TurnStart:
		err = errors.New("this must cost nothing")
	case it.Event == rein.AssistantMessage:
		opinion.ReplaceText = strings.ToUpper(it.Text)
	case it.Event == rein.BeforeAgentStart:
		system := "You are " + it.Model + "."
		opinion.SystemPrompt = &system
	case text == "block":
		opinion = rein.Opinion{Block: true, Reason: "not that"}
	case text == "answer":
		result := rein.Text("answered")
		opinion.Result = &result
	case text == "crash":
		panic("crashed")
	case text == "rewrite":
		opinion.ModifiedArgs = rein.Object{"how": "echo", "text": "rewritten"}
	}
	return opinion, err
}

func transform(request rein.ModelRequest) (rein.Rewrite, error) {
	replacements := rein.Object{}
	for _, segment := range request.Segments {
		switch segment.Text {
		case "unsendable":
			return rein.Rewrite{}, errors.New("not sent")
		case "secret":
			replacements[segment.ID] = "masked"
		}
	}
	return rein.Rewrite{Replacements: replacements}, nil
}

func parrot(ctx context.Context, request rein.ReplyRequest, stream func(rein.ModelDelta)) (rein.ModelReply, error) {
	last := request.Messages[len(request.Messages)-1]
	text := rein.Result{Content: last.Content}.Text()
	if last.Role == "tool" {
		return rein.ModelReply{Text: "got " + text}, nil
	}
	if text == "fail" {
		return rein.ModelReply{}, errors.New("no luck")
	}
	stream(rein.ModelDelta{Text: "calling", Reasoning: "hmm"})
	if text == "hang" {
		<-ctx.Done()
		probe.Notify(rein.Info, "released")
	}
	arguments, err := json.Marshal(rein.Object{"how": "echo", "text": text})
	return rein.ModelReply{Calls: []rein.ModelToolCall{{Name: "act", Arguments: string(arguments)}}, InputTokens: 7}, err
}

func main() {
	probe.Version, probe.Control = "1", true
	text := rein.Object{"type": "string"}
	schema := rein.Object{"type": "object", "properties": rein.Object{"how": text, "text": text}}
	probe.Tool(rein.Tool{Name: "act", Description: "Acts.", Schema: schema}, act)
	probe.Tool(rein.Tool{Name: "later", Description: "Comes later.", Deferred: true},
		func(context.Context, json.RawMessage) (rein.Result, error) { return rein.Text("here"), nil })
	probe.Command("probe", "Probes.", command)
	probe.Intercept(rein.ToolCall, judge)
	probe.Intercept(rein.TurnStart, judge)
	probe.Intercept(rein.AssistantMessage, judge)
	probe.Intercept(rein.BeforeAgentStart, judge)
	probe.Transform(transform)
	probe.Model(rein.Model{Name: "parrot", ContextWindow: 50000}, parrot)
	probe.On(rein.TurnStart, func(rein.Event) { panic("this must cost nothing") })
	probe.On(rein.RunEnd, func(end rein.Event) {
		if usage, err := probe.Request(context.Background(), "usage", nil); err == nil {
			probe.Notify(rein.Success, fmt.Sprint(end.Status, " after ", usage.Requests))
		}
	})
	probe.On(rein.SessionEnd, func(end rein.Event) { _ = os.WriteFile("ended", []byte(end.Reason), 0o600) })
	panel.OnKey = func(key rein.Key) {
		if key.Key == "end" {
			panel.Close()
		} else {
			panel.Render(key.Key, key.Text)
		}
	}
	panel.OnClose = func() { probe.Notify(rein.Info, "closed") }
	probe.NotifyStartup(rein.Info, "here")
	if err := probe.Run(); err != nil {
		log.Fatal(err)
	}
}
