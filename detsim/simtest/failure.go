package simtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Failure is a failed run.
type Failure struct {
	Seed     uint64
	Property string
	Message  string
	// Time is when it failed, in simulated time.
	Time time.Duration
	// Report is the text that [Run] would print. It is empty for [Known]'s function.
	Report string
	// Host is the one whose goroutine or invariant failed, if any.
	Host string
	// Stack holds the functions and lines of the goroutines that Report would show:
	// for a panic or an assertion, those of the one that raised it.
	Stack string

	hosts    []string
	faults   []PastFault
	settings map[string]string
	boots    map[string][]world.PastBoot
	counts   map[string]uint64

	// answers, if not nil, takes the names that a Known asks about, for the sweep to judge.
	answers *[]report.Answer
	fixed   map[string]string // the settings that the test has fixed
}

// PastFault is a fault that happened in a failed run.
type PastFault struct {
	// Time is when it began, in simulated time.
	Time time.Duration
	// Kind is one of the kinds of [Fault], or the name of a buggify site, such as
	// "disk/sync-error". A failpoint is a "hold", and then the crash that it was to end in.
	Kind         FaultKind
	Hosts, Peers []string
	// For is how long it was to last, if it had an end of its own.
	For time.Duration
	// Text describes it in a few words.
	Text string
	// Scripted says that the test made it happen, as with [Host.Kill], or that it is one
	// of the lasting faults of workloads.Core.
	Scripted bool
}

func pastFault(f kernel.Fault, scripted bool) PastFault {
	f.Story = ""
	return PastFault{f.Time, FaultKind(f.Kind), slices.Clone(f.Hosts), slices.Clone(f.Peers), f.For, world.Story(f), scripted}
}

func failureOf(o *trial.Outcome) *Failure {
	failure := &Failure{
		Seed: o.Seed, Property: o.Failure.Property, Message: o.Failure.Message, Time: o.Failure.Time, Host: o.Failure.Host,
		hosts: o.Hosts[min(1, len(o.Hosts)):], settings: map[string]string{}, boots: o.Boots, counts: map[string]uint64{},
	}
	for _, f := range o.Faults {
		// Only some runs list their preemptions, and only recorded ones have stories.
		if f.IsHold() {
			failure.faults = append(failure.faults, PastFault{f.Time, kernel.Hold, slices.Clone(f.Hosts), nil, f.For, f.Story, false})
			if crash := f.FinalCrash(); crash.Kind != "" && crash.Time <= o.Time {
				failure.faults = append(failure.faults, pastFault(crash, false))
			}
		} else if !f.IsSwitch() || f.For > 0 {
			failure.faults = append(failure.faults, pastFault(f, false))
		}
	}
	for _, f := range o.Scripted {
		failure.faults = append(failure.faults, pastFault(f, true))
	}
	slices.SortStableFunc(failure.faults, func(a, b PastFault) int { return cmp.Compare(a.Time, b.Time) })
	for _, s := range o.Settings {
		failure.settings[s.Name] = s.Value()
	}
	for i, site := range kernel.Sites()[:len(o.Coverage)] {
		if site.Probe && o.Coverage[i].Reached > 0 {
			failure.counts[site.Name] = o.Coverage[i].Reached
		}
	}
	for _, f := range failure.faults {
		failure.counts[string(f.Kind)]++
	}
	var stack strings.Builder
	for _, s := range o.Failure.Stacks {
		stack.WriteString(s.Frames)
	}
	failure.Stack = stack.String()
	return failure
}

// Is reports whether the run failed one of these properties.
func (f *Failure) Is(properties ...string) bool { return slices.Contains(properties, f.Property) }

// Says reports whether the failure's message matches a regular expression.
func (f *Failure) Says(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(f.Message)
}

// Find returns what the first group of a regular expression matches in the failure's
// message, such as the host that it blames, or "" if there is no match.
func (f *Failure) Find(pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(f.Message); len(match) > 1 {
		return match[1]
	}
	return ""
}

// Struck names, in sorted order, the hosts that met a fault of one of these kinds. A kind
// may also be the name of a buggify site. Any other name fails the test.
func (f *Failure) Struck(kinds ...FaultKind) (hosts []string) {
	for _, kind := range kinds {
		f.requireCountable(string(kind))
	}
	for _, fault := range f.faults {
		if slices.Contains(kinds, fault.Kind) {
			hosts = append(hosts, fault.Hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Hosts names the hosts that the run had added, in order.
func (f *Failure) Hosts() []string { return slices.Clone(f.hosts) }

// Faults lists, in order of time, the faults that were injected or scripted, and the
// buggify sites that fired.
func (f *Failure) Faults() []PastFault { return slices.Clone(f.faults) }

// Setting is the value of a setting as the failure's text shows it, or "" if the
// run did not use it.
func (f *Failure) Setting(name string) string {
	if !spec.MayGoUnused(name, f.fixed) {
		f.ask(report.Used, name)
	}
	return f.settings[name]
}

// Output is what [Host.Output] of the named host returned when the run ended.
func (f *Failure) Output(host string) (lines []string) {
	for _, b := range f.bootsOf(host) {
		lines = append(lines, b.Output...)
	}
	return lines
}

func (f *Failure) bootsOf(host string) []world.PastBoot {
	// Both of these can be the failure's Host.
	if host != "" && host != world.TestHost && !slices.Contains(f.hosts, host) {
		f.ask(report.HostExists, host)
	}
	return f.boots[host]
}

// Count says how often the run reached the named probe, or had the named kind of
// fault or buggify site. Any other name fails the test.
func (f *Failure) Count(name string) uint64 {
	f.requireCountable(name)
	return f.counts[name]
}

// requireCountable catches a misspelt name, which would never match.
func (f *Failure) requireCountable(name string) {
	switch {
	case f == nil || f.counts == nil || spec.Countable(name): // A test has built this Failure or Boot itself.
	case f.answers == nil:
		panic(fmt.Sprintf("simtest: Failure.Count names %q, which is no probe, buggify site or kind of fault", name))
	default:
		f.ask(report.Countable, name) // A later seed may yet declare it.
	}
}

// ask leaves it to the whole sweep to show that a name exists.
func (f *Failure) ask(q report.Question, name string) {
	if f.answers != nil {
		*f.answers = append(*f.answers, report.Answer{Question: q, Name: name})
	}
}
