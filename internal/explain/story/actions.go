package story

import (
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// An action is a step that a test's own driver has noted, such as a call of a storage engine.

const (
	// maxActions bounds the actions that are told of a run that has nothing else.
	maxActions = 40
	// maxLater bounds the actions that are told for coming after those that a failure names.
	maxLater = 4
)

// allActionLines is for a driver that has no hosts.
func (c *Collector) allActionLines() (lines []Line) {
	for _, e := range c.actions {
		lines = append(lines, lineOf(Action, e.Text, e))
	}
	if len(lines) > maxActions {
		lines[maxActions].Text = "…"
	}
	return lines
}

// actionLines tells the last action before each crash, those on both sides of each disk
// error, the last to name each thing that the failure names, and the rare ones since then.
func (c *Collector) actionLines(r *kernel.Result, crashes []crash, errors []Line, decided time.Duration) (lines []Line) {
	all := slices.DeleteFunc(slices.Clone(c.deeds), func(e Event) bool { return e.Kind != kernel.KindAction || e.Time > decided })
	var chosen []Event
	for _, l := range crashes {
		chosen = append(chosen, last(c.deedsOf(l.down.Host, kernel.KindAction, l.boot, l.down), 1)...)
	}
	for _, l := range last(errors, maxOfAKind) {
		i := countBefore(all, l.Events[0])
		chosen = append(chosen, all[max(i-1, 0):min(i+1, len(all))]...)
	}
	named := lastToName(subjectsOf(r), all)
	if len(named) > 0 {
		rare := slices.DeleteFunc(seriesOf(all, verbOf), func(s *series) bool {
			return s.last.Number <= named[0].Number || s.count > max(len(all)/4, maxOfAKind)
		})
		for _, s := range last(rare, maxLater) {
			chosen = append(chosen, s.last)
		}
	}
	chosen = inOrder(append(chosen, named...))
	for _, e := range slices.CompactFunc(chosen, func(a, b Event) bool { return a.Number == b.Number }) {
		lines = append(lines, lineOf(Deed, e.HostName+" "+describe(e), e))
	}
	return lines
}

// lastToName returns, latest first, the last event to name each subject. It uses up about.
func lastToName(about subjects, events []Event) (found []Event) {
	for _, e := range slices.Backward(events) {
		if len(found) < maxOfAKind && about.namedIn(e.Text) {
			found = append(found, e)
			for _, word := range terms(e.Text) {
				delete(about, word)
			}
		}
	}
	return found
}

// verbOf is the first word of an action or an operation.
func verbOf(e Event) string {
	verb, _, _ := strings.Cut(shapeOf(e.Text), " ")
	return verb
}
