package simnet_test

import (
	"io"
	"net"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/dst/dst/internal/sim/kernel"
)

func echo(c net.Conn) {
	for buf := make([]byte, 64); ; {
		n, err := c.Read(buf)
		if err != nil {
			return
		}
		_, _ = c.Write(buf[:n])
	}
}

// streamEcho returns a function that makes one round trip.
func streamEcho(tb testing.TB, c net.Conn) func() {
	buf := make([]byte, 64)
	return func() {
		_, _ = c.Write(buf)
		if _, err := io.ReadFull(c, buf); err != nil {
			tb.Fatal(err)
		}
	}
}

func (l *lab) streamEcho() func() {
	client, server := l.connect()
	l.b.proc.Go("echo", func() { echo(server) })
	return streamEcho(l, client)
}

func (l *lab) datagramEcho() func() {
	a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
	l.b.proc.Go("echo", func() {
		for buf := make([]byte, 64); ; {
			n, from, _ := b.ReadFrom(buf)
			_, _ = b.WriteTo(buf[:n], from)
		}
	})
	buf, to := make([]byte, 64), b.LocalAddr()
	return func() {
		_, _ = a.WriteTo(buf, to)
		if _, _, err := a.ReadFrom(buf); err != nil {
			l.Fatal(err)
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		assert.Zero(l, testing.AllocsPerRun(1000, l.streamEcho()))
		assert.Zero(l, testing.AllocsPerRun(1000, l.datagramEcho()))
	})
}

// BenchmarkEcho is a round trip of 64 bytes. The baseline has no latency, no
// faults and no event log.
func BenchmarkEcho(b *testing.B) {
	simulated := func(prepare func(*lab) func()) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			run(b, kernel.Config{}, func(l *lab) {
				for roundTrip := prepare(l); b.Loop(); {
					roundTrip()
				}
			})
		}
	}
	b.Run("stream", simulated((*lab).streamEcho))
	b.Run("datagram", simulated((*lab).datagramEcho))
	b.Run("synctest", func(b *testing.B) {
		b.ReportAllocs()
		// Not b.Loop, which would read the bubble's clock.
		synctest.Test(new(testing.T), func(*testing.T) {
			client, server := net.Pipe()
			defer func() { _ = client.Close() }()
			go echo(server)
			roundTrip := streamEcho(b, client)
			for range b.N {
				roundTrip()
			}
		})
	})
}

// BenchmarkRun is a whole run in which each host sends the next one datagram.
func BenchmarkRun(b *testing.B) {
	for _, hosts := range []int{5, 500} {
		b.Run(strconv.Itoa(hosts)+" hosts", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run(b, kernel.Config{}, func(l *lab) {
					last := l.socket(l.a, ":1")
					for n := range hosts {
						next := l.socket(l.addHost(strconv.Itoa(n)), ":1")
						l.send(last, next, "hello")
						_, _, _ = next.ReadFrom(nil)
						last = next
					}
				})
			}
		})
	}
}
