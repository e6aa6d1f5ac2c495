package race_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/native"
)

// inParallel calls f n times in each of 8 goroutines.
func inParallel(n int, f func()) {
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range n {
				f()
			}
		})
	}
	wg.Wait()
}

var benchmarks = map[string]program{
	"json": func(detsim.Env) {
		value := map[string][]int{"a": {1, 2, 3}, "b": make([]int, 50)}
		inParallel(20, func() { must(0, json.Unmarshal(must(json.Marshal(value)), new(map[string][]int))) })
	},
	"mutex": func(detsim.Env) {
		var mu sync.Mutex
		counts := map[int]int{}
		inParallel(1000, func() { mu.Lock(); counts[len(counts)%100]++; mu.Unlock() })
	},
	"channel": func(detsim.Env) {
		c := make(chan int)
		go func() {
			for range c {
			}
		}()
		inParallel(1000, func() { c <- 1 })
		close(c)
	},
	"http": orderedByEnv["HTTP"],
}

// BenchmarkPrograms runs each program on the real machine and, in native mode, in a
// simulation. Compare the results with and without -race.
func BenchmarkPrograms(b *testing.B) {
	for _, name := range []string{"json", "mutex", "channel", "http"} {
		b.Run(name+"/real", func(b *testing.B) {
			for b.Loop() {
				benchmarks[name](detsim.NewEnv(context.Background()))
			}
		})
		b.Run(name+"/simulated", func(b *testing.B) {
			if !native.Enabled() {
				b.Skip("needs native mode")
			}
			simtest.Search(b, func(t *simtest.T) { homes["host"](t, benchmarks[name]) }, calm, simtest.Seeds(b.N))
		})
	}
}
