package nats_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dst/dst/detsim/simtest"
)

// ledger is what the publishers have sent, and what they were promised.
type ledger struct {
	sent         map[string]origin
	acknowledged map[uint64]string
	newest       uint64 // the highest sequence number that was acknowledged
}

// origin says that a message was its publisher's nth, and what the ledger's
// newest was before the first attempt to send it.
type origin struct {
	publisher string
	n         int
	after     uint64
}

func newLedger() *ledger {
	return &ledger{sent: map[string]origin{}, acknowledged: map[uint64]string{}}
}

func violation(property, format string, args ...any) error {
	return &simtest.Violation{Property: property, Err: fmt.Errorf(format, args...)}
}

// begin returns the text of a publisher's nth message.
func (l *ledger) begin(publisher string, n int) string {
	message := fmt.Sprint(publisher, "/", n)
	l.sent[message] = origin{publisher, n, l.newest}
	return message
}

func (l *ledger) acknowledge(message string, sequence uint64) error {
	if other, taken := l.acknowledged[sequence]; taken {
		return violation("Nothing Lost", "%q and then %q were both acknowledged as number %d", other, message, sequence)
	}
	l.acknowledged[sequence], l.newest = message, max(l.newest, sequence)
	return nil
}

// check compares the messages that one server holds with what was promised.
func (l *ledger) check(server string, stored map[uint64]string) error {
	for _, sequence := range slices.Sorted(maps.Keys(l.acknowledged)) {
		if want := l.acknowledged[sequence]; stored[sequence] != want {
			return violation("Nothing Lost", "%q was acknowledged as number %d, where %s has %q", want, sequence, server, stored[sequence])
		}
	}
	seen, latest := map[string]uint64{}, map[string]int{}
	for _, sequence := range slices.Sorted(maps.Keys(stored)) {
		message := stored[sequence]
		from, sent := l.sent[message]
		switch {
		case !sent:
			return violation("Nothing Invented", "%s has %q as number %d, which nobody sent", server, message, sequence)
		case seen[message] != 0:
			return violation("Nothing Doubled", "%s has %q as numbers %d and %d", server, message, seen[message], sequence)
		case sequence <= from.after:
			return violation("In Order", "%s has %q as number %d, though it was sent after number %d was acknowledged", server, message, sequence, from.after)
		case from.n < latest[from.publisher]:
			return violation("In Order", "%s has %q as number %d, after a later message of that publisher", server, message, sequence)
		}
		seen[message], latest[from.publisher] = sequence, from.n
	}
	return nil
}
