package rein

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
)

// ErrWithdrawn is returned by [Session.Run] if its prompt is withdrawn before it runs.
var ErrWithdrawn = errors.New("the prompt was withdrawn")

// Session starts `rein rpc`, and drives it. Without a handler for [Ask], every question
// is denied.
type Session struct {
	// Before Start, these may be set as for an [exec.Cmd].
	Binary, Dir string
	Env         []string

	client
	flags []string
	input io.Closer
	done  chan struct{}
	exit  error // Set before done is closed.

	runs map[string]chan Event // By the id of the prompt.
}

// NewSession takes the flags of a run.
func NewSession(flags ...string) *Session {
	return &Session{
		Binary: "rein",
		client: client{conn: newConnection()},
		flags:  flags,
		done:   make(chan struct{}),
		runs:   map[string]chan Event{},
	}
}

// Start starts rein. Handlers that were added before it miss no event.
func (s *Session) Start() error {
	cmd := exec.Command(s.Binary, append([]string{"rpc"}, s.flags...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.Dir, s.Env, os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.input = input
	go func() {
		defer close(s.done)
		err := s.conn.read(output, s.receive)
		output.Close() // After a line that was no frame, this ends rein too.
		s.jobs.drain()
		if s.exit = cmd.Wait(); err != nil {
			s.exit = err
		}
	}()
	return s.conn.open(input, nil)
}

// Run submits a prompt, and returns its [RunEnd] once the handlers have seen it. Calling it from a
// handler would deadlock. If ctx ends, the run is cancelled.
func (s *Session) Run(ctx context.Context, text string) (Event, error) {
	if err := ctx.Err(); err != nil {
		return Event{}, err
	}
	// The id is random, since another client may use the same counter values.
	random := make([]byte, 16)
	if _, err := rand.Read(random); err != nil {
		return Event{}, err
	}
	id, end := hex.EncodeToString(random), make(chan Event, 1)
	s.locked(func() { s.runs[id] = end })
	defer s.locked(func() { delete(s.runs, id) })
	// This ignores ctx, because a prompt that has been sent must be cancelled and awaited.
	if _, err := s.request(context.Background(), header{"prompt", id}, Object{"text": text}); err != nil {
		return Event{}, err
	}
	for interrupt := ctx.Done(); ; {
		select {
		case event := <-end:
			if event.Event == PromptWithdrawn {
				return Event{}, ErrWithdrawn
			}
			return event, nil
		case <-interrupt:
			interrupt = nil
			// This fails only if rein has ended.
			_, _ = s.Request(context.Background(), "cancel", Object{"command_id": id})
		case <-s.done:
			if len(end) == 0 {
				return Event{}, ErrEnded
			}
		}
	}
}

// Close lets rein finish what it was sent. If it exits with other than 0, that is an [exec.ExitError].
func (s *Session) Close() error {
	if s.input == nil {
		return nil
	}
	s.input.Close()
	<-s.done
	return s.exit
}

func (s *Session) receive(head header, line []byte) {
	if head.Type != "event" {
		return
	}
	switch event, named := s.publish(line); {
	case event.Event == RunEnd || event.Event == PromptWithdrawn:
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if end := s.runs[event.CommandID]; end != nil {
			delete(s.runs, event.CommandID)
			s.jobs.add(func() { end <- event })
		}
	case event.Event == Ask && !named && event.From != "rpc":
		// It is refused if another client answered first.
		s.jobs.add(func() { _ = s.Answer(context.Background(), event.AskID, Deny, "") })
	}
}
