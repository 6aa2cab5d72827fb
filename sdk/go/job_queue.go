package rein

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// jobQueue runs jobs one at a time and in order. Adding one never waits, so a job may wait for a reply
// that the reader has not read yet.
type jobQueue struct {
	mutex sync.Mutex
	jobs  []func() // The first is running.
	busy  sync.WaitGroup
}

func (q *jobQueue) add(job func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.jobs = append(q.jobs, job); len(q.jobs) == 1 {
		q.busy.Add(1)
		go q.work(job)
	}
}

func (q *jobQueue) work(job func()) {
	defer q.busy.Done()
	for ; job != nil; job = q.next() {
		_ = caught(func() error { job(); return nil }) // A panic is in the log already.
	}
}

func (q *jobQueue) next() func() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.jobs[0] = nil
	if q.jobs = q.jobs[1:]; len(q.jobs) == 0 {
		return nil
	}
	return q.jobs[0]
}

func (q *jobQueue) drain() { q.busy.Wait() }

// caught turns a panic into an error, so that one handler cannot crash the program.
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
