package detsim_test

import (
	"context"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

var calm = []simtest.Option{simtest.Seeds(5), simtest.Buggify(0, 0)}

func TestAValueGoesToAnotherReceiverIfTheFirstDies(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		q := detsim.NewQueue[int](t.Env(), 1)
		receive := func(detsim.Env) error { q.Recv(); return nil }
		first := t.Host("first", receive)
		t.Env().Clock.Sleep(time.Second)
		t.Host("second", receive)
		t.Env().Clock.Sleep(time.Second)
		q.Send(1)
		first.Kill()
		t.Env().Clock.Sleep(time.Second)
		require.Zero(t, q.Len())
	}, calm...)
}

func TestAMutexIsFreedWhenItsHolderDies(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		mu := detsim.NewMutex(t.Env())
		holder := t.Host("holder", func(env detsim.Env) error {
			mu.Lock()
			env.Wait(detsim.Forever)
			return nil
		})
		t.Env().Clock.Sleep(time.Second)
		t.Env().Clock.AfterFunc(time.Second, holder.Kill)
		mu.Lock()
		require.Equal(t, 2*time.Second, t.Now())
	}, calm...)
}

func TestATimeoutEndsWithAStandardParent(t *testing.T) {
	onBoth(t, func(tb testing.TB, env detsim.Env) {
		parent, cancel := context.WithCancel(env.Context())
		child, stop := env.Clock.WithTimeout(parent, time.Minute)
		defer stop()
		grandchild, stop := env.Clock.WithTimeout(child, time.Minute)
		defer stop()
		cancel()
		require.ErrorIs(tb, child.Err(), context.Canceled)
		require.ErrorIs(tb, grandchild.Err(), context.Canceled)
	})
}

func TestNothingIsEarlyWhenAClockSlowsDown(t *testing.T) {
	const wait = 10 * time.Second
	simtest.Run(t, func(t *simtest.T) {
		var woken atomic.Int32
		host := t.Host("a", func(env detsim.Env) error {
			woke := func() {
				woken.Add(1)
				assert.GreaterOrEqual(t, env.Clock.Monotonic(), wait)
			}
			ctx, cancel := env.Clock.WithTimeout(env.Context(), wait)
			defer cancel()
			env.Clock.AfterFunc(wait, woke)
			env.Clock.Every(wait, woke)
			env.Go("sleep", func() { env.Clock.Sleep(wait); woke() })
			env.Go("wait", func() { env.Wait(wait); woke() })
			env.Go("context", func() { env.Wait(detsim.Forever, detsim.Done(ctx)); woke() })
			env.Go("read", func() {
				socket, err := env.Net.ListenPacket("udp", ":1")
				require.NoError(t, err)
				require.NoError(t, socket.SetDeadline(env.Clock.Now().Add(wait)))
				_, _, err = socket.ReadFrom(make([]byte, 1))
				require.ErrorIs(t, err, os.ErrDeadlineExceeded)
				woke()
			})
			env.Wait(detsim.Forever)
			return nil
		})
		t.Env().Clock.Sleep(time.Second)
		t.Inject(simtest.Fault{Kind: simtest.ClockDrift, Hosts: []*simtest.Host{host}, By: -time.Second / 10})
		t.Env().Clock.Sleep(wait + time.Second)
		require.EqualValues(t, 6, woken.Load())
	}, calm...)
}
