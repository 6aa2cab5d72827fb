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

// ErrEnded is returned by any call that needs rein after it has exited.
var ErrEnded = errors.New("rein has ended")

// header says what a frame is, and what it answers.
type header struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`
}

// connection carries JSON lines over a pair of pipes, and matches each reply to its request.
// Any goroutine may send. One reads, and never waits for a sender.
type connection struct {
	limit int
	ended chan struct{}

	writing sync.Mutex
	output  io.Writer
	held    []byte

	matching sync.Mutex
	lastID   int
	waiting  map[string]chan []byte
}

func newConnection() *connection {
	return &connection{limit: 4 * mib, ended: make(chan struct{}), waiting: map[string]chan []byte{}}
}

// open writes first, and then the frames that were sent before opening.
func (c *connection) open(output io.Writer, first []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.output = output
	if lines := append(first, c.held...); len(lines) > 0 {
		_, err := output.Write(lines)
		return err
	}
	return nil
}

// encode makes one line of a header and the fields of a struct or a map.
func (c *connection) encode(head header, fields any) ([]byte, error) {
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
	if len(line) >= c.limit {
		return nil, fmt.Errorf("a frame must be smaller than %d MiB", c.limit/mib)
	}
	return line, nil
}

func (c *connection) send(head header, fields any) error {
	line, err := c.encode(head, fields)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.output == nil {
		c.held = append(c.held, line...)
	} else if _, err := c.output.Write(line); err != nil {
		return ErrEnded
	}
	return nil
}

// tell sends a frame that has no reply, and logs any failure.
func (c *connection) tell(kind string, fields any) {
	if err := c.send(header{Type: kind}, fields); err != nil && err != ErrEnded {
		report(fmt.Errorf("%s: %w", kind, err))
	}
}

// exchange sends a frame, under a new id if head has none, and decodes the answer into reply.
func (c *connection) exchange(ctx context.Context, head header, fields, reply any) (id string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	answer := make(chan []byte, 1)
	c.matching.Lock()
	if id = head.ID; id == "" {
		c.lastID++
		id = strconv.Itoa(c.lastID)
	}
	c.waiting[id] = answer
	c.matching.Unlock()
	defer c.take(id)

	if err := c.send(header{head.Type, id}, fields); err != nil {
		return "", err
	}
	select {
	case line := <-answer:
		return id, json.Unmarshal(line, reply)
	case <-ctx.Done():
		return id, ctx.Err()
	case <-c.ended:
		if len(answer) > 0 { // It came just before the end.
			return id, json.Unmarshal(<-answer, reply)
		}
		return id, ErrEnded
	}
}

func (c *connection) take(id string) chan []byte {
	c.matching.Lock()
	defer c.matching.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

// read passes on the frames that are not replies. When the input ends, pending requests fail.
func (c *connection) read(input io.Reader, receive func(head header, line []byte)) error {
	defer close(c.ended)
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
			if answer := c.take(head.ID); answer != nil {
				answer <- line
			}
		default:
			receive(head, line)
		}
	}
}
