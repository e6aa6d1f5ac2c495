// Package flags defines the flags and the environment variables that steer
// simulations, for test binaries and for the detsim command.
package flags

import (
	"flag"
	"time"

	"github.com/dst/dst/internal/explore/sweep"
)

// Prefix begins the full name of each flag.
const Prefix = "detsim."

// The flags' short names.
const (
	Seed        = "seed"
	Seeds       = "seeds"
	Budget      = "budget"
	Shard       = "shard"
	Fresh       = "fresh"
	Leaks       = "leaks"
	SeedTimeout = "seed-timeout"
	Buggify     = "buggify"
	Set         = "set"
	Workers     = "workers"
	Events      = "events"
	Report      = "report"
	Replay      = "replay"
	Save        = "save"
	Seek        = "seek"
	Shrink      = "shrink"
	StopAt      = "stop-at"
	Watchdog    = "watchdog"
)

// Values is what the command line and the environment ask for.
type Values struct {
	Seed            uint64
	HasSeed, Random bool
	Seeds           uint64 // zero if not given
	Buggify         bool
	Settings        [][2]string
	Workers         int
	Events          string
	Watchdog        time.Duration
	Report, Replay  string
	Save, Seek      string
	Shrink          time.Duration
	ShrinkRuns      uint64 // if not zero, in place of Shrink
	StopAt          uint64
	Budget          time.Duration
	Shard           sweep.Shard
	Fresh, Leaks    bool
	SeedTimeout     time.Duration
}

// flagSet defines the flags, by their short names. Setting one stores its value in f.
func (f *Values) flagSet() *flag.FlagSet {
	set := new(flag.FlagSet)
	set.Func(Seed, "run this `seed`: a decimal or 0x number, or random", f.setSeed)
	set.Func(Seeds, "run this `many` seeds, counting up from -seed", into(&f.Seeds, upTo[uint64](sweep.MaxSeeds)))
	set.Func(Budget, "run each simulation's seeds for this much real `time`", into(&f.Budget, parseDuration))
	set.Func(Shard, "run only share `I/N` of the seeds", into(&f.Shard, sweep.ParseShard))
	set.BoolFunc(Fresh, "give every run a new process, for code whose globals carry state", into(&f.Fresh, parseBool))
	set.BoolFunc(Leaks, "fail a run that leaves goroutines, connections or files behind", into(&f.Leaks, parseBool))
	set.Func(SeedTimeout, "real `time` for one run in a worker process; 0 means no limit (default 2m)", into(&f.SeedTimeout, parseDuration))
	set.BoolFunc(Buggify, "inject faults at buggify sites (default true)", into(&f.Buggify, parseBool))
	set.Func(Set, "fix settings that the seed would draw: `name=value`, comma-separated", f.addSettings)
	set.Func(Workers, "run this `many` seeds at once (default 1)", into(&f.Workers, upTo(sweep.MaxWorkers)))
	set.Func(Events, "write the events of the failing seed, or else the last, to this `file`", into(&f.Events, parsePath))
	set.Func(Report, "go on after failures, and write a report with their timelines to this `directory`", into(&f.Report, parsePath))
	set.Func(Replay, "run the saved failure in this `file`", into(&f.Replay, parsePath))
	set.Func(Save, "write the shrunk failure to this `file`; with -replay, shrink that failure further", into(&f.Save, parsePath))
	set.Func(Seek, "find, shrink and save the known cause with this `name`", into(&f.Seek, parseName))
	set.Func(Shrink, "real `time` to spend shrinking a failure; 0 saves it as it is, and 200x allows 200 runs (default 10s)", f.setShrink)
	set.Func(StopAt, "stop in the debugger at the event with this `number`", into(&f.StopAt, parseEvent))
	set.Func(Watchdog, "real `time` for which a task may block; 0 turns it off (default 5s)", into(&f.Watchdog, parseDuration))
	return set
}
