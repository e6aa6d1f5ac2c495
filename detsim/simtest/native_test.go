package simtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/native"
)

// verdict records how a helper ends a test.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Skip(args ...any)  { v.text = "skip: " + fmt.Sprint(args...) }
func (v *verdict) Fatal(args ...any) { v.text = "fatal: " + fmt.Sprint(args...) }

func (v *verdict) Fatalf(format string, args ...any) { v.Fatal(fmt.Sprintf(format, args...)) }

func TestRequireNative(t *testing.T) {
	for value, want := range map[string]string{
		"":    `skip: needs native mode: run it with "go tool detsim test"`,
		"1":   `fatal: needs native mode: run it with "go tool detsim test"`,
		"yes": `fatal: DETSIM_REQUIRE_NATIVE is "yes": want 0 or 1`,
	} {
		if native.Enabled() {
			want = ""
		}
		t.Setenv("DETSIM_REQUIRE_NATIVE", value)
		v := &verdict{TB: t}
		simtest.RequireNative(v)
		assert.Equal(t, want, v.text)
	}
}

func TestNativeCleanupsRunAfterAHostFails(t *testing.T) {
	simtest.RequireNative(t)
	var mu sync.Mutex
	var ran []string
	mustFail(t, "Panic", func(t *simtest.T) {
		ran = nil
		t.Cleanup(func() { ran = append(ran, fmt.Sprint("first: ", t.Context().Err())) })
		t.Cleanup(func() {
			mu.Lock()
			ran = append(ran, "second")
			time.Sleep(time.Second)
			ran = append(ran, "after a wait")
		})
		t.Host("a", explode)
		mu.Lock()
		select {}
	})
	assert.Equal(t, []string{"second", "first: context canceled"}, ran)
	assert.True(t, mu.TryLock())
}

func TestNativeRealIO(t *testing.T) {
	simtest.RequireNative(t)
	name := filepath.Join(t.TempDir(), "file")
	write := func(t *simtest.T) {
		t.Host("a", func(detsim.Env) error { return os.WriteFile(name, nil, 0o644) })
		time.Sleep(time.Second)
	}
	mustFail(t, "Escape", write)
	require.NoFileExists(t, name)
	simtest.Run(t, write, simtest.AllowRealIO(), simtest.Seeds(1))
	require.FileExists(t, name)
}

// requireProcesses skips a test that calls T.Process through Search.
func requireProcesses(t *testing.T) {
	t.Helper()
	simtest.RequireNative(t)
	if !native.HasProcesses {
		t.Skip("needs Linux")
	}
}
