package simnet_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dst/dst/internal/sim/kernel"
)

func TestCutLosesDatagramsOneWay(t *testing.T) {
	calm(t, func(l *lab) {
		a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
		l.send(a, b, "in flight")
		l.cut(l.a, l.b)
		l.send(b, a, "back")
		l.sleep(time.Second)
		l.send(a, b, "cut")
		l.uncut(l.a, l.b)
		l.send(a, b, "healed")
		assert.Equal(l, []string{"healed"}, l.drain(l.b, b))
		assert.Equal(l, []string{"back"}, l.drain(l.a, a))
	})
}

func TestClogHoldsDatagramsUntilEveryClogEnds(t *testing.T) {
	calm(t, func(l *lab) {
		a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
		l.send(a, b, "in flight")
		l.clog(l.a, l.b)
		l.clog(l.a, l.b)
		l.send(a, b, "clogged")
		l.unclog(l.a, l.b)
		assert.Empty(l, l.drain(l.b, b))
		l.unclog(l.a, l.b)
		assert.ElementsMatch(l, []string{"in flight", "clogged"}, l.drain(l.b, b))
	})
}

func TestFullSocketDropsDatagrams(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
		for range 2 {
			for range 2000 {
				l.send(a, b, "")
			}
			l.sleep(time.Second)
			assert.Len(l, l.drain(l.b, b), 256)
		}
	})
}

func TestPowerLossMayTakeTheLastDatagrams(t *testing.T) {
	seen := map[int]bool{}
	for seed := range uint64(30) {
		run(t, kernel.Config{Seed: seed}, func(l *lab) {
			a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
			l.send(a, b, "gone out")
			l.sleep(time.Microsecond)
			l.send(a, b, "1")
			l.send(a, b, "2")
			l.a.powerOff()
			got := l.drain(l.b, b)
			assert.Contains(l, got, "gone out")
			seen[len(got)] = true
		})
	}
	assert.Len(t, seen, 3)
}

// harm is how what arrived differs from what was sent.
type harm struct{ lost, duplicated, reordered, corrupted bool }

// datagramHarm sends far enough apart that only a fault can reorder.
func datagramHarm(l *lab, from, to *host) harm {
	a, b := l.socket(from, ":1"), l.socket(to, ":2")
	var sent, got []string
	reader := l.main.Go("reader", func() { got = l.drainFor(to, b, 3*time.Minute) })
	for n := range 500 {
		sent = append(sent, fmt.Sprintf("%04d %04d", n, n))
		l.send(a, b, sent[n])
		l.sleep(200 * time.Millisecond)
	}
	var h harm
	var firsts []string
	l.join(reader)
	for _, text := range got {
		switch {
		case !slices.Contains(sent, text):
			h.corrupted = true
		case slices.Contains(firsts, text):
			h.duplicated = true
		default:
			firsts = append(firsts, text)
		}
	}
	h.lost, h.reordered = len(got) < len(sent), !slices.IsSorted(firsts)
	return h
}

func TestEachDatagramFaultDoesItsHarmAndNoOther(t *testing.T) {
	for site, want := range map[string]harm{
		"none":                   {},
		"net/datagram-loss":      {lost: true},
		"net/datagram-duplicate": {duplicated: true},
		"net/datagram-delay":     {reordered: true},
		"net/datagram-corrupt":   {corrupted: true},
	} {
		t.Run(site, func(t *testing.T) {
			run(t, only(1, site), func(l *lab) { assert.Equal(l, want, datagramHarm(l, l.a, l.b)) })
		})
	}
}

func TestAHostAlwaysReachesItself(t *testing.T) {
	run(t, kernel.Config{Buggify: kernel.Buggify{Runs: 1, Active: 1, Fire: 1}}, func(l *lab) {
		l.cut(l.a, l.a)
		l.clog(l.a, l.a)
		assert.Zero(l, datagramHarm(l, l.a, l.a))
	})
}

func TestLatencyFollowsItsSettingAndHasALongTail(t *testing.T) {
	var took []time.Duration
	run(t, kernel.Config{Plan: kernel.Plan{Settings: map[string]string{"net.latency": "10ms"}}}, func(l *lab) {
		a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
		for range 10_000 {
			start := l.k.Now()
			l.send(a, b, "")
			_, _, _ = b.ReadFrom(nil)
			took = append(took, l.k.Now()-start)
		}
	})
	slices.Sort(took)
	median := took[len(took)/2]
	assert.InDelta(t, 10*time.Millisecond, median, float64(5*time.Millisecond))
	assert.Less(t, took[9000], 2*median)
	assert.Greater(t, took[9999], 10*median)
}

func TestOneLinksTrafficLeavesAnothersLatencyAlone(t *testing.T) {
	arrival := func(noise int) (at time.Duration) {
		run(t, kernel.Config{}, func(l *lab) {
			a, b, c := l.socket(l.a, ":1"), l.socket(l.b, ":1"), l.socket(l.addHost("c"), ":1")
			for range noise {
				l.send(a, c, "noise")
			}
			l.send(a, b, "")
			_, _, _ = b.ReadFrom(nil)
			at = l.k.Now()
		})
		return at
	}
	assert.Equal(t, arrival(0), arrival(10))
}
