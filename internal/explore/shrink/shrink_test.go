package shrink

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// model stands in for a simulation. It loses data if b is killed, operation 7 is
// performed and there are at least 3 nodes. Without the kill, it breaks another property.
func model(_ uint64, plan kernel.Plan, _ uint64) kernel.Result {
	const ops = 20
	r := kernel.Result{Faults: plan.Faults, Ops: []kernel.OpCount{{Name: "client", Count: ops}}, Time: time.Minute}
	for _, name := range []string{"nodes", "fixed"} {
		n, _ := strconv.ParseInt(plan.Settings[name], 10, 64)
		r.Settings = append(r.Settings, kernel.Setting{Name: name, N: n, Min: 1})
		r.Events += 10 * uint64(n)
	}
	performs := func(n int) bool { return plan.DropOp == nil || !plan.DropOp("client", n) }
	for n := range ops {
		if performs(n) {
			r.Events += 10
		}
	}
	switch {
	case !slices.ContainsFunc(plan.Faults, func(f kernel.Fault) bool { return f.Kind == "kill" && slices.Contains(f.Hosts, "b") }):
		r.Failure = &kernel.Failure{Property: "Other"}
	case performs(7) && r.Settings[0].N >= 3:
		r.Failure = &kernel.Failure{Property: "Durability"}
	}
	return r
}

func problem(run func(uint64, kernel.Plan, uint64) kernel.Result) Problem {
	plan := kernel.Plan{Settings: map[string]string{"nodes": "9", "fixed": "5"}}
	for i := range 30 {
		plan.Faults = append(plan.Faults, kernel.Fault{
			Time: time.Duration(i) * time.Second, Kind: []string{"kill", "pause"}[i%2], Hosts: []string{"a", "b", "c"}[i%3:], For: time.Second,
		})
	}
	r := model(1, plan, 0)
	return Problem{
		Case: saved.CaseOf(1, nil, &r), Result: r, Fixed: map[string]string{"fixed": "5"},
		Run: func(a Attempt) kernel.Result {
			return run(a.Seed, kernel.Plan{Settings: a.Override(nil), Explicit: true, Faults: a.Faults, DropOp: saved.DropOp(a.Keep)}, a.MaxEvents)
		},
		Cause: func(r *kernel.Result) string { return r.Failure.Property }, Spent: allow(2000),
	}
}

func allow(most int) func(int) float64 {
	return func(runs int) float64 { return float64(runs) / float64(most) }
}

func TestShrinkFindsTheSmallestCaseOfTheSameCause(t *testing.T) {
	p := problem(model)
	small := Shrink(p)
	require.Equal(t, "Durability", small.Result.Failure.Property)
	require.Len(t, small.Faults, 1)
	require.Equal(t, []string{"b"}, small.Faults[0].Hosts)
	require.Equal(t, "7", small.Keep["client"].String())
	require.Equal(t, map[string]string{"nodes": "3", "fixed": "5"}, small.Settings)
	require.Equal(t, problem(model).Result.Faults, p.Result.Faults, "the original is left alone")
}

func TestShrinkWithNoTimeReturnsTheOriginal(t *testing.T) {
	p := problem(model)
	p.Spent = func(int) float64 { return 1 }
	small := Shrink(p)
	require.Zero(t, small.Runs)
	require.Len(t, small.Faults, 30)
}

func TestShrinkStopsAtAStuckRun(t *testing.T) {
	small := Shrink(problem(func(uint64, kernel.Plan, uint64) kernel.Result {
		return kernel.Result{Failure: &kernel.Failure{Property: kernel.PropertyStuck}}
	}))
	require.Equal(t, 1, small.Runs)
	require.Equal(t, "Durability", small.Result.Failure.Property)
}

// The step in which a run is cut short may still fail, but its last events are
// missing from the digest, so a saved file would not replay it.
func TestShrinkRejectsARunThatWasCutShort(t *testing.T) {
	p := problem(func(seed uint64, plan kernel.Plan, maxEvents uint64) kernel.Result {
		r := model(seed, plan, 0)
		r.Events = maxEvents + 1
		return r
	})
	require.Len(t, Shrink(p).Faults, 30)
}

