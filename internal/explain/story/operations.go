package story

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// maxBlamed bounds the operations that are told, however many a check blames.
const maxBlamed = 10

// operation is a client's call, and what came of it.
type operation struct {
	call Event
	end  *Event
	// server sent the message that arrived in the very instant when the call returned.
	server string
}

type operations struct {
	all    []*operation // by ID
	blamed []*operation
	// arrivals holds the last message to reach each host.
	arrivals map[kernel.HostID]arrival
}

type arrival struct {
	at   time.Duration
	from string
}

func (o *operations) record(e Event) {
	switch e.Kind {
	case kernel.KindCall:
		o.all = keep(o.all, &operation{call: e})
	case kernel.KindDeliver:
		if o.arrivals == nil {
			o.arrivals = map[kernel.HostID]arrival{}
		}
		o.arrivals[e.Peer] = arrival{e.Time, e.HostName}
	case kernel.KindReturn:
		if op := o.find(e.A); op != nil {
			end := e
			op.end = &end
			if o.arrivals[e.Host].at == e.Time {
				op.server = o.arrivals[e.Host].from
			}
		}
	case kernel.KindBlame:
		if op := o.find(e.A); op != nil && len(o.blamed) < maxBlamed && !slices.Contains(o.blamed, op) {
			o.blamed = append(o.blamed, op)
		}
	default:
	}
}

func (o *operations) find(id int64) *operation {
	i, found := slices.BinarySearchFunc(o.all, id, func(op *operation, id int64) int { return cmp.Compare(op.call.A, id) })
	if !found {
		return nil
	}
	return o.all[i]
}

// includes reports whether e happened while the operation was under way.
func (op *operation) includes(e Event) bool {
	if op.end == nil {
		return e.Number > op.call.Number && e.Time-op.call.Time < soon
	}
	return e.Number > op.call.Number && e.Number < op.end.Number
}

// attempts are the requests that the caller's task sent or, since a library may send from
// a task of its own, one that was sent at once and those that repeat its label.
func (op *operation) attempts(all []*exchange) (own []*exchange) {
	var first *exchange
	var repeats []*exchange
	for _, x := range all {
		if x.request.Host != op.call.Host || !op.includes(x.request) {
			continue
		}
		if first == nil && x.request.Time == op.call.Time && x.named() {
			first = x
		}
		if x.request.Task == op.call.Task {
			own = append(own, x)
		} else if first != nil && x.request.Text == first.request.Text {
			repeats = append(repeats, x)
		}
	}
	if len(own) == 0 {
		return repeats
	}
	return own
}

// lines tells each blamed operation, and what its task logged meanwhile.
func (o *operations) lines(logs []Event) (lines []Line) {
	for _, op := range o.blamed {
		own := slices.DeleteFunc(slices.Clone(logs), func(e Event) bool { return e.Task == 0 || e.Task != op.call.Task || !op.includes(e) })
		for _, e := range last(own, 2*maxOfAKind) {
			lines = append(lines, lineOf(Log, fmt.Sprintf("client %d %s", op.call.B, describe(e)), e))
		}
		client := fmt.Sprintf("client %d on %s: ", op.call.B, op.call.HostName)
		if op.end == nil {
			lines = append(lines, lineOf(Operation, client+shorten(op.call.Text)+" (never answered)", op.call))
			continue
		}
		how := "returned"
		if op.server != "" {
			how = "reply from " + op.server
		}
		lines = append(lines, lineOf(Operation, fmt.Sprintf("%s%s (%s at %s)", client, shorten(op.end.Text), how, seconds(op.end.Time)), op.call, *op.end))
	}
	return lines
}

// decisive returns the end of the blamed operation that showed the failure, if one did.
// Operations of a single kind may only be the victims, as are writes that a later crash
// lost. One that never returned may have taken effect at any time.
func (o *operations) decisive(f *kernel.Failure) []Event {
	var lastCall, lastEnd Event
	verbs := map[string]bool{}
	for _, op := range o.blamed {
		verbs[verbOf(op.call)] = true
		lastCall = later(lastCall, op.call)
		if op.end != nil {
			lastEnd = later(lastEnd, *op.end)
		}
	}
	if f == nil || lastEnd.Number <= lastCall.Number || len(verbs) == 1 && f.Property != "Linearizability" {
		return nil
	}
	return []Event{lastEnd}
}

func later(a, b Event) Event {
	if b.Number > a.Number {
		return b
	}
	return a
}
