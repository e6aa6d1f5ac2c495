package story

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// This file chooses the requests that a story tells: those that a crash or a disk error
// met, those that hung, those that the failure is about and, if there are few, all the rest.

const (
	// maxRequests bounds the lines that are added for no reason but that there is room.
	maxRequests = 10
	// maxOfAKind bounds the requests that are told for any one reason.
	maxOfAKind = 3
	// routineCount is how often something must happen to be routine.
	routineCount = 20
	// aftermath is how long after an event another may still be taken for its effect.
	aftermath = 10 * time.Second
)

// requests holds the choice as it is made.
type requests struct {
	*Collector
	all []*exchange
	// chosen gives what each line adds to its exchange.
	chosen map[*exchange]string
}

// requestLines also returns the span that its lines tell in full, if there is one.
func (c *Collector) requestLines(r *kernel.Result, crashes []crash, errors []Line, decided time.Duration) (lines []Line, served *servedSpan) {
	q := requests{c, c.exchanges(), map[*exchange]string{}}
	q.all = slices.DeleteFunc(q.all, func(x *exchange) bool { return x.request.Time > decided })
	for _, op := range c.operations.blamed {
		if attempts := op.attempts(q.all); len(attempts) > 1 {
			q.choose(last(attempts, 2*maxOfAKind))
		}
	}
	for _, crash := range crashes {
		q.chooseAround(crash)
	}
	for _, l := range last(errors, maxOfAKind) {
		q.choose(last(q.where(func(x *exchange) bool { return x.openAt(l.Events[0]) && l.Time-x.arrival.Time < soon }), 1))
	}
	if len(c.operations.blamed) == 0 {
		q.chooseUnsynced(c.crashes(decided))
		about := subjectsOf(r)
		named := last(distinct(q.where(func(x *exchange) bool { return about.namedIn(x.request.Text) })), maxOfAKind)
		q.choose(named)
		if len(named) > 0 {
			served = q.chooseMeanwhile(named[0])
		}
		q.chooseBeforeHang(r)
		q.chooseRest(r)
	}
	for _, x := range q.all {
		if remark, chosen := q.chosen[x]; chosen {
			lines = append(lines, x.line(remark))
		}
	}
	return lines, served
}

func (q requests) where(matches func(*exchange) bool) []*exchange {
	return slices.DeleteFunc(slices.Clone(q.all), func(x *exchange) bool { return !matches(x) })
}

func (q requests) choose(some []*exchange) {
	for _, x := range some {
		q.chosen[x] += ""
	}
}

// distinct keeps the last exchange of each shape.
func distinct(some []*exchange) []*exchange { return lastOfEach(some, (*exchange).shape) }

func lastOfEach(some []*exchange, key func(*exchange) string) []*exchange {
	latest := map[string]*exchange{}
	for _, x := range some {
		latest[key(x)] = x
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b *exchange) int { return a.request.Number - b.request.Number })
}

// chooseAround takes what a host was serving when it crashed, and what it had last asked of others.
func (q requests) chooseAround(c crash) {
	serving := q.where(func(x *exchange) bool { return x.openAt(c.down) && c.includes(*x.arrival) })
	if slices.ContainsFunc(serving, (*exchange).named) {
		serving = slices.DeleteFunc(serving, func(x *exchange) bool { return !x.named() })
	}
	q.choose(last(distinct(serving), 2))
	q.choose(last(distinct(q.where(func(x *exchange) bool {
		return x.request.Host == c.down.Host && x.named() && c.includes(x.request)
	})), maxOfAKind))
}

// chooseUnsynced takes, for each crash, the first write that the host had acknowledged
// and not saved since its arrival. Nothing else may show that such a write was lost, since
// a server can hold it in memory.
func (q requests) chooseUnsynced(crashes []crash) {
	told := 0
	for _, c := range slices.Backward(last(crashes, maxTimedFaults)) {
		host, since := c.down.Host, c.boot
		disk := q.deedsOf(host, kernel.KindDisk, c.boot, c.down)
		// What a process has written outlives it, unless the power fails.
		saving, verb := "write ", "writes"
		if c.down.Text == "power loss" {
			saving, verb = "synced ", "syncs"
		}
		for _, e := range disk {
			if strings.HasPrefix(e.Text, saving) {
				since = e
			}
		}
		// A host that has no files and asks others may have passed the write on to them.
		if len(disk) == 0 && slices.ContainsFunc(q.all, func(x *exchange) bool { return x.request.Host == host }) {
			continue
		}
		unsynced := q.where(func(x *exchange) bool {
			return x.request.Peer == host && x.named() && x.acknowledges() && x.arrival.Number > since.Number && c.includes(*x.answer)
		})
		if len(unsynced) == 0 || told == maxOfAKind {
			continue
		}
		remark := fmt.Sprintf("; %s %s nothing to disk between this and its crash at %s", c.down.HostName, verb, seconds(c.down.Time))
		if more := len(unsynced) - 1; more > 0 {
			remark += fmt.Sprintf(", and answers %d more up to %s", more, seconds(unsynced[more].answer.Time))
		}
		q.chosen[unsynced[0]] = remark
		told++
	}
}

// chooseBeforeHang takes the first request that a live server left unanswered for long, and
// what its client had asked of that server before. That may hold a lock, say.
func (q requests) chooseBeforeHang(r *kernel.Result) {
	hung := q.where(func(x *exchange) bool {
		if !x.named() || x.arrival == nil || x.answer != nil || r.Time-x.arrival.Time < soon {
			return false
		}
		return !slices.ContainsFunc(q.lives[countBefore(q.lives, x.request):], func(e Event) bool {
			return e.Host == x.request.Peer || e.Host == x.request.Host && e.Time-x.request.Time < soon
		})
	})
	if !Stalled(r.Failure) || len(hung) == 0 {
		return
	}
	e := hung[0].request
	q.choose(last(q.where(func(x *exchange) bool {
		return x.request.Host == e.Host && x.request.Peer == e.Peer && x.request.Number <= e.Number && e.Time-x.request.Time < aftermath
	}), 2*maxOfAKind))
}

// chooseRest takes all that are left if they fit, or else one of each shape if those do,
// or else the last few that went wrong.
func (q requests) chooseRest(r *kernel.Result) {
	until := r.Time
	if n := len(q.faults); n > 0 && r.Time-q.faults[n-1].Time > aftermath {
		until = q.faults[n-1].Time + soon // The rest is the test waiting in vain.
	}
	counts := map[string]int{}
	rest := q.where(func(x *exchange) bool {
		_, chosen := q.chosen[x]
		cutShort := x.receipt == nil && r.Time-x.request.Time < soon/10
		return !chosen && !cutShort && x.named() && x.request.Time <= until
	})
	for _, x := range rest {
		counts[x.shape()]++
	}
	room := maxRequests - len(q.chosen)
	if len(rest) <= room {
		q.choose(rest)
		return
	}
	for x := range q.chosen {
		delete(counts, x.shape())
	}
	rest = slices.DeleteFunc(distinct(rest), func(x *exchange) bool {
		n := counts[x.shape()]
		return n == 0 || n >= routineCount && !x.refused()
	})
	if len(rest) > room {
		rest = last(slices.DeleteFunc(rest, func(x *exchange) bool { return x.receipt != nil && !x.refused() }), maxOfAKind)
	}
	for _, x := range rest {
		q.chosen[x] = ""
		if n := counts[x.shape()]; n > 1 {
			q.chosen[x] = fmt.Sprintf(", the last of %d like it", n)
		}
	}
}
