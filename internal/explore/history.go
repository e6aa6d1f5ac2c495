package explore

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dst/dst/internal/explain/testbin"
)

// history is what the simulations of one test have in common.
type history struct {
	mu    sync.Mutex
	calls int
	// simulated names, for a top-level test, the tests in it that have run simulations.
	simulated []string
	// misfits holds, for each saved failure, the names that fit none of the test's simulations so
	// far. All are tried, since a file does not say which one it was saved from.
	misfits map[string]*misfits
}

type misfits struct {
	names []string
	// mistaken says that the names must be typing mistakes.
	mistaken bool
}

func (b *binaryState) historyOf(tb testing.TB) *history {
	h, known := b.histories.LoadOrStore(tb, &history{misfits: map[string]*misfits{}})
	if !known {
		tb.Cleanup(func() { b.histories.Delete(tb) })
	}
	return h.(*history)
}

// addCall returns how many simulations came before this one.
func (h *history) addCall() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	return h.calls - 1
}

// addSimulated notes that test has run a simulation, and reports whether it is the first to.
func (h *history) addSimulated(test string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.simulated = append(h.simulated, test)
	return len(h.simulated) == 1
}

// noteMisfits takes the names in a saved failure that one run did not have. Those
// that no run had are reported when the test ends.
func (h *history) noteMisfits(tb testing.TB, path string, names []string, mistaken bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.misfits[path]; m != nil {
		m.names = slices.DeleteFunc(m.names, func(name string) bool { return !slices.Contains(names, name) })
		m.mistaken = m.mistaken && mistaken
		return
	}
	m := &misfits{names, mistaken}
	h.misfits[path] = m
	tb.Cleanup(func() {
		if len(m.names) == 0 {
			return
		}
		err := fmt.Errorf("%s names what this run does not have: %s", path, strings.Join(m.names, ", "))
		if m.mistaken && !tb.Skipped() {
			tb.Errorf("detsim: %v; correct or remove each, since the file may not be testing what it was meant to", err)
		} else {
			testbin.Warn(err)
		}
	})
}
