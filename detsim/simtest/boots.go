package simtest

import (
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/world"
)

// Boot is one life of a host in a failed run.
type Boot struct {
	Host string
	// Began and Ended are in simulated time.
	Began, Ended time.Duration
	// Running says that it lasted until the failure. Its Exit is then zero.
	Running bool
	// Exit is how it ended. Its Err and Panic keep only their texts.
	Exit Exit
	// Output is its part of [Failure.Output].
	Output []string
	// Faults are those that began during its life and name its host, including the
	// one that ended it.
	Faults []PastFault

	failure *Failure
}

// Boots lists the boots of the named host, oldest first.
func (f *Failure) Boots(host string) []Boot {
	faults := slices.DeleteFunc(f.Faults(), func(p PastFault) bool { return !slices.Contains(p.Hosts, host) && !slices.Contains(p.Peers, host) })
	var boots []Boot
	for _, past := range f.bootsOf(host) {
		b := Boot{Host: host, Began: past.Began, Ended: past.Ended, Running: past.Running, Exit: exitOf(past), Output: slices.Clone(past.Output), failure: f}
		for ; len(faults) > 0 && faults[0].Time <= b.Ended; faults = faults[1:] {
			if faults[0].Time >= b.Began {
				b.Faults = append(b.Faults, faults[0])
			}
		}
		boots = append(boots, b)
	}
	return boots
}

func exitOf(past world.PastBoot) Exit {
	e := Exit{Status: past.Status, Signal: past.Signal, PowerLoss: past.PowerLoss}
	if past.Err != "" {
		e.Err = errors.New(past.Err)
	}
	if past.Panic != "" {
		e.Panic = past.Panic
	}
	return e
}

// AnyBoot reports whether some boot of some host matches.
func (f *Failure) AnyBoot(matches func(Boot) bool) bool {
	return slices.ContainsFunc(f.hosts, func(host string) bool { return slices.ContainsFunc(f.Boots(host), matches) })
}

// Logged reports whether a line that one of these hosts wrote, in any boot, matches a
// regular expression. With no hosts given, any host counts.
func (f *Failure) Logged(pattern string, hosts ...string) bool {
	if len(hosts) == 0 {
		hosts = f.hosts
	}
	matches := regexp.MustCompile(pattern).MatchString
	return slices.ContainsFunc(hosts, func(host string) bool { return slices.ContainsFunc(f.Output(host), matches) })
}

// Logged reports whether a line of the boot's output matches a regular expression.
func (b Boot) Logged(pattern string) bool {
	return slices.ContainsFunc(b.Output, regexp.MustCompile(pattern).MatchString)
}

// Met reports whether one of the boot's Faults is of one of these kinds. A kind may also
// be the name of a buggify site. As with [Failure.Count], any other name fails the test.
func (b Boot) Met(kinds ...FaultKind) bool {
	for _, kind := range kinds {
		b.failure.requireCountable(string(kind))
	}
	return slices.ContainsFunc(b.Faults, func(f PastFault) bool { return slices.Contains(kinds, f.Kind) })
}
