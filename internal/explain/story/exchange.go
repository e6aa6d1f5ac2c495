package story

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

// exchange is a request on a TCP connection, and what came of it. The answer is whatever
// the other end next wrote, so no protocol needs to be understood.
type exchange struct {
	request Event
	// Each of these is nil if it never happened. Receipt is the answer's arrival.
	arrival, answer, receipt *Event
	// connection, if not zero, tells this connection from others between the same hosts.
	connection int
}

// These classify labels by the words that common protocols share.
var (
	unnamedLabel = regexp.MustCompile(`^(\d+ B|TLS|)$`)
	// A formality sets up a connection or a statement, or ends one.
	formality   = regexp.MustCompile(`(?i)^(connect|disconnect|hello|client|auth|info|sub|unsub|settings|window_update)\b|^prepare [^;]*$`)
	readingOnly = regexp.MustCompile(`(?i)^(get|head|options|select|show|exists|scan|keys|ttl|begin|rollback|smembers|sismember|mget|hget\w*|[lz]range|[lhx]len|[sz]card)\b`)
	errorAnswer = regexp.MustCompile(`^(5\d\d\b|-[A-Z]|ERR)|\b(ERROR|FATAL|error)\b`)
)

// exchanges pairs the requests of a run with their answers.
func (a *activity) exchanges() (all []*exchange) {
	type connection struct {
		client, server kernel.HostID
		port           uint16
	}
	unanswered := map[connection][]*exchange{}
	carried := map[int64][]*exchange{} // by message
	for i := range a.deeds {
		switch e := &a.deeds[i]; {
		case e.Kind == kernel.KindDeliver:
			for _, x := range carried[e.A] {
				if x.arrival == nil {
					x.arrival = e
				} else {
					x.receipt = e
				}
			}
		case e.Kind != kernel.KindSend || e.Port == 0 || strings.HasPrefix(e.Text, "body of "):
		case e.Port > e.PeerPort: // The end that dialled has an ephemeral port, which is high.
			x, c := &exchange{request: *e}, connection{e.Host, e.Peer, e.Port}
			all, unanswered[c], carried[e.A] = append(all, x), append(unanswered[c], x), []*exchange{x}
		default:
			c := connection{e.Peer, e.Host, e.PeerPort}
			for len(unanswered[c]) > 0 && unanswered[c][0].arrival != nil {
				x := unanswered[c][0]
				x.answer = e
				unanswered[c], carried[e.A] = unanswered[c][1:], append(carried[e.A], x)
			}
		}
	}
	all = withoutPeers(all)
	// Clients try optional settings, but a connection that is refused is news.
	return slices.DeleteFunc(all, func(x *exchange) bool {
		return formality.MatchString(x.request.Text) && (!x.refused() || !strings.EqualFold(x.request.Text, "connect"))
	})
}

// withoutPeers leaves out the steady traffic of hosts that dial each other, as a cluster's
// members do. Each writes when it likes, so what comes next is no answer.
func withoutPeers(all []*exchange) []*exchange {
	counts := map[[2]kernel.HostID]int{}
	for _, x := range all {
		counts[[2]kernel.HostID{x.request.Host, x.request.Peer}]++
	}
	return slices.DeleteFunc(all, func(x *exchange) bool {
		from, to := x.request.Host, x.request.Peer
		there, back := counts[[2]kernel.HostID{from, to}], counts[[2]kernel.HostID{to, from}]
		return from != to && back > 0 && there+back >= routineCount
	})
}

func (x *exchange) named() bool { return !unnamedLabel.MatchString(x.request.Text) }

func (x *exchange) refused() bool { return x.answer != nil && errorAnswer.MatchString(x.answer.Text) }

// openAt reports whether the host of e had got the request by then, and not answered it.
func (x *exchange) openAt(e Event) bool {
	return x.request.Peer == e.Host && x.arrival != nil && x.arrival.Number < e.Number && (x.answer == nil || x.answer.Number > e.Number)
}

// acknowledges reports whether the answer may have promised that something was stored.
func (x *exchange) acknowledges() bool {
	return x.receipt != nil && !x.refused() && !readingOnly.MatchString(x.request.Text)
}

// shape is the same for exchanges that repeat one another.
func (x *exchange) shape() string {
	shape := fmt.Sprint(x.request.Host, x.request.Peer, x.receipt == nil, x.refused(), shapeOf(x.request.Text))
	if x.answer != nil {
		shape += "\n" + shapeOf(x.answer.Text)
	}
	return shape
}

func (x *exchange) outcome() string {
	switch {
	case x.arrival == nil:
		return "it never arrives"
	case x.answer == nil:
		return "never answered"
	}
	text := "answered at " + seconds(x.answer.Time) + ": " + strings.TrimSuffix(x.answer.Text, " for "+x.request.Text)
	if x.receipt == nil {
		text += ", which never reaches " + x.request.HostName
	}
	return text
}

func (x *exchange) line(remark string) Line {
	events := []Event{x.request}
	for _, e := range []*Event{x.arrival, x.answer, x.receipt} {
		if e != nil {
			events = append(events, *e)
		}
	}
	sender := x.request.HostName
	if x.connection > 0 {
		sender += fmt.Sprintf(", on connection %d,", x.connection)
	}
	return lineOf(Request, fmt.Sprintf("%s %s (%s)%s", sender, describe(x.request), x.outcome(), remark), events...)
}
