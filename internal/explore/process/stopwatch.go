package process

import (
	"fmt"
	"slices"
	"time"
)

// Stopwatch measures the time that a process and its descendants have had to make
// progress in. That is processor time while any of them wants a processor, real time
// while they all sleep, and nothing while the process is stopped.
type Stopwatch struct {
	id  int
	cpu time.Duration // at the last lap
}

// NewStopwatch is for the process with this id.
func NewStopwatch(id int) *Stopwatch { return &Stopwatch{id: id} }

// Lap returns how much of the real time since the last call counts. The first
// may count in full.
func (s *Stopwatch) Lap(passed time.Duration) time.Duration {
	family, before := tree(table(), s.id), s.cpu
	s.cpu = 0
	for _, e := range family {
		s.cpu += e.cpu
	}
	switch {
	case len(family) > 0 && (family[0].state == 'T' || family[0].state == 't'):
		return 0
	case slices.ContainsFunc(family, hasRunnableThread):
		return min(max(s.cpu-before, 0), passed)
	}
	return passed
}

// hasRunnableThread looks at every thread, since Linux shows only the state of the first.
func hasRunnableThread(e entry) bool {
	threads := append(readStats(fmt.Sprintf("/proc/%d/task", e.id)), e)
	return slices.ContainsFunc(threads, func(thread entry) bool { return thread.state == 'R' })
}
