package rein

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
)

// Session starts `rein rpc`, and drives it. Unless there is a handler for [Ask], all that rein asks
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

	oneRun sync.Mutex
	runEnd chan Event // For the Run under way.
}

// NewSession takes the flags of a run.
func NewSession(flags ...string) *Session {
	return &Session{Binary: "rein", client: client{link: newLink()}, flags: flags, done: make(chan struct{})}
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
		err := s.link.read(output, s.receive)
		output.Close() // After a line that was no frame, this ends rein too.
		s.lane.drain()
		if s.exit = cmd.Wait(); err != nil {
			s.exit = err
		}
	}()
	return s.link.open(input, nil)
}

// Run submits a prompt, and gives the next [RunEnd] once the handlers have seen it. So it is not for
// a handler, nor for a time when a prompt from elsewhere is open. If ctx ends, the run is cancelled.
func (s *Session) Run(ctx context.Context, text string) (Event, error) {
	s.oneRun.Lock()
	defer s.oneRun.Unlock()
	if err := ctx.Err(); err != nil {
		return Event{}, err
	}
	end := make(chan Event, 1)
	s.mutex.Lock()
	s.runEnd = end
	s.mutex.Unlock()
	// Not ctx: once the prompt is sent, its end must be awaited, or the next Run would get it.
	if err := s.Prompt(context.Background(), text); err != nil {
		return Event{}, err
	}
	for interrupt := ctx.Done(); ; {
		select {
		case event := <-end:
			return event, nil
		case <-interrupt:
			interrupt = nil
			_, _ = s.Request(context.Background(), "cancel", nil) // Fails only if rein has ended.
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
	case event.Event == RunEnd:
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if end := s.runEnd; end != nil {
			s.runEnd = nil
			s.lane.add(func() { end <- event })
		}
	case event.Event == Ask && !named && event.From != "rpc":
		// It is refused if another client was first.
		s.lane.add(func() { _ = s.Answer(context.Background(), event.AskID, Deny, "") })
	}
}
