package simnet_test

import (
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simnet"
)

// seconds returns how long f takes.
func (l *lab) seconds(f func()) float64 {
	start := l.k.Now()
	f()
	return (l.k.Now() - start).Seconds()
}

func TestADialGivesUpAfterLinuxsRetries(t *testing.T) {
	calm(t, func(l *lab) {
		l.listen(l.b, ":80")
		l.cut(l.a, l.b)
		assert.InDelta(l, 131, l.seconds(func() {
			_, err := l.a.dial("b:80")
			require.ErrorIs(l, err, syscall.ETIMEDOUT)
		}), 0)
	})
}

func TestAcceptWaitsForTheLastPacketOfTheHandshake(t *testing.T) {
	calm(t, func(l *lab) {
		listener := l.listen(l.b, ":80")
		l.cut(l.b, l.a)
		l.after(0, func() { _, _ = l.a.dial("b:80") })
		l.after(20*time.Second, func() { l.uncut(l.b, l.a) })
		assert.InDelta(l, 35, l.seconds(func() {
			_, err := listener.Accept()
			require.NoError(l, err)
		}), 0.2)
	})
}

func TestUnacknowledgedDataOutlastsKeepAlives(t *testing.T) {
	for _, forth := range []bool{true, false} {
		calm(t, func(l *lab) {
			client, _ := l.connect()
			if forth {
				l.cut(l.a, l.b)
			} else {
				l.cut(l.b, l.a)
			}
			l.write(client, "request")
			assert.InDelta(l, 928, l.seconds(func() { l.expectError(client, syscall.ETIMEDOUT) }), 3.4)
		})
	}
}

func TestEndBackoffResumesAStreamWithinASecond(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		l.cut(l.a, l.b)
		l.write(client, "held")
		l.sleep(time.Minute)
		l.uncut(l.a, l.b)
		l.EndBackoff()
		assert.Less(l, l.seconds(func() { l.expect(server, "held") }), 1.1)
	})
}

// rawConnection returns a's end as a socket with the given options, and b's.
func (l *lab) rawConnection(configure func(*simnet.Options)) (*simnet.Socket, net.Conn) {
	listener, s := l.listen(l.b, ":0"), l.a.nic.NewSocket(simnet.TCP, false)
	configure(&s.Options)
	require.Equal(l, syscall.EINPROGRESS, s.Connect(netip.MustParseAddrPort(listener.Addr().String())))
	server, err := listener.Accept()
	require.NoError(l, err)
	return s, server
}

func TestOptionsSetHowLongASilentPeerIsBorne(t *testing.T) {
	for name, c := range map[string]struct {
		configure func(*simnet.Options)
		written   string
		want      float64
	}{
		"no keep-alives":     {func(*simnet.Options) {}, "", 36000},
		"Linux's keep-alive": {func(o *simnet.Options) { o.KeepAlive = true }, "", 7200 + 9*75},
		"short keep-alive": {func(o *simnet.Options) {
			o.KeepAlive, o.KeepAliveIdle, o.KeepAliveInterval, o.KeepAliveCount = true, 5*time.Second, time.Second, 2
		}, "", 7},
		"user timeout": {func(o *simnet.Options) { o.UserTimeout = 20 * time.Second }, "x", 20},
	} {
		t.Run(name, func(t *testing.T) {
			calm(t, func(l *lab) {
				s, _ := l.rawConnection(c.configure)
				l.connections()[0].Blackhole()
				_, _ = s.Send([]byte(c.written))
				assert.InDelta(l, c.want, l.seconds(func() {
					l.k.Join(&s.Readers)
					l.k.ParkUntil("a timeout", l.k.After(10*time.Hour))
				}), 0.1)
				assert.Equal(l, c.want < 36000, s.TakeError() == syscall.ETIMEDOUT)
			})
		})
	}
}

func TestAResetDiscardsWhatTheReaderHadNoRoomFor(t *testing.T) {
	run(t, kernel.Config{Plan: kernel.Plan{Settings: map[string]string{"net.buffer": "64KiB"}}}, func(l *lab) {
		client, server := l.connect()
		l.write(client, "unread")
		l.write(server, string(make([]byte, 60<<10)))
		l.sleep(time.Second)
		require.NoError(l, server.Close())
		got, err := io.ReadAll(client)
		require.ErrorIs(l, err, syscall.ECONNRESET)
		assert.Len(l, got, 32<<10)
	})
}

func TestABlackholeSparesOtherConnections(t *testing.T) {
	calm(t, func(l *lab) {
		struck, struckServer := l.connect()
		spared, sparedServer := l.connect()
		l.connections()[0].Blackhole()
		l.write(struck, "lost")
		l.write(spared, "arrives")
		l.expect(sparedServer, "arrives")
		l.EndBackoff()
		require.NoError(l, struckServer.SetDeadline(l.b.clock.Now().Add(time.Minute)))
		l.expectError(struckServer, os.ErrDeadlineExceeded)
		assert.Len(l, l.connections(), 1)
	})
}

func TestAMovedHostAnswersOnlyAtItsNewAddress(t *testing.T) {
	calm(t, func(l *lab) {
		old := l.b.nic.IP()
		l.b.proc.Kill()
		l.b.nic.Move()
		l.boot(l.b)
		l.listen(l.b, ":80")
		_, err := l.a.dial("b:80")
		require.NoError(l, err)
		_, err = l.a.dial(old.String() + ":80")
		require.ErrorIs(l, err, syscall.ETIMEDOUT)

		names, err := l.a.nic.LookUpAddr(context.Background(), l.b.nic.IP())
		require.NoError(l, err)
		assert.Equal(l, []string{"b."}, names)
		_, err = l.a.nic.LookUpAddr(context.Background(), old)
		require.Error(l, err)
	})
}
