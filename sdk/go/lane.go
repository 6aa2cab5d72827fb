package rein

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// lane runs jobs one at a time and in order. Adding one never waits, so a job may wait for a reply
// that the reader has yet to come to.
type lane struct {
	mutex sync.Mutex
	jobs  []func() // The first is running.
	busy  sync.WaitGroup
}

func (l *lane) add(job func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.jobs = append(l.jobs, job); len(l.jobs) == 1 {
		l.busy.Add(1)
		go l.work(job)
	}
}

func (l *lane) work(job func()) {
	defer l.busy.Done()
	for ; job != nil; job = l.next() {
		_ = caught(func() error { job(); return nil }) // A panic is in the log already.
	}
}

func (l *lane) next() func() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.jobs[0] = nil
	if l.jobs = l.jobs[1:]; len(l.jobs) == 0 {
		return nil
	}
	return l.jobs[0]
}

func (l *lane) drain() { l.busy.Wait() }

// caught makes an error of a panic, so that one handler cannot take the others with it.
func caught(handler func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%v", value)
			report(fmt.Errorf("panic: %w\n%s", err, debug.Stack()))
		}
	}()
	return handler()
}

func report(err error) { fmt.Fprintln(os.Stderr, err) }
