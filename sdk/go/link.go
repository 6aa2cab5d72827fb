package rein

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

const mib = 1 << 20

// ErrEnded is the error of whatever needs rein after it has gone.
var ErrEnded = errors.New("rein has ended")

// header says what a frame is, and what it answers.
type header struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`
}

// link carries JSON lines over a pair of pipes, and matches each reply to its request.
// Any goroutine may send. One reads, and never waits for a sender.
type link struct {
	limit int
	ended chan struct{}

	writing sync.Mutex
	output  io.Writer
	held    []byte

	matching sync.Mutex
	lastID   int
	waiting  map[string]chan []byte
}

func newLink() *link {
	return &link{limit: 4 * mib, ended: make(chan struct{}), waiting: map[string]chan []byte{}}
}

// open writes first, and then what has been sent so far.
func (l *link) open(output io.Writer, first []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.output = output
	if lines := append(first, l.held...); len(lines) > 0 {
		_, err := output.Write(lines)
		return err
	}
	return nil
}

// encode makes one line of a header and the fields of a struct or a map.
func (l *link) encode(head header, fields any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return nil, err
	}
	line, _ := json.Marshal(head) // Two strings cannot fail.
	if bytes.HasPrefix(body.Bytes(), []byte(`{"`)) {
		line[len(line)-1] = ','
		line = append(line, body.Bytes()[1:]...)
	} else {
		line = append(line, '\n')
	}
	if len(line) >= l.limit {
		return nil, fmt.Errorf("a frame must be smaller than %d MiB", l.limit/mib)
	}
	return line, nil
}

func (l *link) send(head header, fields any) error {
	line, err := l.encode(head, fields)
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.output == nil {
		l.held = append(l.held, line...)
	} else if _, err := l.output.Write(line); err != nil {
		return ErrEnded
	}
	return nil
}

// tell sends a frame that has no reply, and so nobody to report a failure to.
func (l *link) tell(kind string, fields any) {
	if err := l.send(header{Type: kind}, fields); err != nil && err != ErrEnded {
		report(fmt.Errorf("%s: %w", kind, err))
	}
}

// exchange sends a frame under a new id, and decodes the answer into reply.
func (l *link) exchange(ctx context.Context, kind string, fields, reply any) (id string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	answer := make(chan []byte, 1)
	l.matching.Lock()
	l.lastID++
	id = strconv.Itoa(l.lastID)
	l.waiting[id] = answer
	l.matching.Unlock()
	defer l.take(id)

	if err := l.send(header{kind, id}, fields); err != nil {
		return "", err
	}
	select {
	case line := <-answer:
		return id, json.Unmarshal(line, reply)
	case <-ctx.Done():
		return id, ctx.Err()
	case <-l.ended:
		if len(answer) > 0 { // It came just before the end.
			return id, json.Unmarshal(<-answer, reply)
		}
		return id, ErrEnded
	}
}

func (l *link) take(id string) chan []byte {
	l.matching.Lock()
	defer l.matching.Unlock()
	answer := l.waiting[id]
	delete(l.waiting, id)
	return answer
}

// read hands on the frames that are not replies. At their end, all that still wait fail.
func (l *link) read(input io.Reader, receive func(head header, line []byte)) error {
	defer close(l.ended)
	// Not a Scanner, which has a limit of its own on a line.
	for lines := bufio.NewReader(input); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		var head header
		if err := json.Unmarshal(line, &head); err != nil {
			return err
		}
		switch head.Type {
		case "shutdown":
			return nil
		case "response", "tool_result":
			if answer := l.take(head.ID); answer != nil {
				answer <- line
			}
		default:
			receive(head, line)
		}
	}
}
