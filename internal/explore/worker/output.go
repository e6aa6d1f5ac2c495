package worker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	maxLineLength = 2000
	// linesBefore and linesAfter are kept around the start of a crash.
	linesBefore, linesAfter = 40, 300
)

// lines is a writer that hands on what it is given line by line. It cuts long lines, unless they are messages.
type lines struct {
	each    func(line []byte)
	pending []byte
	marked  bool
}

func (l *lines) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		l.pending = append(l.pending, line...)
		if line[len(line)-1] == '\n' {
			l.flush()
			continue
		}
		l.marked = l.marked || bytes.Contains(l.pending, []byte(mark))
		if !l.marked && len(l.pending) > 2*maxLineLength {
			// The end may be the start of a mark.
			l.pending = append(l.pending[:maxLineLength], l.pending[len(l.pending)-len(mark):]...)
		}
	}
	return len(p), nil
}

func (l *lines) flush() {
	if len(l.pending) > 0 {
		l.each(bytes.TrimRight(l.pending, "\r\n"))
	}
	l.pending, l.marked = l.pending[:0], false
}

// readLine finds a message even after a line that the test left unfinished.
func (w *Worker) readLine(line []byte) {
	var m Message
	if _, data, ok := bytes.Cut(line, []byte(mark)); ok && json.Unmarshal(data, &m) == nil {
		w.messages <- m
	} else {
		w.output.add(line)
	}
}

var usageLine = regexp.MustCompile(`^Usage of .*:$`)

var failLine = regexp.MustCompile(`^ *--- FAIL: (\S+)`)

var crashLine = regexp.MustCompile(`^(panic: |fatal error: |runtime: goroutine stack exceeds|SIG[A-Z]+: |WARNING: DATA RACE)`)

// transcript keeps the end of a worker's output or, once the worker starts to
// crash, the start of that: the goroutine to blame is printed first.
type transcript struct {
	mu      sync.Mutex
	lines   []string
	reason  string
	inUsage bool
	failed  []string // tests, as the testing package names them
}

func (t *transcript) add(line []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if match := failLine.FindSubmatch(line); match != nil {
		t.failed = append(t.failed, string(match[1]))
	}
	// The list of all flags would push out the line that names the bad one.
	t.inUsage = t.inUsage || len(t.lines) > 0 && usageLine.Match(line)
	if t.inUsage {
		return
	}
	if t.reason == "" && len(t.lines) == linesBefore {
		t.lines = t.lines[1:]
	}
	if len(t.lines) == linesBefore+linesAfter {
		return
	}
	text := string(line[:min(len(line), maxLineLength)])
	t.lines = append(t.lines, text)
	if t.reason == "" && crashLine.MatchString(text) {
		t.reason = text
	}
}

func (t *transcript) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines, t.reason, t.failed, t.inUsage = nil, "", nil, false
}

func (t *transcript) text() (reason, output string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reason, strings.Join(t.lines, "\n")
}

var numbers = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)

// Failure describes a death as a failed run. Its Place has no numbers, so that deaths with one cause
// are grouped together.
func (d *Death) Failure() *kernel.Failure {
	if d.Hung {
		return &kernel.Failure{
			Property: kernel.PropertyHang,
			Message:  strings.TrimSpace("the process made " + d.Status + " of real time; see -seed-timeout\n" + d.Output),
		}
	}
	place := cmp.Or(numbers.ReplaceAllString(d.Reason, "N"), d.Status)
	return &kernel.Failure{
		Property: kernel.PropertyCrash, Place: place[:min(len(place), 100)],
		Message: strings.TrimSpace("the process ended with " + d.Status + "\n" + d.Output),
	}
}
