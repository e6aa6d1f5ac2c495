package simnet_test

import (
	"context"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
)

func TestCutStallsAStreamUntilEveryCutEnds(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		l.cut(l.a, l.b)
		l.cut(l.a, l.b)
		l.write(client, "held")
		l.write(server, "the other way")
		l.expect(client, "the other way")

		start := l.k.Now()
		l.after(time.Second, func() { l.uncut(l.a, l.b) })
		l.after(time.Minute, func() { l.uncut(l.a, l.b) })
		l.expect(server, "held")
		assert.InDelta(l, 103.5, (l.k.Now() - start).Seconds(), 1.5, "the ninth retransmission")

		l.sleep(time.Hour)
		l.write(client, "still up")
		l.expect(server, "still up")
	})
}

func TestLongCutTimesOutEvenAnIdleStream(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		l.sleep(time.Hour + time.Second)
		start := l.k.Now()
		l.cut(l.a, l.b)
		l.expectError(client, syscall.ETIMEDOUT)
		l.expectError(server, syscall.ETIMEDOUT)
		assert.InDelta(l, 149, (l.k.Now() - start).Seconds(), 0.1, "nine keep-alives after the last answered one")
	})
}

func TestCutOfTheWayBackStopsAWriterAtItsWindow(t *testing.T) {
	run(t, kernel.Config{Plan: kernel.Plan{Settings: map[string]string{"net.buffer": "64KiB"}}}, func(l *lab) {
		client, server := l.connect()
		var copied int64
		l.b.proc.Go("reader", func() { copied, _ = io.Copy(io.Discard, server) })
		l.cut(l.b, l.a)
		require.NoError(l, client.SetWriteDeadline(l.a.clock.Now().Add(time.Second)))
		n, err := client.Write(make([]byte, 1<<20))
		require.ErrorIs(l, err, os.ErrDeadlineExceeded)
		assert.Equal(l, 64<<10, n)

		require.NoError(l, client.SetWriteDeadline(time.Time{}))
		l.after(time.Second, func() { l.uncut(l.b, l.a) })
		l.write(client, "more")
		require.NoError(l, client.Close())
		l.sleep(time.Second)
		assert.EqualValues(l, n+4, copied)
	})
}

func TestBlockedWriterLearnsOfAPeerThatClosedBehindAClog(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		require.NoError(l, server.(interface{ CloseWrite() error }).CloseWrite())
		l.expectError(client, io.EOF)
		l.clog(l.b, l.a)
		l.b.proc.Go("reader", func() { _, _ = io.Copy(io.Discard, server) })
		l.after(time.Second, l.b.proc.Kill)
		l.after(time.Minute, func() { l.unclog(l.b, l.a) })
		_, err := client.Write(make([]byte, 4<<20))
		require.ErrorIs(l, err, syscall.EPIPE)
	})
}

func TestClogHoldsAStreamForAnyTime(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		l.clog(l.a, l.b)
		l.write(client, "held")
		l.after(time.Hour, func() { l.unclog(l.a, l.b) })
		l.expect(server, "held")
		assert.Greater(l, l.k.Now(), time.Hour)
	})
}

func TestResetBreaksBothEndsAndKeepsWhatArrived(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		l.write(client, "arrived")
		l.sleep(time.Second)
		l.write(client, "in flight")
		l.connections()[0].Reset()
		l.expect(server, "arrived")
		l.expectError(server, syscall.ECONNRESET)
		l.expectError(client, syscall.ECONNRESET)
	})
}

func TestKillClosesConnectionsAndFreesPorts(t *testing.T) {
	calm(t, func(l *lab) {
		quiet, quietServer := l.connect()
		unread, _ := l.connect()
		listener, socket, old := l.listen(l.b, ":80"), l.socket(l.b, ":80"), l.b.Network
		unaccepted, err := l.a.dial("b:80")
		require.NoError(l, err)
		l.write(unread, "never read")
		l.sleep(time.Second)
		l.write(quietServer, "last words")
		l.b.proc.Kill()

		l.expect(quiet, "last words")
		l.expectError(quiet, io.EOF)
		l.expectError(unread, syscall.ECONNRESET)
		l.expectError(unaccepted, syscall.ECONNRESET)
		_, err = l.a.dial("b:80")
		require.ErrorIs(l, err, syscall.ECONNREFUSED)

		l.boot(l.b)
		l.listen(l.b, ":80")
		l.socket(l.b, ":80")
		require.ErrorIs(l, listener.Close(), net.ErrClosed)
		require.ErrorIs(l, socket.Close(), net.ErrClosed)
		_, err = old.Listen("tcp", ":81")
		require.ErrorIs(l, err, net.ErrClosed)
		_, err = l.a.dial("b:80")
		require.NoError(l, err, "the old boot's Close must not free the new one's port")
	})
}

