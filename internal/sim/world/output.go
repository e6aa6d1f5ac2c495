package world

import (
	"bytes"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// keptOutput is the least number of bytes of its latest output that a host keeps.
	keptOutput = 1 << 20
	// maxLine is the length at which a line that has not ended is cut.
	maxLine = 64 << 10
)

// Output is the latest lines that a host has written, over all its boots.
type Output struct {
	// newer fills up and takes the place of older, so nothing is ever moved.
	older, newer []byte
	written      int // bytes in all, kept or not
}

// Add appends lines, which must be whole.
func (o *Output) Add(lines []byte) {
	if len(o.newer) >= keptOutput {
		o.older, o.newer = o.newer, o.older[:0]
	}
	o.newer = append(o.newer, lines...)
	o.written += len(lines)
}

// Lines returns the kept lines, oldest first, without their newlines.
func (o *Output) Lines() []string { return splitLines(o.text()) }

func (o *Output) text() string { return string(o.older) + string(o.newer) }

// LastOutput ends a message about a host with the last of its lines, if it has any.
func LastOutput(lines []string) string {
	const shown = 10
	if len(lines) == 0 {
		return ""
	}
	return "\nIts last output:\n\t" + strings.Join(lines[max(0, len(lines)-shown):], "\n\t")
}

func splitLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Stream is a boot's standard output or standard error.
type Stream struct {
	boot    *Boot
	partial []byte // a line that has yet to end
}

func (s *Stream) Write(b []byte) (int, error) {
	end := bytes.LastIndexByte(b, '\n') + 1
	switch {
	case end == 0:
	case len(s.partial) == 0:
		s.log(b[:end])
	default:
		s.partial = append(s.partial, b[:end]...)
		s.log(s.partial)
		s.partial = s.partial[:0]
	}
	s.partial = append(s.partial, b[end:]...)
	if len(s.partial) >= maxLine {
		s.flush()
	}
	return len(b), nil
}

func (s *Stream) flush() {
	if len(s.partial) > 0 {
		s.log(append(s.partial, '\n'))
		s.partial = s.partial[:0]
	}
}

func (s *Stream) log(lines []byte) {
	h, k := s.boot.Host, s.boot.Proc.Kernel
	h.Output.Add(lines)
	if k.RecordingLandmarks() {
		for _, line := range splitLines(string(lines)) {
			k.NoteLandmark(kernel.Event{Kind: kernel.KindLog, Host: h.ID, Peer: kernel.NoHost}, line)
		}
	}
}
