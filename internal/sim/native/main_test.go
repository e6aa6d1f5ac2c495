package native_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

var long = flag.Bool("long", false, "run 10,000 seeds in the test of memory")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// trial is one run, below simtest so that tests can see its digest and failure.
type trial struct {
	seed     uint64
	settings map[string]string
	faults   []kernel.Fault
	record   func(kernel.Record)
	options  native.Options
}

type sim struct{ *world.World }

func (tr trial) run(tb testing.TB, main func(sim)) kernel.Result {
	simtest.RequireNative(tb)
	w := world.New(kernel.New(kernel.Config{
		Seed: tr.seed, Plan: kernel.Plan{Settings: tr.settings, Faults: tr.faults}, Record: tr.record,
		TimeLimit: 1000 * time.Hour, Watchdog: time.Minute,
	}))
	return native.Run(w, tr.options, func(*world.Boot) { main(sim{w}) })
}

// passes runs main on enough seeds to meet each strategy.
func passes(t *testing.T, main func(sim)) {
	t.Helper()
	for seed := range uint64(30) {
		require.Nil(t, trial{seed: seed}.run(t, main).Failure, "seed %d", seed)
	}
}

func fails(t *testing.T, property string, main func(sim)) *kernel.Failure {
	t.Helper()
	f := trial{}.run(t, main).Failure
	require.NotNil(t, f)
	require.Equal(t, property, f.Property, f.Message)
	return f
}

// host starts one whose process lives on after main returns.
func (s sim) host(name string, main func()) *world.Host {
	h, err := s.AddHost(name, func(*world.Boot) error {
		main()
		select {}
	})
	if err != nil {
		panic(err)
	}
	return h
}

func (s sim) kill(name string) {
	s.Script(kernel.Fault{Kind: world.Kill, Hosts: []string{name}})
}

// observe makes values a part of the digest.
func (s sim) observe(values ...any) {
	s.Kernel.Emit(kernel.Event{Kind: kernel.KindAction, Peer: kernel.NoHost, A: int64(kernel.HashString(fmt.Sprint(values...)))}, "")
}

func settle() { time.Sleep(time.Second) }