func TestDeferredCallsOfADeadProcessSendNothing(t *testing.T) {
	calm(t, func(l *lab) {
		client, server := l.connect()
		var err error
		l.a.proc.Go("flusher", func() {
			defer func() { _, err = client.Write([]byte("flush")) }()
			l.sleep(time.Hour)
		})
		l.sleep(time.Second)
		l.a.proc.Kill()
		l.expectError(server, io.EOF)
		require.ErrorIs(l, err, net.ErrClosed)
	})
}

func TestPowerLoss(t *testing.T) {
	t.Run("is silent until the peer times out", func(t *testing.T) {
		calm(t, func(l *lab) {
			client, _ := l.connect()
			l.b.powerOff()
			l.expectError(client, syscall.ETIMEDOUT)
			_, err := l.a.dial("b:80")
			require.ErrorIs(l, err, syscall.ETIMEDOUT)
		})
	})
	t.Run("gives resets after the next boot", func(t *testing.T) {
		calm(t, func(l *lab) {
			busy, _ := l.connect()
			idle, _ := l.connect()
			start := l.k.Now()
			l.b.powerOff()
			l.write(busy, "hello?")
			l.after(5*time.Second, func() { l.boot(l.b) })
			l.expectError(busy, syscall.ECONNRESET)
			assert.InDelta(l, 6.3, (l.k.Now() - start).Seconds(), 0.2)
			l.expectError(idle, syscall.ECONNRESET)
			assert.InDelta(l, 15, (l.k.Now() - start).Seconds(), 0.1)
		})
	})
	t.Run("lets a prefix of the last writes arrive", func(t *testing.T) {
		seen := map[string]bool{}
		for seed := range uint64(50) {
			run(t, kernel.Config{Seed: seed}, func(l *lab) {
				client, server := l.connect()
				l.write(server, "1")
				l.write(server, "2")
				l.b.powerOff()
				got, err := io.ReadAll(client)
				require.ErrorIs(l, err, syscall.ETIMEDOUT)
				seen[string(got)] = true
			})
		}
		assert.Equal(t, map[string]bool{"": true, "1": true, "12": true}, seen)
	})
}

func TestDialWaitsOutACutOrItsContext(t *testing.T) {
	calm(t, func(l *lab) {
		listener := l.listen(l.b, ":80")
		l.cut(l.a, l.b)
		clock := l.a.clock.For(l.a.proc)
		ctx, cancel := clock.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, err := l.a.DialContext(ctx, "tcp", "b:80")
		require.ErrorIs(l, err, context.DeadlineExceeded)
		assert.True(l, os.IsTimeout(err))
		assert.Equal(l, time.Second, l.k.Now())

		ctx, cancel = context.WithCancel(context.Background())
		l.after(time.Second, cancel)
		_, err = l.a.DialContext(ctx, "tcp", "b:80")
		require.ErrorIs(l, err, context.Canceled)
		assert.Equal(l, 2*time.Second, l.k.Now())

		l.after(time.Second, func() { l.uncut(l.a, l.b) })
		client, err := l.a.dial("b:80")
		require.NoError(l, err)
		server, err := listener.Accept()
		require.NoError(l, err)
		assert.Equal(l, client.LocalAddr(), server.RemoteAddr(), "abandoned dials must not be accepted")
	})
}

func TestFullBacklogDelaysADial(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		listener := l.listen(l.b, ":80")
		for range 4097 {
			_, err := l.a.dial("b:80")
			require.NoError(l, err)
		}
		start := l.k.Now()
		l.after(10*time.Second, func() { _, _ = listener.Accept() })
		_, err := l.a.dial("b:80")
		require.NoError(l, err)
		assert.InDelta(l, 11, (l.k.Now() - start).Seconds(), 0.1)
	})
}

func TestDeadlineIsConvertedWhenSet(t *testing.T) {
	calm(t, func(l *lab) {
		client, _ := l.connect()
		start := l.k.Now()
		l.a.clock.Jump(time.Hour)
		require.NoError(l, client.SetDeadline(l.a.clock.Now().Add(time.Second)))
		l.a.clock.Jump(-24 * time.Hour)
		l.expectError(client, os.ErrDeadlineExceeded)
		assert.Equal(l, time.Second, l.k.Now()-start)
	})
}

func TestFinishedConnectionsLeaveNothingBehind(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		listener := l.listen(l.b, ":80")
		kept, err := l.a.dial("b:80")
		require.NoError(l, err)
		_, err = listener.Accept()
		require.NoError(l, err)
		for range 30_000 { // more than there are ports
			client, err := l.a.dial("b:80")
			require.NoError(l, err)
			require.NotEqual(l, kept.LocalAddr().(*net.TCPAddr).Port, client.LocalAddr().(*net.TCPAddr).Port)
			server, _ := listener.Accept()
			_, _ = client.Close(), server.Close()
		}
		l.sleep(time.Second)
		assert.Equal(l, 2, l.LiveStreams())
	})
}
