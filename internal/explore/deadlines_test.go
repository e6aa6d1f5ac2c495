package explore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/sim/kernel"
)

// untimed hides the Deadline method of a *testing.T.
type untimed struct{ testing.TB }

func TestASlowRunawayIsRunOnlyOnce(t *testing.T) {
	for property, once := range map[string]bool{
		kernel.PropertyEventLimit: true, kernel.PropertyTaskLimit: true, kernel.PropertyMemoryLimit: true, kernel.PropertyAssertion: false,
	} {
		t.Setenv("TMPDIR", t.TempDir())
		runs, result := 0, kernel.Result{Failure: &kernel.Failure{Property: property}}
		r := newRunner(untimed{t}, DefaultOptions(), func(Setup) *Outcome { runs++; return &Outcome{Result: result} })
		r.flags = flags.Values{Shrink: 10 * time.Second}
		first := &Outcome{Trial: Trial{Seed: 1}, Result: result, took: 3 * time.Second}

		text := reporter{r}.explain(confirm(r, first, nil)).Text
		require.Contains(t, text, "saved:")
		require.Equal(t, once, runs == 0, "%s was run %d more times", property, runs)
	}
}
