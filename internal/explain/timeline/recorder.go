// Package timeline turns the events of one run into a self-contained HTML page.
package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// window is how many of a run's last events a page shows.
	window = 150_000
	// maxText bounds the bytes kept of one event's text.
	maxText = 4096
)

// Recorder keeps the end of a run in bounded memory.
type Recorder struct {
	ring  []kernel.Record
	limit int
	total int
	// inForce holds the events that have left the ring but still describe the
	// world as the ring's oldest event found it.
	inForce map[subject]numbered
}

// subject is what a later event can supersede: a host's life, one of its
// states, or one fault on it.
type subject struct {
	host  kernel.HostID
	kind  kernel.Kind
	state string
	fault int64
}

type numbered struct {
	number int
	record kernel.Record
}

// NewRecorder returns an empty recorder.
func NewRecorder() *Recorder {
	return &Recorder{limit: window, inForce: map[subject]numbered{}}
}

// Record adds an event.
func (r *Recorder) Record(e kernel.Record) {
	if len(e.Text) > maxText {
		e.Text = strings.ToValidUTF8(e.Text[:maxText], "") + "…"
	}
	if len(r.ring) < r.limit {
		r.ring = append(r.ring, e)
	} else {
		oldest := &r.ring[r.total%r.limit]
		r.retire(*oldest)
		*oldest = e
	}
	r.total++
}

func (r *Recorder) retire(e kernel.Record) {
	key := subject{host: e.Host, kind: e.Kind}
	switch e.Kind {
	case kernel.KindBoot, kernel.KindDown:
		key.kind = kernel.KindBoot
	case kernel.KindState:
		key.state, _, _ = strings.Cut(e.Text, "=")
	case kernel.KindFault:
		if e.B == 0 {
			return
		}
		key.fault = e.A
	case kernel.KindFaultEnd:
		delete(r.inForce, subject{host: e.Host, kind: kernel.KindFault, fault: e.A})
		return
	default:
		return
	}
	r.inForce[key] = numbered{r.total, e}
}

// carried returns the earlier events that were in force when the window began.
func (r *Recorder) carried() []kernel.Record {
	byAge := func(a, b numbered) int { return cmp.Compare(a.number, b.number) }
	var records []kernel.Record
	for _, n := range slices.SortedFunc(maps.Values(r.inForce), byAge) {
		records = append(records, n.record)
	}
	return records
}

// kept returns the window, oldest first.
func (r *Recorder) kept() []kernel.Record {
	oldest := r.total % r.limit
	return slices.Concat(r.ring[oldest:], r.ring[:oldest])
}
