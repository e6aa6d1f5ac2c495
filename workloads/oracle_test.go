package workloads_test

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/rafttest/broken"
	"github.com/dst/dst/internal/rafttest/raftspec"
	"github.com/dst/dst/internal/rafttest/tlc"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/workloads/raftcheck"
	"github.com/dst/dst/workloads/raftdriver"
	"github.com/dst/dst/workloads/raftdriver/raftcore"
)

// These tests are of the oracle itself: that the driver reaches everything, and
// that the checkers, the Go model and TLC refuse what they should.

var invariants = []string{
	raftcheck.ElectionSafety, raftcheck.LogMatching, raftcheck.LeaderCompleteness, raftcheck.StateMachineSafety,
}

func exploring(config raft.Config, conformant bool) func(*simtest.T) {
	return func(t *simtest.T) {
		raftdriver.Explore(t, raftdriver.Config{New: coreNodes(t, config), Conformant: conformant})
	}
}

func TestDriverReachesEveryAction(t *testing.T) {
	for name, run := range map[string]func(*simtest.T){
		"default": exploring(raft.Config{}, false), "conformant": exploring(raftcore.Conformant(), true),
	} {
		found := simtest.Search(t, run, simtest.Seeds(100))
		require.Nil(t, found.Failure)
		probes := 0
		for probe, runs := range found.Counts {
			if strings.HasPrefix(probe, "raftdriver/") {
				probes++
				assert.Positive(t, runs, "runs of the %s configuration that reach %s", name, probe)
			}
		}
		assert.Equal(t, 9+14, probes, "nine actions, and the branches of Receive")
	}
}

func TestDriverCatchesBrokenAdapters(t *testing.T) {
	for _, defect := range driverBreaks {
		t.Run(defect, func(t *testing.T) {
			options := []simtest.Option{simtest.Seeds(500), simtest.Set("break", defect)}
			found := simtest.Search(t, exploring(raftcore.Conformant(), true), options...)
			require.NotNil(t, found.Failure)
			assert.Contains(t, append(invariants, "Specification"), found.Failure.Property)
			if defect == broken.ForgetVote {
				return // too rare a double vote for so few seeds; the model sees the first lost one
			}

			found = simtest.Search(t, exploring(raft.Config{}, false), options...)
			require.NotNil(t, found.Failure)
			assert.Contains(t, invariants, found.Failure.Property)

			rejoin := raftdriver.Scenarios()[4]
			for seed := range uint64(10) {
				found = simtest.Search(t, func(t *simtest.T) {
					rejoin.Run(t, raftdriver.Config{New: coreNodes(t, raft.Config{})})
				}, append(options, simtest.FirstSeed(seed), simtest.Seeds(1))...)
				require.NotNil(t, found.Failure, "%s, seed %d", rejoin.Name, seed)
				assert.Contains(t, invariants, found.Failure.Property)
			}
		})
	}
}

// departures are safe, but each leaves the specification in one way.
func departures() map[string]raft.Config {
	batching, pipelining, preVote := raftcore.Conformant(), raftcore.Conformant(), raftcore.Conformant()
	batching.MaxAppendEntries, pipelining.MaxInflight, preVote.DisablePreVote = 8, 8, false
	return map[string]raft.Config{"batching": batching, "pipelining": pipelining, "pre-vote": preVote}
}

func TestModelRefusesWhatNoInvariantDoes(t *testing.T) {
	for name, config := range departures() {
		found := simtest.Search(t, exploring(config, true), simtest.Seeds(20))
		require.NotNil(t, found.Failure, name)
		assert.Equal(t, "Specification", found.Failure.Property, name)
		assert.Nil(t, simtest.Search(t, exploring(config, false), simtest.Seeds(20)).Failure, name)
	}
}

