package stdctx

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCancellingCallsBackAtOnce(t *testing.T) {
	type key struct{}
	root, cancel := context.WithCancelCause(t.Context())
	timed, stop := context.WithTimeout(context.WithValue(root, key{}, 1), time.Hour)
	defer stop()
	orphan, release := context.WithCancel(context.Background())
	defer release()

	calls := 0
	_, ok := Notify(timed, func() { calls++ })
	require.True(t, ok)
	removed, _ := Notify(timed, func() { calls += 100 })
	removed.Remove()
	_, ok = Adopt(timed, orphan)
	require.True(t, ok)

	why := errors.New("why")
	cancel(why)
	require.Equal(t, 1, calls)
	require.ErrorIs(t, orphan.Err(), context.Canceled)
	require.Equal(t, why, context.Cause(orphan))
	_, ok = Notify(timed, func() {})
	require.False(t, ok, "it has ended")
}

func TestAForeignContextIsDeclined(t *testing.T) {
	_, ok := Notify(&keySpy{done: make(chan struct{})}, func() {})
	require.False(t, ok)
	_, ok = Notify(context.WithoutCancel(t.Context()), func() {})
	require.False(t, ok)
}
