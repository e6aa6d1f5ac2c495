package existing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// A test fails under every schedule only if it also fails with calmSeeds more. Once
	// calmTime has passed, fewestCalmSeeds will do.
	calmSeeds, fewestCalmSeeds, calmTime = 50, 6, 20 * time.Second
	// A test passes for real only if it does so realRuns times, or for realTime.
	realRuns, realTime = 20, 3 * time.Second
	// hangTime bounds the real run of a test that hangs under every seed. It most likely
	// does so for real too, and go test's timeout would be a long wait.
	hangTime = 20 * time.Second
)

// judge gives the verdict on one test, from its seeds and, if they leave a doubt, a real run.
type judge struct {
	*subject
	t      unplaced
	replay string // the command that explores this test alone
	result Result
}

// decide is the survey's Judge.
func (j *judge) decide(s *report.Sweep, skip string, reruns spec.Reruns) string {
	var actual *transcript
	switch {
	case j.ctx.Err() != nil:
	case s.Failed == 0 && s.Skipped > 0:
		actual = j.runForReal(j.name, testbin.Narrow(j.Run, j.name), j.realTimeout(j.timeout()))
		skip = j.weighSkips(s, skip, actual.root.outcome)
	case !reruns.Replaying() && s.Failed > 0 && failsAlike(s, s.Causes):
		actual = j.excuse(s, reruns)
		skip = notExplored + j.result.NotExplored
	}
	j.result.Seeds, j.result.Failed, j.result.Interrupted = s.Seeds, s.Failed, j.ctx.Err() != nil
	for _, c := range s.ByFirstSeed() {
		j.result.Causes = append(j.result.Causes, heading(c, s.Causes))
	}
	switch {
	case j.result.Interrupted:
	case actual != nil:
		actual.root.show(j.t)
	case j.Verbose() && s.Seeds > 0:
		j.transcribe(s, reruns).root.show(j.t)
	}
	if s.Failed > 0 {
		j.t.Errorf("detsim: failed with %d of %s", s.Failed, report.Counted(s.Seeds, "seed"))
	}
	return skip
}

// weighSkips is for a test that no seed failed, but that some did not finish.
func (j *judge) weighSkips(s *report.Sweep, skip string, actual outcome) string {
	why, ours := strings.CutPrefix(skip, notExplored)
	switch {
	case j.ctx.Err() != nil:
	case actual == failed:
		j.result.FailedOtherwise = "in a real run"
		j.t.Errorf("detsim: failed in a real run, which was made since %s did not finish the test\nreplay:   %s",
			report.Counted(s.Skipped, "seed"), j.replay)
	case s.Skipped < s.Seeds:
	case actual != passed:
		return why
	case ours:
		j.result.NotExplored = why
	default:
		j.result.NotExplored = "it passes for real, but skips itself in a simulation: " + why
		return notExplored + j.result.NotExplored
	}
	return skip
}

// excuse clears the failures of a test that passes for real but under no schedule,
// since the simulator must be to blame. It returns the real run if it does.
func (j *judge) excuse(s *report.Sweep, reruns spec.Reruns) *transcript {
	first, timeout := s.ByFirstSeed()[0], j.timeout()
	if j.Timeout == nil && hangs(first) {
		timeout = hangTime
	}
	actual := j.repeatForReal(j.realTimeout(timeout))
	if actual.root.outcome == failed {
		return nil
	}
	start := time.Now()
	calm, err := reruns.Calmly(calmSeeds, func(sofar *report.Sweep) bool {
		return !failsAlike(sofar, s.Causes) || sofar.Seeds >= fewestCalmSeeds && time.Since(start) > calmTime
	})
	if err != nil || j.ctx.Err() != nil || !failsAlike(calm, s.Causes) {
		return nil
	}
	j.result.NotExplored = "it fails with every seed, but not for real: " + difference(first)
	j.result.Replay = first.Example.Replay
	s.Causes, s.Failed, s.Skipped = nil, 0, s.Seeds
	return actual
}

