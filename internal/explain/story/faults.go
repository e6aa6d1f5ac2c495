package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

const (
	// maxSiteFaults bounds the faults at sites that are told one by one. A run that is
	// not shrunk may have thousands.
	maxSiteFaults = 8
	// maxTimedFaults does the same for all others.
	maxTimedFaults = 20
)

// AsItHappened tells a fault with the time for which it really lasted, which is less
// than was planned if faults were stopped. End is nil if the run ended first.
func AsItHappened(begin kernel.Record, end *kernel.Record) string {
	f := *begin.Fault
	f.For = 0
	if end != nil {
		f.For = max(end.Time-begin.Time, 1)
	}
	text := world.Story(f)
	if f.IsHold() {
		text = f.HoldAlone(f.For) // Its crash has an event of its own.
	}
	if end == nil && begin.B != 0 {
		text += ", to the end"
	}
	return text
}

// faultLines tells the faults at sites. It returns apart the lines on calls that a disk
// refused. Those name the call and its file, and stand in for the faults behind them.
func (c *Collector) faultLines(r *kernel.Result, decided time.Duration) (faults, errors []Line) {
	refusals := slices.DeleteFunc(slices.Clone(c.refusals), func(e Event) bool { return e.Time > decided })
	for _, s := range last(seriesOf(refusals, func(e Event) string { return e.HostName + e.Text }), maxSiteFaults) {
		fault, call, _ := strings.Cut(s.first.Text, ": ")
		errors = append(errors, lineOf(Fault, fmt.Sprintf("%s on %s: %s%s", fault, s.first.HostName, call, s.often()), s.first))
	}
	type occasion struct {
		fault, host string
		at          time.Duration
	}
	refused := map[occasion]bool{}
	for _, e := range refusals {
		fault, _, _ := strings.Cut(e.Text, ": ")
		refused[occasion{fault, e.HostName, e.Time}] = true
	}
	atSites := slices.DeleteFunc(slices.Clone(r.Faults), func(f kernel.Fault) bool {
		return f.Type == kernel.Timed || f.IsHold() || f.Time > decided && decided < r.Time
	})
	if len(atSites) <= maxSiteFaults {
		atSites = slices.DeleteFunc(atSites, func(f kernel.Fault) bool { return refused[occasion{f.Kind, strings.Join(f.Hosts, ""), f.Time}] })
	}
	return c.siteFaults(atSites), errors
}

// timedFaults prefers events to the result, which has neither the faults that the
// test scripted nor their ends.
func (c *Collector) timedFaults(r *kernel.Result) (lines []Line) {
	if c.seen == 0 {
		for _, f := range r.Faults {
			if f.Type == kernel.Timed || f.IsHold() {
				lines = append(lines, Line{Kind: Fault, Time: f.Time, Text: world.Story(f)})
			}
		}
		return lines
	}
	byID := map[int64]int{}
	for _, e := range c.faults {
		if i, begun := byID[e.A]; begun {
			lines[i].Events = append(lines[i].Events, e)
		} else if e.Kind == kernel.KindFault {
			byID[e.A], lines = len(lines), append(lines, lineOf(Fault, "", e))
		}
	}
	for i, l := range lines {
		var end *kernel.Record
		if last := l.Events[len(l.Events)-1]; last.Kind == kernel.KindFaultEnd {
			end = &last.Record
		}
		lines[i].Text = AsItHappened(l.Events[0].Record, end)
	}
	return lines
}

// foldTimed keeps the last faults before the failure was decided. Served may be nil.
func foldTimed(lines []Line, decided time.Duration, served *servedSpan) []Line {
	lines = served.foldHolds(slices.DeleteFunc(lines, func(l Line) bool { return l.Time > decided }))
	early := len(lines) - maxTimedFaults
	if early < 2 {
		return lines
	}
	text := fmt.Sprintf("(%d earlier faults, up to %s)", early, seconds(lines[early-1].Time))
	return append([]Line{{Kind: Fold, Time: lines[0].Time, Text: text}}, lines[early:]...)
}

// siteFaults folds the commonest kinds into one line, until few faults are left.
func (c *Collector) siteFaults(faults []kernel.Fault) (lines []Line) {
	counts := map[string]int{}
	for _, f := range faults {
		counts[siteName(f)]++
	}
	var folded, tallies []string
	left := len(faults)
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		if left > maxSiteFaults {
			left, folded, tallies = left-counts[name], append(folded, name), append(tallies, fmt.Sprintf("%s ×%d", name, counts[name]))
		}
	}
	unclaimed, hidden := slices.Clone(c.sites), []time.Duration(nil)
	for _, f := range faults {
		if slices.Contains(folded, siteName(f)) {
			hidden = append(hidden, f.Time)
			continue
		}
		line := Line{Kind: Fault, Time: f.Time, Text: world.Story(f)}
		if i := slices.IndexFunc(unclaimed, func(e Event) bool {
			return e.Time == f.Time && (e.Text == f.Kind && slices.Contains(f.Hosts, e.HostName) || f.IsSwitch() && strings.HasPrefix(f.Story, e.Text))
		}); i >= 0 {
			line.Events = []Event{unclaimed[i]}
			unclaimed = slices.Delete(unclaimed, i, i+1)
		}
		lines = append(lines, line)
	}
	if len(hidden) > 0 {
		text := fmt.Sprintf("(%s, up to %s: %s)", eventlog.Counted(len(hidden), "small fault"), seconds(slices.Max(hidden)), eventlog.Abridge(tallies, 4))
		lines = append(lines, Line{Kind: Fold, Time: slices.Min(hidden), Text: text})
	}
	return lines
}

func siteName(f kernel.Fault) string {
	switch {
	case !f.IsSwitch():
		return f.Kind
	case f.For > 0:
		return "a goroutine is held up"
	}
	return "a goroutine is preempted"
}
