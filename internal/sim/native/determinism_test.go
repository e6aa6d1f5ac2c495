package native_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"log"
	"log/slog"
	"maps"
	mathrand "math/rand"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
)

type node struct{ id int }

var (
	registry   = pointerMap(40)
	globalSeed = maphash.MakeSeed()
	globalPool = sync.Pool{New: func() any { return &node{rand.Int()} }}

	lazyOnce  sync.Once
	lazyToken uint64
	lazyValue = sync.OnceValue(func() uint64 { return rand.Uint64() })

	cacheLock sync.Mutex
	cache     = map[int]int{}
)

func pointerMap(n int) map[*node]int {
	m := map[*node]int{}
	for i := range n {
		m[&node{i}] = i
	}
	return m
}

// noisy does what only a recorded run would see.
type noisy struct{ mu sync.Mutex }

func (n *noisy) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	globalPool.Put(&node{})
	return fmt.Sprint(rand.Int(), slices.Collect(maps.Values(registry)))
}

// sources are the ways in which Go code varies from run to run.
var sources = map[string]func(s sim){
	"goroutines": func(s sim) {
		var wg sync.WaitGroup
		var mu sync.RWMutex
		for i := range 8 {
			wg.Go(func() {
				mu.Lock()
				s.observe(i)
				mu.Unlock()
				runtime.Gosched()
				s.observe(i)
			})
		}
		wg.Wait()
	},
	"select": func(s sim) {
		c := make(chan int)
		close(c)
		for range 30 {
			select {
			case <-c:
				s.observe("first")
			case <-c:
				s.observe("second")
			}
		}
	},
	"timers": func(s sim) {
		for i := range 8 {
			time.AfterFunc(time.Millisecond, func() { s.observe(i, time.Now()) })
		}
		settle()
	},
	"string keys": func(s sim) {
		m := map[string]int{}
		for i := range 2000 {
			m[strconv.Itoa(i)] = i
		}
		s.observe(slices.Collect(maps.Values(m)))
	},
	"pointer keys": func(s sim) {
		m := pointerMap(2000)
		maps.DeleteFunc(m, func(_ *node, i int) bool { return i%3 == 0 })
		s.observe(slices.Collect(maps.Values(m)), slices.Collect(maps.Values(maps.Clone(m))))
	},
	"other addresses in keys": func(s sim) {
		type pair struct {
			name string
			c    chan int
		}
		boxed, pairs := map[any]int{}, make(map[pair]int, 100)
		for i := range 50 {
			boxed[&node{}], pairs[pair{"", make(chan int)}] = i, i
		}
		s.observe(slices.Collect(maps.Values(boxed)), slices.Collect(maps.Values(pairs)))
		for _, value := range reflect.ValueOf(boxed).Seq2() {
			s.observe(value.Int())
		}
	},
	"a map filled at start-up": func(s sim) { s.observe(slices.Collect(maps.Values(registry))) },
	"sync.Map": func(s sim) {
		var m sync.Map
		for i := range 50 {
			m.Store(&node{}, i)
		}
		for _, value := range m.Range {
			s.observe(value)
		}
	},
	"sync.Pool": func(s sim) {
		for range 3 {
			n := globalPool.Get().(*node)
			s.observe(n.id)
			globalPool.Put(n)
			runtime.GC()
		}
	},
	"cancellation": func(s sim) {
		parent, cancel := context.WithCancel(context.Background())
		for i := range 30 {
			context.AfterFunc(parent, func() { s.observe(i) })
		}
		cancel()
		settle()
	},
	"math/rand": func(s sim) {
		var odd [3]byte
		_, _ = mathrand.Read(odd[:]) //nolint:staticcheck // Old code still calls it.
		s.observe(odd, mathrand.Int(), rand.Int(), maphash.String(globalSeed, "x"), maphash.String(maphash.MakeSeed(), "x"))
	},
	"crypto": func(s sim) {
		key, _ := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
		signature, _ := ecdsa.SignASN1(cryptorand.Reader, key, make([]byte, 32))
		s.observe(signature, cryptorand.Text())
	},
	"first use": func(s sim) {
		lazyOnce.Do(func() { lazyToken = rand.Uint64() })
		if len(cache) == 0 {
			cacheLock.Lock()
			var inner sync.Mutex
			for i := range 100 {
				inner.Lock()
				cache[i] = i
				inner.Unlock()
			}
			cacheLock.Unlock()
		}
		text, _ := json.Marshal(struct{ A map[string]int }{})
		s.observe(text, lazyToken, lazyValue(), rand.Int(), runtime.GOMAXPROCS(0), runtime.NumCPU())
	},
	"logging": func(s sim) {
		slog.Info("state", "value", &noisy{})
		slog.With("value", &noisy{}).Info("state")
		log.Print("plain")
		s.observe(rand.Int(), globalPool.Get())
	},
}