// traceOf returns the exported trace of one short seed, and whether it failed.
func traceOf(t *testing.T, seed uint64, config raft.Config, defect string) (text []byte, failed bool) {
	t.Helper()
	var trace bytes.Buffer
	found := simtest.Search(t, func(t *simtest.T) {
		trace.Reset()
		raftdriver.Explore(t, raftdriver.Config{New: coreNodes(t, config), Conformant: true, Trace: &trace})
	}, simtest.FirstSeed(seed), simtest.Seeds(1), simtest.Set("break", defect),
		simtest.Set("nodes", strconv.FormatUint(3+seed%3, 10)), simtest.Set("steps", "300"))
	return trace.Bytes(), found.Failure != nil
}

func TestTraceDependsOnlyOnTheSeed(t *testing.T) {
	first, _ := traceOf(t, 7, raftcore.Conformant(), "")
	again, _ := traceOf(t, 7, raftcore.Conformant(), "")
	other, _ := traceOf(t, 10, raftcore.Conformant(), "")
	assert.Equal(t, first, again)
	assert.NotEqual(t, first, other)
}

// firstTraces returns the first traces, counting up from seed 1, that are wanted.
func firstTraces(t *testing.T, n int, config raft.Config, defect string, wanted func(*raftspec.Trace, bool) bool) []*raftspec.Trace {
	t.Helper()
	var traces []*raftspec.Trace
	for seed := uint64(1); len(traces) < n; seed++ {
		require.Less(t, seed, uint64(10_000), "too few seeds give such a trace")
		text, failed := traceOf(t, seed, config, defect)
		trace, _, err := raftspec.ReadTrace(bytes.NewReader(text))
		require.NoError(t, err)
		if wanted(trace, failed) {
			traces = append(traces, trace)
		}
	}
	return traces
}

// upheavals counts restarts, and steps that replace entries.
func upheavals(trace *raftspec.Trace) (restarts, truncations int) {
	lengths := map[string]uint64{}
	for _, a := range trace.Actions {
		if a.After == nil {
			continue
		}
		if a.Name == raftspec.Restart {
			restarts++
		} else if a.After.LogLength-uint64(len(a.After.LogTail)) < lengths[a.After.Server] {
			truncations++
		}
		lengths[a.After.Server] = a.After.LogLength
	}
	return restarts, truncations
}

// TestTLC has TLC and the Go model judge the same traces. Both must stop at the
// same action, or at none.
func TestTLC(t *testing.T) {
	tools := tlc.FromEnvironment()
	if cmp.Or(tools.Jar, tools.Spec) == "" {
		t.Skip("set DETSIM_TLC_JAR and DETSIM_RAFT_TLA to check traces with TLC")
	}
	require.NoError(t, tools.Verify())
	judge := func(name string, trace *raftspec.Trace, legal bool) {
		t.Run(name, func(t *testing.T) {
			accepted, err := tools.Check(t.Context(), trace)
			require.NoError(t, err)
			allowed, reason := raftspec.Check(trace)
			assert.Equal(t, allowed, accepted, "actions accepted by the Go model, and by TLC")
			assert.Equal(t, legal, accepted == len(trace.Actions))
			restarts, truncations := upheavals(trace)
			t.Logf("%d nodes, %d restarts, %d truncations: TLC accepted %d of %d actions; the Go model's objection: %v",
				len(trace.Servers), restarts, truncations, accepted, len(trace.Actions), reason)
		})
	}

	for _, trace := range firstTraces(t, 20, raftcore.Conformant(), "", func(trace *raftspec.Trace, _ bool) bool {
		restarts, truncations := upheavals(trace)
		return restarts > 0 && truncations > 0
	}) {
		judge("accepts", trace, true)
	}

	failing := func(_ *raftspec.Trace, failed bool) bool { return failed }
	for _, defect := range driverBreaks {
		judge("rejects/"+defect, firstTraces(t, 1, raftcore.Conformant(), defect, failing)[0], false)
	}
	for _, name := range slices.Sorted(maps.Keys(departures())) {
		judge("rejects/"+name, firstTraces(t, 1, departures()[name], "", failing)[0], false)
	}
}
