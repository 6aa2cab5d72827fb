package rein

import (
	"context"
	"encoding/json"
	"errors"
)

// parentID is the key under which a tool's context holds the id of its call.
type parentID struct{}

// incoming has what it takes to find a frame's handler.
type incoming struct {
	Key
	Name    string          `json:"name"`
	Model   string          `json:"model"`
	Event   EventName       `json:"event"`
	Args    json.RawMessage `json:"args"`
	PanelID string          `json:"panel_id"`
}

// receive hands one of rein's frames to its handler, and does not wait for that.
func (e *Extension) receive(ctx context.Context, head header, line []byte) {
	if head.Type == "event" {
		e.publish(line)
		return
	}
	var frame incoming
	if err := json.Unmarshal(line, &frame); err != nil {
		report(err)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch panel := e.panels[frame.PanelID]; head.Type {
	case "hello_ack":
		if err := json.Unmarshal(line, &e.Host); err != nil {
			report(err)
		}
	case "tool_call":
		ctx, e.calls[head.ID] = context.WithCancel(context.WithValue(ctx, parentID{}, head.ID))
		go e.runTool(ctx, head.ID, e.tools[frame.Name], frame.Args)
	case "model_request":
		ctx, e.calls[head.ID] = context.WithCancel(ctx)
		go e.runModel(ctx, head.ID, e.models[frame.Model], line)
	case "tool_cancel", "model_cancel":
		e.endCall(head.ID)
	case "command_invoked":
		go serve(e.conn, header{"command_response", head.ID}, frame.Args, e.commands[frame.Name], failed)
	case "event_intercept":
		fallback := unchanged
		if frame.Event == ToolCall {
			fallback = blocked
		}
		go serve(e.conn, header{"event_intercept_response", head.ID}, line, e.judges[frame.Event], fallback)
	case "request_transform":
		go serve(e.conn, header{"request_transform_response", head.ID}, line, e.transform, failed)
	case "panel_key":
		if panel != nil && panel.OnKey != nil {
			e.jobs.add(func() { panel.OnKey(frame.Key) })
		}
	case "panel_close":
		if panel != nil && panel.OnClose != nil {
			e.jobs.add(panel.OnClose)
		}
	}
}

func (e *Extension) runTool(ctx context.Context, id string, handle ToolHandler, args []byte) {
	defer e.locked(func() { e.endCall(id) })
	serve(e.conn, header{"tool_result", id}, args, func(args json.RawMessage) (Result, error) {
		result, err := handle(ctx, args)
		result.Content = append([]Block{}, result.Content...) // Never null.
		return result, err
	}, failedTool)
}

func (e *Extension) runModel(ctx context.Context, id string, handle ModelHandler, line []byte) {
	defer e.locked(func() { e.endCall(id) })
	stream := func(delta ModelDelta) {
		if err := e.conn.send(header{"model_delta", id}, delta); err != nil {
			report(err)
		}
	}
	serve(e.conn, header{"model_response", id}, line, func(request ReplyRequest) (ModelReply, error) {
		return handle(ctx, request, stream)
	}, failed)
}

// endCall needs the mutex.
func (e *Extension) endCall(id string) {
	if cancel := e.calls[id]; cancel != nil {
		cancel()
		delete(e.calls, id)
	}
}

// serve replies exactly once, whatever the handler does.
func serve[In, Out any](c *connection, to header, input []byte, handle func(In) (Out, error), fallback func(why string) any) {
	err := caught(func() error {
		var given In
		if input != nil {
			if err := json.Unmarshal(input, &given); err != nil {
				return err
			}
		}
		reply, err := handle(given)
		if err != nil {
			return err
		}
		return c.send(to, reply)
	})
	if err == nil {
		return
	}
	if err.Error() == "" { // rein would take that for no error.
		err = errors.New("it failed")
	}
	report(err)
	_ = c.send(to, fallback(err.Error())) // Failing that, rein's deadline ends the wait.
}

func failed(why string) any { return Object{"error": why} }

func failedTool(why string) any { return Result{Content: Text(why).Content, IsError: true} }

func blocked(why string) any { return Opinion{Block: true, Reason: "the guard failed: " + why} }

func unchanged(string) any { return Opinion{} }