func TestEachSourceFollowsTheSeed(t *testing.T) {
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			digests := map[uint64]bool{}
			for seed := range uint64(10) {
				first := trial{seed: seed}.run(t, source)
				require.Nil(t, first.Failure)
				recorded := trial{seed: seed, record: func(kernel.Record) {}}.run(t, source)
				require.Equal(t, first.Digest, recorded.Digest, "seed %d", seed)
				digests[first.Digest] = true
			}
			assert.Greater(t, len(digests), 4, "seeds should differ")
		})
	}
}

func allSources(s sim) {
	var wg sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(sources)) {
		wg.Add(1)
		s.host(fmt.Sprint("h", i), func() {
			sources[name](s)
			wg.Done()
		})
	}
	wg.Wait()
}

func TestAFreshProcessAgrees(t *testing.T) {
	simtest.RequireNative(t)
	digest := func(seed uint64) string {
		r := trial{seed: seed, settings: map[string]string{"switching": "often"}}.run(t, allSources)
		require.Nil(t, r.Failure)
		return fmt.Sprintf("digest %x\n", r.Digest)
	}
	if seed, err := strconv.ParseUint(os.Getenv("CHILD_SEED"), 10, 64); err == nil {
		fmt.Print(digest(seed))
		return
	}
	for seed := range uint64(8) {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fmt.Sprint("CHILD_SEED=", seed), fmt.Sprint("GOMAXPROCS=", 1+seed),
			fmt.Sprint("GOGC=", 1+20*seed), "TZ=Asia/Kolkata")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), digest(seed), "seed %d", seed)
	}
}

func TestTheFixedHashSpreadsShortKeys(t *testing.T) {
	simtest.RequireNative(t)
	for _, seed := range []maphash.Seed{globalSeed, maphash.MakeSeed(), maphash.MakeSeed()} {
		hashes := map[uint64]bool{}
		for n := range 100 {
			hashes[maphash.Bytes(seed, make([]byte, n))] = true
		}
		assert.Len(t, hashes, 100)
	}
}

// The log behind a map with pointer keys must never change what a range yields.
func TestPointerKeyedMapsMatchAModel(t *testing.T) {
	passes(t, func(sim) {
		var keys [300]node
		var model [300]int
		m := map[*node]int{}
		for step := 1; step < 3000; step++ {
			i := rand.N(len(keys))
			keys[i].id = i
			switch op := rand.N(1000); {
			case op < 600:
				m[&keys[i]], model[i] = step, step
			case op < 970:
				delete(m, &keys[i])
				model[i] = 0
			case op < 972:
				clear(m)
				clear(model[:])
			case op < 980:
				m = maps.Clone(m)
			default:
				var seen [300]int
				for key, value := range m {
					seen[key.id] += value
					if victim := rand.N(len(keys)); victim < 30 && seen[victim] == 0 {
						delete(m, &keys[victim])
						model[victim] = 0
					}
				}
				assert.Equal(t, model, seen)
			}
		}
	})
}
