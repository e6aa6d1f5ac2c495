//go:build (amd64 || arm64) && !go1.28

package goroutine

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func init() { Prepare() }

func TestAPanicIsSeenUntilItIsRecovered(t *testing.T) {
	s := Current()
	assert.True(t, s.Ordinary())
	defer func() {
		assert.Equal(t, "boom", s.Panic())
		func() {
			for range 2 { // The runtime keeps a record while it runs calls deferred in a loop.
				defer func() { assert.Equal(t, "boom", s.Panic()) }()
			}
		}()
		assert.NotNil(t, recover())
		assert.Nil(t, s.Panic())
	}()
	panic("boom")
}

func TestGoexitIsNoPanic(t *testing.T) {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		defer wg.Done()
		defer func() { assert.Nil(t, Current().Panic()) }()
		defer runtime.Goexit()
		panic("cancelled")
	}()
	wg.Wait()
}

func TestNestedThreadLocksAreUndone(t *testing.T) {
	s := Current()
	runtime.LockOSThread()
	runtime.LockOSThread()
	assert.False(t, s.Ordinary())
	s.UnlockThread()
	assert.True(t, s.Ordinary())
}