func TestMoreCoresChangeOnlyTheSpeed(t *testing.T) {
	for _, runs := range []int{7, 60, 400} {
		p := problem(model)
		p.Spent = allow(runs)
		alone := Shrink(p)
		p.Width = 5
		wide := Shrink(p)
		require.Equal(t, alone.Case, wide.Case)
		require.Equal(t, alone.Runs, wide.Runs)
		require.LessOrEqual(t, wide.Runs, runs)
	}
}

func TestOneCauseGivesAnotherItsStart(t *testing.T) {
	p, leads := problem(model), map[string]saved.Case{}
	p.Strayed = func(cause string, c saved.Case) { leads[cause] = c }
	lead := Shrink(p).Case
	require.Len(t, leads, 1)
	require.Contains(t, leads, "Other")

	p.Lead, p.Spent = &lead, allow(1)
	require.Len(t, Shrink(p).Faults, 1)
	p.Lead = new(leads["Other"])
	require.Len(t, Shrink(p).Faults, 30, "a lead that fails in another way is refused")
}

// failingIf is the problem of a run that fails whenever its plan matches.
func failingIf(matches func(seed uint64, plan kernel.Plan) bool, faults ...kernel.Fault) Problem {
	p := problem(func(seed uint64, plan kernel.Plan, _ uint64) kernel.Result {
		r := kernel.Result{Faults: plan.Faults, Events: 100, Time: time.Minute}
		if text, ok := plan.Settings[kernel.SettingReseed]; ok {
			r.Settings = []kernel.Setting{{Name: kernel.SettingReseed, Choices: []string{text}}}
		}
		if matches(seed, plan) {
			r.Failure = &kernel.Failure{Property: "Durability"}
		}
		return r
	})
	p.Case = saved.Case{Seed: 1, Faults: faults}
	p.Result = p.Run(Attempt{Case: p.Case})
	return p
}

func TestAHoldKeepsOnlyWhatItNeeds(t *testing.T) {
	shrunk := func(needs func(kernel.Fault) bool) kernel.Fault {
		hold := kernel.Fault{Type: kernel.Held, Kind: "hold/here", Hosts: []string{"a"}, For: time.Second, Crash: kernel.Crash{Kind: "kill", For: time.Second}}
		p := failingIf(func(_ uint64, plan kernel.Plan) bool { return slices.ContainsFunc(plan.Faults, needs) }, hold)
		p.Spent = allow(20)
		return Shrink(p).Faults[0]
	}
	delay := shrunk(func(f kernel.Fault) bool { return f.For >= 10*time.Millisecond })
	require.Empty(t, delay.Crash)
	require.Less(t, delay.For, 40*time.Millisecond)
	require.Zero(t, shrunk(func(f kernel.Fault) bool { return f.Crash.Kind != "" }).For)
}

func TestTheTurnIsFoundWithinTheBudget(t *testing.T) {
	var faults []kernel.Fault
	for i := range time.Duration(3) {
		faults = append(faults, kernel.Fault{Time: (i + 1) * time.Second, Kind: "kill", Hosts: []string{"a"}})
	}
	// The run needs its own luck up to the second fault.
	p := failingIf(func(seed uint64, plan kernel.Plan) bool {
		when, _, _ := strings.Cut(plan.Settings[kernel.SettingReseed], "/")
		from, err := time.ParseDuration(when)
		return seed == 1 && assert.ObjectsAreEqual(faults, plan.Faults) && (err != nil || from > faults[1].Time)
	}, faults...)
	p.Spent = allow(200)
	small := Shrink(p)
	require.LessOrEqual(t, small.Runs, 200)
	require.Equal(t, &Turn{
		Likely:   &Odds{From: faults[1].Time + 1, After: &faults[1], Failed: 10},
		Unlikely: &Odds{From: faults[0].Time + 1, After: &faults[0]},
	}, small.Turn)

	p.Spent = allow(50)
	require.Nil(t, Shrink(p).Turn, "so few runs all go to shrinking")
}
