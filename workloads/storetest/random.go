package storetest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// hostile is the time over which the faults of a run are spread.
const hostile = 10 * time.Second

// random returns the simulation of the subtest "random".
func (c *class) random(open opener) func(*simtest.T) {
	return func(t *simtest.T) {
		r := c.start(t, open, false)
		r.reaction = simtest.Pick(t, "on-error", reactions[:]...)
		failing := &diskErrors{run: r, rand: t.Rand("disk errors")}
		last := &lastCrashes{run: r}
		r.failDiskCalls(func(call simtest.DiskCall) bool {
			last.consider(call)
			return failing.choose(call)
		})
		r.await(func() bool { return r.created })

		hosts := []*simtest.Host{r.host}
		faults := []workloads.Workload{workloads.Failpoints(hosts, workloads.MaxDuration(hostile/5)), workloads.DiskStalls(hosts, workloads.MaxDuration(hostile/5))}
		crashes := c.enabled(t, simtest.Kill, simtest.PowerLoss)
		if len(crashes) > 0 {
			faults = append(faults, workloads.Crashes(hosts, workloads.MaxDuration(hostile/50)))
		}
		r.slowMaintenance()
		workloads.Phases{Hostile: c.length()}.Run(t, faults...)

		if len(crashes) > 0 {
			last.strike(crashes)
		}
		r.calm = true
		r.await(func() bool { return r.done })
		if c.name != Restarts && !r.struck() {
			t.Skip("storetest: the engine makes no call that this class could strike")
		}
	}
}

// diskErrors chooses the calls that fail in a random run. An engine appends to its log
// thousands of times for each time that it renames a manifest, so each strike draws a
// kind of call, and fails the next call of that kind.
type diskErrors struct {
	*run
	rand            *rand.Rand
	seen, armed     []simtest.DiskCall // with the kind of file in place of its name
	strikes, spells int
	nextStrike      time.Duration
	// Until a time, every call that can meet this fault does. That fails the
	// calls with which the engine cleans up after the first.
	lasting simtest.FaultKind
	until   time.Duration
}

func (d *diskErrors) choose(call simtest.DiskCall) bool {
	if !d.created || !d.mayFail(call) {
		return false
	}
	gap := simtest.Pick(d.t, "error-gap", 4*time.Second, time.Second, 200*time.Millisecond)
	now := d.t.Now()
	if call.Fault == d.lasting && now < d.until {
		return true
	}
	// Most runs have one spell of errors, which masks least and leaves no doubt about what is to blame.
	if d.spells == simtest.Pick(d.t, "error-spells", 1, 1, 1, 3, 100) {
		return false
	}
	call.File = kindOfFile(call.File)
	if !slices.Contains(d.seen, call) {
		// A kind of call may be made only once. It gets the chance that it would have had so far.
		d.seen = append(d.seen, call)
		if d.rand.IntN(len(d.seen)+1) < d.strikes {
			d.armed = append(d.armed, call)
		}
	}
	if now >= d.nextStrike {
		if d.nextStrike > 0 {
			d.strikes++
			d.armed = append(d.armed, d.seen[d.rand.IntN(len(d.seen))])
		}
		d.nextStrike = now + upTo(d.rand, gap>>max(0, 2-d.strikes))
	}
	i := slices.Index(d.armed, call)
	if i < 0 {
		return false
	}
	d.armed = slices.Delete(d.armed, i, i+1)
	d.spells++
	if d.rand.IntN(3) == 0 {
		d.lasting, d.until = call.Fault, now+upTo(d.rand, gap>>d.rand.IntN(10))
	}
	return true
}

func upTo(r *rand.Rand, longest time.Duration) time.Duration {
	return 1 + time.Duration(r.Int64N(int64(longest)))
}

// seeds is how many the random search runs by default. Races between the engine's
// goroutines need the most, and are best sought where no other fault cuts a session short.
func (c *class) seeds() int {
	if c.name == Restarts {
		return 300
	}
	return 100
}

// length is that of the longest run. For the same reason, one with only restarts is longer.
func (c *class) length() time.Duration {
	if c.name == Restarts {
		return 3 * hostile
	}
	return hostile
}