// repeatForReal returns the last of some real runs, which end at the first to fail. A bug
// that every seed finds may show for real only now and then. Every other run has one
// processor, on which goroutines take turns as they do in a simulation.
func (j *judge) repeatForReal(timeout time.Duration) *transcript {
	until := time.Now().Add(min(realTime, cmp.Or(timeout/10, realTime)))
	for n := 1; ; n++ {
		var variables []string
		if n%2 == 0 {
			variables = []string{"GOMAXPROCS=1"}
		}
		actual := j.runForReal(j.name, testbin.Narrow(j.Run, j.name), timeout, variables...)
		if actual.root.outcome == failed {
			conditions := append(variables, "a timeout of "+timeout.Round(time.Millisecond).String())
			j.t.Logf("detsim: a real run of this test alone did not pass either, at try %d, with %s", n, strings.Join(conditions, " and "))
		}
		if actual.root.outcome != passed || n == realRuns || time.Now().After(until) {
			return actual
		}
	}
}

// firstLine is that of a cause's message.
func firstLine(c *report.Cause) string {
	message := c.Example.Message
	if kernel.EndsProcess(c.Property) && c.Example.Explained { // A note on the second run comes first.
		_, after, _ := strings.Cut(message, "\n\n")
		message = cmp.Or(after, message)
	}
	line, _, _ := strings.Cut(message, "\n")
	return line
}

// difference tells in one line how a test fails in a simulation.
func difference(c *report.Cause) string {
	line := firstLine(c)
	if _, hint, ok := strings.Cut(c.Example.Message, askedForStandIn); ok {
		hint, _, _ = strings.Cut(hint, ".\n")
		line += "; it " + strings.TrimSuffix(hint, ".")
	}
	return fmt.Sprintf("%s in seed %d: %s", c.Property, c.Example.Seed, line)
}

// failsAlike reports whether every seed failed, and in the same way as with the others.
// A real run says nothing against a race or a leak, which it may well miss.
func failsAlike(s *report.Sweep, others []*report.Cause) bool {
	for _, c := range s.Causes {
		if c.Property == kernel.PropertyDataRace || c.Property == kernel.PropertyLeak || c.Property == kernel.PropertySetting {
			return false
		}
		if slices.ContainsFunc(others, func(other *report.Cause) bool { return !sameFailure(c, other) || !sameFailure(other, c) }) {
			return false
		}
	}
	return s.Failed == s.Seeds
}

// sameFailure reports whether b's run has a's failure too, if not as its first. A failure
// that only some runs have is the schedule's doing.
func sameFailure(a, b *report.Cause) bool {
	if undecided(a) || undecided(b) {
		return undecided(a) && undecided(b)
	}
	if a.Place != b.Place {
		return strings.Contains(b.Example.Message, a.Place+":")
	}
	return a.Key() == b.Key() || saysToo(b.Example.Message, a)
}

// undecided reports whether the run was cut short before the test had failed.
func undecided(c *report.Cause) bool {
	return slices.Contains(cutShort, c.Property) && !strings.Contains(c.Example.Message, wentOn)
}

// hangs reports whether the test waits for ever, or fails and then does not end. One
// that only passes a limit may have a long computation to finish.
func hangs(c *report.Cause) bool {
	return c.Property == kernel.PropertyDeadlock || c.Property == kernel.PropertyTimeLimit ||
		slices.Contains(cutShort, c.Property) && !undecided(c)
}

// realTimeout leaves time to report a real run before the whole package times out.
func (j *judge) realTimeout(timeout time.Duration) time.Duration {
	if deadline, ok := j.t.Deadline(); ok {
		return max(time.Until(deadline)*9/10, time.Millisecond)
	}
	return timeout
}

// transcribe runs a seed again for what -v shows: the first of each cause, or else the
// very first. A run that would end this process is left out.
func (j *judge) transcribe(s *report.Sweep, reruns spec.Reruns) *transcript {
	all := newTranscript(j.name)
	add := func(seed uint64) {
		j.shown = newTranscript(j.name)
		reruns.Here(seed)
		all.root.merge(j.shown.root)
		j.shown = nil
	}
	for _, c := range s.ByFirstSeed() {
		if !kernel.EndsProcess(c.Property) {
			add(c.Seeds[0])
		}
	}
	if s.Failed == 0 && len(s.Ran) > 0 {
		add(s.Ran[0].First)
	}
	return all
}

// record gives the result to the command, however the test has ended.
func (j *judge) record() {
	r := &j.result
	r.Skipped = j.t.Skipped()
	if j.t.Failed() && r.Failed == 0 && r.FailedOtherwise == "" && !r.Interrupted {
		r.FailedOtherwise = "apart from its seeds"
	}
	if r.Failed > 0 || r.FailedOtherwise != "" {
		r.Account = j.t.said.String()
	}
	if err := appendTo(j.Results, *r); err != nil {
		j.t.Error("detsim: ", err)
	}
}
