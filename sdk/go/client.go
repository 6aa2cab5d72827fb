// Package rein lets a program be an [Extension] of rein, or drive `rein rpc` as a [Session].
package rein

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
)

// client takes events in and sends commands out, for a session and for an extension.
type client struct {
	conn *connection
	jobs jobQueue

	mutex    sync.Mutex // Also guards the maps of the types that embed client.
	handlers []handler
}

type handler struct {
	event  EventName
	handle func(Event)
}

// On calls handle with each such event. Handlers run one at a time and in order.
// A handler for [Ask] must answer it.
func (c *client) On(event EventName, handle func(Event)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.handlers = append(c.handlers, handler{event, handle})
}

// Request sends any command of docs/rpc.md, and waits for its response. A refusal is an error.
func (c *client) Request(ctx context.Context, command string, fields Object) (Response, error) {
	return c.request(ctx, header{Type: command}, fields)
}

func (c *client) request(ctx context.Context, head header, fields Object) (Response, error) {
	var reply struct {
		Response
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}
	_, err := c.conn.exchange(ctx, head, fields, &reply)
	if err == nil && !reply.OK {
		err = errors.New(reply.Error)
	}
	return reply.Response, err
}

// Prompt submits the user's own words, and does not wait for the run.
func (c *client) Prompt(ctx context.Context, text string) error {
	_, err := c.Request(ctx, "prompt", Object{"text": text})
	return err
}

// Answer answers an [Ask], unless it is already answered. With no decision, the text answers a
// question and denies anything else.
func (c *client) Answer(ctx context.Context, askID string, decision Verdict, text string) error {
	fields := Object{"ask_id": askID, "text": text}
	if decision != "" {
		fields["decision"] = decision
	}
	_, err := c.Request(ctx, "answer", fields)
	return err
}

// Ask asks the user a question, and waits for their Text and Decision.
func (c *client) Ask(ctx context.Context, prompt string, options ...string) (Response, error) {
	return c.Request(ctx, "ask", Object{"prompt": prompt, "options": append([]string{}, options...)})
}

// publish queues an event for its handlers, and says whether one of them asked for it by name.
func (c *client) publish(line []byte) (event Event, named bool) {
	// A field whose type a later version changes must not cost the whole event.
	if err := json.Unmarshal(line, &event); err != nil {
		report(err)
	}
	event.Raw = line
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, one := range c.handlers {
		if handle := one.handle; one.event == event.Event || one.event == Every {
			c.jobs.add(func() { handle(event) })
		}
		named = named || one.event == event.Event
	}
	return event, named
}

func (c *client) locked(change func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
}
