package subjects

import (
	"errors"
	"flag"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// slowBoot stands for an edit that moves everything which a host does.
var slowBoot = flag.Duration("slow-boot", 0, "how long the host of TestNarrowWindow takes to start")

// TestNarrowWindow fails if its host crashes in one stretch of 50ms. With -how=fixed it
// does not, and with -how=other or -how=known it fails there in another way.
func TestNarrowWindow(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		// The range of the second setting depends on the first.
		if most := t.Int("most", 1, 9); t.Int("more", most, most+1) < most {
			t.Fatal("the settings are out of range")
		}
		exposed := false
		a := t.Host("a", func(env detsim.Env) error {
			if exposed && *how != "fixed" {
				t.Violate("Durability"+*how, errors.New("a write was lost"))
			}
			env.Clock.Sleep(time.Second + *slowBoot)
			exposed = true
			env.Clock.Sleep(50 * time.Millisecond)
			exposed = false
			return idle(env)
		})
		workloads.Run(t, workloads.Crashes([]*simtest.Host{a}))
	}, simtest.Buggify(0, 0), simtest.Known("known", func(f *simtest.Failure) bool { return f.Property == "Durabilityknown" }))
}

// TestTwoFailures fails in two simulations, with the same words on the same line.
func TestTwoFailures(t *testing.T) {
	skipUnlessChosen(t)
	for _, name := range []string{"one", "two"} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, func(t *simtest.T) {
				t.Attach("notes.txt", func(w io.Writer) error {
					_, err := io.WriteString(w, name)
					return err
				})
				t.Fatal("it fails")
			})
		})
	}
}

// TestMovedLines loses an update, in code that -how=moved puts on other lines.
func TestMovedLines(t *testing.T) {
	skipUnlessChosen(t)
	simtest.RequireNative(t)
	simtest.Run(t, func(t *simtest.T) {
		var mu sync.Mutex
		var all sync.WaitGroup
		n := 0
		for range 2 {
			if *how != "moved" {
				all.Go(func() {
					mu.Lock()
					was := n
					mu.Unlock()
					mu.Lock()
					n = was + 1
					mu.Unlock()
				})
			} else {
				all.Go(func() {
					mu.Lock()
					was := n
					mu.Unlock()
					mu.Lock()
					n = was + 1
					mu.Unlock()
				})
			}
		}
		all.Wait()
		if n != 2 {
			t.Fatal("an update was lost")
		}
	}, simtest.Buggify(0, 0))
}

// TestMovedHold needs a hold at the second of two locks, which -how=moved puts on another line.
func TestMovedHold(t *testing.T) {
	skipUnlessChosen(t)
	simtest.RequireNative(t)
	simtest.Run(t, func(t *simtest.T) {
		torn := false
		a := t.Process("a", func() {
			var mu sync.Mutex
			for range time.Tick(100 * time.Millisecond) {
				var began time.Time
				if *how != "moved" {
					mu.Lock()
					began = time.Now()
					mu.Unlock()
					mu.Lock()
				} else {
					mu.Lock()
					began = time.Now()
					mu.Unlock()
					mu.Lock()
				}
				torn = torn || time.Since(began) > time.Millisecond
				mu.Unlock()
			}
		})
		workloads.Run(t, workloads.Failpoints([]*simtest.Host{a}))
		if torn {
			t.Fatal("it was held between the locks")
		}
	}, simtest.Buggify(0, 0), simtest.Set("switching", "never"))
}

var typedSite = buggify.NewSite("subjects/typed-site")

// TestTypedSite fails only if a saved failure makes its site fire.
func TestTypedSite(t *testing.T) {
	skipUnlessChosen(t)
	simtest.Run(t, func(t *simtest.T) {
		t.Host("Store", func(env detsim.Env) error {
			if typedSite.Fire(env.Context()) {
				t.Error("the site fired")
			}
			return nil
		}).Wait()
	}, simtest.Buggify(0, 0), simtest.Seeds(1))
}
