package story

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
)

// A service answers a request by asking others, such as its database. When a failure names
// such a request, the cause is often in what came between those steps. So this file tells
// the time in which the request was served in full, and spends fewer lines on the rest.

const (
	// maxMeanwhile bounds the requests that are told of that time.
	maxMeanwhile = 16
	// maxHolds is how many holds a story may have before it keeps only those of that time.
	maxHolds = 4
)

// servedSpan is the time from the sending of a request to its answer, at one server.
type servedSpan struct {
	server      kernel.HostID
	from, until time.Duration
}

// chooseMeanwhile takes all that was asked while x was served, if its server asked anything of
// others and there is room. It then returns that span, and otherwise nil.
func (q requests) chooseMeanwhile(x *exchange) *servedSpan {
	if x.answer == nil {
		return nil
	}
	server := x.request.Peer
	meanwhile := q.where(func(other *exchange) bool {
		return other.named() && other.request.Number > x.request.Number && other.request.Number < x.answer.Number
	})
	if len(meanwhile) > maxMeanwhile {
		meanwhile = lastOfEach(meanwhile, func(other *exchange) string { return fmt.Sprint(other.request.Port, other.shape()) })
	}
	if len(meanwhile) > maxMeanwhile || !slices.ContainsFunc(meanwhile, func(other *exchange) bool { return other.request.Host == server }) {
		return nil
	}
	q.choose(meanwhile)
	q.numberConnections(meanwhile, server)
	return &servedSpan{server, x.request.Time, x.answer.Time}
}

// numberConnections tells apart the connections of a client that has several to one server,
// since each may carry a transaction of its own.
func (q requests) numberConnections(some []*exchange, client kernel.HostID) {
	ports := map[kernel.HostID][]uint16{}
	some = slices.DeleteFunc(slices.Clone(some), func(x *exchange) bool { return x.request.Host != client })
	for _, x := range some {
		if e := x.request; !slices.Contains(ports[e.Peer], e.Port) {
			ports[e.Peer] = append(ports[e.Peer], e.Port)
		}
	}
	for _, x := range some {
		if used := ports[x.request.Peer]; len(used) > 1 {
			x.connection = 1 + slices.Index(used, x.request.Port)
		}
	}
}

// foldHolds keeps, of many holds, the longest that were under way at the server in s.
func (s *servedSpan) foldHolds(faults []Line) []Line {
	isHold := func(l Line) bool {
		return len(l.Events) > 0 && l.Events[0].Fault != nil && l.Events[0].Fault.IsHold() && l.Events[0].Fault.Crash.Kind == ""
	}
	holds := slices.DeleteFunc(slices.Clone(faults), func(l Line) bool { return !isHold(l) })
	if s == nil || len(holds) <= maxHolds {
		return faults
	}
	length := func(l Line) time.Duration { return l.Events[0].Fault.For }
	kept := slices.DeleteFunc(slices.Clone(holds), func(l Line) bool {
		return l.Events[0].Host != s.server || l.Time > s.until || l.Time+length(l) < s.from
	})
	slices.SortStableFunc(kept, func(a, b Line) int { return cmp.Compare(length(a), length(b)) })
	kept = last(kept, maxHolds/2)
	text := fmt.Sprintf("(%s of goroutines or threads, the last at %s)", eventlog.Counted(len(holds)-len(kept), "other hold"), seconds(holds[len(holds)-1].Time))
	faults = slices.Concat(slices.DeleteFunc(faults, isHold), kept, []Line{{Kind: Fold, Time: holds[0].Time, Text: text}})
	slices.SortStableFunc(faults, func(a, b Line) int { return cmp.Compare(a.Time, b.Time) })
	return faults
}
