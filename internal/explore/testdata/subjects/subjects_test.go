// Package subjects holds tests that end badly, for package explore's own tests.
package subjects

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

var (
	how   = flag.String("how", "", "the way in which a subject goes wrong")
	plain = os.Getenv("OWN_MAIN") != ""
	_     = buggify.NewSite("subject/slow")
	// spoiled is set by a run, and checked by TestMain.
	spoiled atomic.Bool
)

func TestMain(m *testing.M) {
	if !plain {
		simtest.Main(m)
	}
	if m.Run() != 0 || spoiled.Load() {
		fmt.Println("TestMain objects")
		os.Exit(1)
	}
}

// skipUnlessChosen lets the package pass as a whole.
func skipUnlessChosen(t *testing.T) {
	if flag.Lookup("test.run").Value.String() == "" {
		t.SkipNow()
	}
}

// TestEnclosing reports seed 7, or what follows from it, to the wrong T.
func TestEnclosing(parent *testing.T) {
	parent.Run("sub", func(outer *testing.T) {
		if *how == "before" {
			outer.Error("the planted message")
		}
		var ran, bad atomic.Int64
		body := func(t *simtest.T) {
			ran.Add(1)
			if t.Seed() != 7 {
				return
			}
			bad.Add(1)
			switch *how {
			case "error":
				assert.Fail(outer, "the planted message")
			case "fatal":
				outer.Fatal("the planted message")
			case "task":
				t.Env().Go("task", func() { outer.Fatal("the planted message") })
				t.Env().Clock.Sleep(time.Second)
			case "skip":
				t.Env().Go("task", outer.SkipNow)
				t.Env().Clock.Sleep(time.Second)
			case "parent":
				parent.Error("the planted message")
			case "cleanup":
				outer.Cleanup(func() { outer.Error("the planted message") })
			case "main":
				spoiled.Store(true)
			case "search":
				outer.Error("the planted message")
			}
		}
		if *how == "search" {
			simtest.Search(outer, body)
			return
		}
		if *how == "counts in a clean-up" {
			outer.Cleanup(func() { assert.Contains(outer, []int64{11}, ran.Load()) })
		}
		simtest.Run(outer, body, simtest.Seeds(10))
		if *how == "after" || *how == "tally" && bad.Load() > 0 || *how == "counts" && ran.Load() < 10 {
			outer.Fatal("the planted message")
		}
	})
}

func TestExitsEarly(*testing.T) {
	if *how == "exit" {
		os.Exit(0)
	}
}

func die(t *simtest.T) {
	t.Outside(func() {
		switch *how {
		case "exit":
			syscall.Exit(0)
		case "kill":
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			time.Sleep(time.Hour)
		case "overflow":
			debug.SetMaxStack(1 << 20)
			fmt.Println(recurse(1))
		case "hang":
			time.Sleep(time.Hour)
		}
		new(sync.Mutex).Unlock()
	})
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func TestDies(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		if t.Seed() == 7 {
			die(t)
		}
	})
}

func TestDiesInConfirmation(t *testing.T) {
	skipUnlessChosen(t)
	runs := 0
	simtest.Run(t, func(t *simtest.T) {
		runs++
		if runs == 2 {
			die(t)
		}
		t.Fatal("the first finding")
	})
}

// TestDiesInShrinking survives the loss of its fault, but not of its operation.
func TestDiesInShrinking(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		t.Inject(simtest.Fault{Kind: simtest.Pause, Hosts: []*simtest.Host{t.Host("a", idle)}})
		t.Env().Clock.Sleep(time.Second)
		if !t.Op("vital") {
			die(t)
		}
		t.Fatal("the first finding")
	})
}

func idle(env detsim.Env) error {
	env.Wait(detsim.Forever)
	return nil
}

// blockForReal spins, which is stuck in either mode.
func blockForReal() {
	for n := 0; n >= 0; n = (n + 1) % 2 {
	}
}

func TestFailsThenDies(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		if t.Seed() == 7 {
			die(t)
		}
		require.NotEqual(t, uint64(3), t.Seed(), "the first finding")
	})
}

func TestSiblingDies(t *testing.T) {
	skipUnlessChosen(t)
	t.Run("fails", func(t *testing.T) { simtest.Run(t, func(t *simtest.T) { t.Fatal("the first finding") }) })
	t.Run("dies", TestDies)
}

func TestStuckTwice(t *testing.T) {
	skipUnlessChosen(t)
	t.Run("first", func(t *testing.T) { simtest.Run(t, func(*simtest.T) { blockForReal() }) })
	t.Run("second", func(t *testing.T) { simtest.Run(t, func(t *simtest.T) { t.Fatal("the second") }) })
}

func TestNames(t *testing.T) {
	skipUnlessChosen(t)
	long := strings.Repeat("x", 300)
	for _, name := range []string{"n<3", "n>3", "да", "не", "case", "CASE", long + "1", long + "2"} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, func(t *simtest.T) {
				for _, file := range []string{"a<b.txt", "A>b.txt"} {
					t.Attach(file, func(io.Writer) error { return nil })
				}
				t.Fail()
			}, simtest.Seeds(1))
		})
	}
}

func check(t testing.TB, ok bool) {
	t.Helper()
	require.True(t, ok)
}

func TestHelper(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		check(t, t.Seed() != 2)
		check(t, t.Seed() != 3)
	}, simtest.Seeds(4))
}

// TestSaved fails only if a saved failure gives it all that it asks for.
func TestSaved(t *testing.T) {
	t.Run("skipped", func(t *testing.T) { t.Skip() })
	t.Run("two words", func(t *testing.T) {
		simtest.Run(t, func(t *simtest.T) { t.Bool("first") }, simtest.Seeds(1))
		simtest.Run(t, func(t *simtest.T) {
			a := t.Host("a", idle)
			t.Env().Clock.Sleep(time.Second)
			if t.Int("nodes", 5, 9) == 3 && t.Setting("break") == "yes" && !t.Op("slow client") && a.Paused() {
				t.Fatal("all applied")
			}
		}, simtest.Seeds(1))
	})
}

func TestFreshReads(t *testing.T) {
	simtest.Run(t, func(*simtest.T) {}, simtest.FreshProcess(), simtest.Seeds(1))
}

func TestTwoCauses(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		check(t, t.Seed() != 2)
		check(t, t.Seed() != 3)
	}, simtest.Seeds(4), simtest.KeepGoing())
}
