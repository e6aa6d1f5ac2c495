package story

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// This file tells how the hosts stood at the end of a run that failed for want of progress.
// The last events of such a run are idle polling, and its cause is what no longer happens.

const (
	// maxWaits bounds the lines on the tasks of one host, and maxStanding the hosts.
	maxWaits, maxStanding = 4, 12
	// habitCount is how often something must have happened for a host to keep doing it.
	habitCount = 4
)

var waitedInVain = regexp.MustCompile(`^(Liveness|Recovery|` + kernel.PropertyTimeLimit + `|` + kernel.PropertyDeadlock + `|` + kernel.PropertyEventLimit +
	`)\n|\nnot within |Condition never satisfied`)

// Stalled reports whether f, which may be nil, is that something did not happen in time.
func Stalled(f *kernel.Failure) bool {
	return f != nil && waitedInVain.MatchString(f.Property+"\n"+f.Message)
}

// Standing returns indented lines about each host, or none unless the run has stalled. The
// story itself tells all of a deadlock on one host.
func (c *Collector) Standing(r *kernel.Result) (lines []string) {
	if !Stalled(r.Failure) || c.seen == 0 || len(r.Hosts) == 0 || len(r.Hosts) == 1 && len(c.taskLines(r.Failure)) > 0 {
		return nil
	}
	exchanges := c.exchanges()
	var troubled, calm [][]string
	for n := range r.Hosts {
		h := c.hostAtEnd(r, kernel.HostID((n+1)%len(r.Hosts)), exchanges) // The test's own host comes last.
		block, errors := []string{h.heading()}, h.errors()
		for _, detail := range slices.Concat(h.waits(), h.unanswered(), h.work(), errors) {
			block = append(block, "  "+detail)
		}
		if len(errors) > 0 || h.life.Kind == kernel.KindDown {
			troubled = append(troubled, block)
		} else {
			calm = append(calm, block)
		}
	}
	blocks := append(troubled, calm...)
	lines = slices.Concat(blocks[:min(len(blocks), maxStanding)]...)
	if more := len(blocks) - maxStanding; more > 0 {
		lines = append(lines, fmt.Sprintf("(and %d more hosts)", more))
	}
	return lines
}

// hostAtEnd is what is known of one host when the run fails.
type hostAtEnd struct {
	*Collector
	result *kernel.Result
	id     kernel.HostID
	// asked are its own requests.
	asked []*exchange
	// told holds the numbers of the deeds that a line has given.
	told map[int]bool
	// life is its latest boot, or the end of that.
	life Event
	// habits are what it was still doing again and again, and unusual is the last of
	// each other thing that it did.
	habits  []*series
	unusual []Event
}

func (c *Collector) hostAtEnd(r *kernel.Result, id kernel.HostID, all []*exchange) *hostAtEnd {
	h := &hostAtEnd{Collector: c, result: r, id: id, told: map[int]bool{}}
	h.asked = slices.DeleteFunc(slices.Clone(all), func(x *exchange) bool { return x.request.Host != id })
	for _, e := range c.lives {
		if e.Host == id {
			h.life = e
		}
	}
	var own []Event
	for _, events := range [][]Event{c.deeds, c.logs} {
		for _, e := range events {
			if e.Host == id && !saysLittle(e) {
				own = append(own, e)
			}
		}
	}
	for _, s := range seriesOf(inOrder(own), func(e Event) string { return fmt.Sprint(e.Kind, e.Peer, shapeOf(e.Text)) }) {
		// A habit goes on if the silence since is not much longer than its usual gap.
		if gap := (s.last.Time - s.first.Time) / time.Duration(s.count); s.count >= habitCount && r.Time-s.last.Time <= 8*gap {
			h.habits = append(h.habits, s)
		} else {
			h.unusual = append(h.unusual, s.last)
		}
	}
	return h
}

// saysLittle is true of arrivals, formalities, and answers that have no name.
func saysLittle(e Event) bool {
	if e.Kind == kernel.KindSend {
		return formality.MatchString(e.Text) || e.Port < e.PeerPort && unnamedLabel.MatchString(e.Text)
	}
	return e.Kind == kernel.KindDeliver
}

func (h *hostAtEnd) heading() string {
	name := h.result.Hosts[h.id]
	switch {
	case h.life.Kind == kernel.KindDown:
		return fmt.Sprintf("%s, down since %s (%s)", name, seconds(h.life.Time), shorten(h.life.Text))
	case h.life.A > 1:
		return fmt.Sprintf("%s, up since %s, in its boot %d", name, seconds(h.life.Time), h.life.A)
	}
	return name
}

// tell gives a deed with its time and, if it is a request, with what came of it.
func (h *hostAtEnd) tell(e Event) string {
	h.told[e.Number] = true
	text := seconds(e.Time) + " " + describe(e)
	if i := slices.IndexFunc(h.asked, func(x *exchange) bool { return x.request.Number == e.Number }); i >= 0 {
		text += " (" + h.asked[i].outcome() + ")"
	}
	return text
}

func (h *hostAtEnd) work() (lines []string) {
	for _, e := range last(h.unusual, 1) {
		if !h.told[e.Number] {
			lines = append(lines, "its last work that was not routine: "+h.tell(e))
		}
	}
	// The habits that began last are likeliest to be a retry that never succeeds.
	slices.SortFunc(h.habits, func(a, b *series) int { return a.first.Number - b.first.Number })
	for _, s := range last(h.habits, 2) {
		lines = append(lines, fmt.Sprintf("its routine, %d times since %s: %s", s.count, seconds(s.first.Time), describe(s.last)))
	}
	return lines
}

func (h *hostAtEnd) unanswered() (lines []string) {
	pending := slices.DeleteFunc(slices.Clone(h.asked), func(x *exchange) bool {
		e := x.request
		return h.told[e.Number] || e.Number < h.life.Number || x.receipt != nil || h.result.Time-e.Time < soon
	})
	for _, x := range last(distinct(pending), 2) {
		lines = append(lines, "no answer reached it for: "+h.tell(x.request))
	}
	return lines
}

// errors leaves out those of earlier boots, if the present one has lasted.
func (h *hostAtEnd) errors() (lines []string) {
	complaints := slices.DeleteFunc(slices.Concat(h.logs, h.refusals), func(e Event) bool {
		return e.Host != h.id || h.life.Kind == kernel.KindBoot && h.result.Time-h.life.Time > aftermath && e.Number < h.life.Number
	})
	all := seriesOf(inOrder(complaints), func(e Event) string { return shapeOf(e.Text) })
	gravity := func(s *series) Level { return min(ParseLog(s.first.Text).gravity(), Error) }
	// What a program warns of at its first start, before it has sent anything, is no news.
	firstSend := slices.IndexFunc(h.deeds, func(e Event) bool { return e.Host == h.id && e.Kind == kernel.KindSend })
	all = slices.DeleteFunc(all, func(s *series) bool {
		return gravity(s) < Warn || firstSend >= 0 && s.first.Number < h.deeds[firstSend].Number && ParseLog(s.first.Text).Level == Warn
	})
	slices.SortStableFunc(all, func(a, b *series) int { return cmp.Compare(gravity(a), gravity(b)) })
	for _, s := range last(all, maxOfAKind) {
		lines = append(lines, fmt.Sprintf("error: %s %s%s", seconds(s.first.Time), describe(s.first), s.often()))
	}
	return lines
}
