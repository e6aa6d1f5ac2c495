package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explore/sweep"
)

const (
	defaultReport = "detsim-report"
	defaultBudget = time.Minute
	requireUsage  = "fail if no run reaches a required probe"
)

const sweepUsage = `Usage: detsim sweep [flags] PACKAGE...

Runs the packages' simulations on all cores, goes on after failures, and writes
a report. Build flags such as -C, -race and -tags go to the go command. Other
flags, such as -run, -fresh and the package's own, go to the tests.

`

type sweepOptions struct {
	seed, seeds         uint64
	hasSeed, random     bool
	budget, seedTimeout time.Duration
	shard               sweep.Shard
	workers             int
	report              string
	native, require     bool

	packages, buildFlags, testFlags []string
}

// forwarded is a flag that is not the sweep's own.
type forwarded struct {
	// prefix is what the test binary knows it by. Build flags have none.
	prefix string
	isBool bool
}

var forwardedFlags = map[string]forwarded{
	"C": {}, "tags": {}, "gcflags": {}, "ldflags": {}, "mod": {}, "modfile": {}, "overlay": {}, "pgo": {},
	"race": {"", true}, "trimpath": {"", true},
	"run": {"test.", false}, "skip": {"test.", false}, "short": {"test.", true},
	"set": {"detsim.", false}, "shrink": {"detsim.", false}, "watchdog": {"detsim.", false},
	"buggify": {"detsim.", true}, "fresh": {"detsim.", true},
}

func (o *sweepOptions) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("detsim sweep", flag.ContinueOnError)
	flags.Func("seed", "count up from this `seed`: a decimal or 0x number, or random (default: the test's)", func(text string) (err error) {
		o.hasSeed = true
		o.seed, o.random, err = sweep.ParseSeed(text)
		return err
	})
	flags.Func("seeds", "run this `many` seeds of each simulation, over all shards", func(text string) (err error) {
		o.seeds, err = sweep.ParseCount(text, sweep.MaxSeeds)
		return err
	})
	flags.Func("budget", "real `time` that all simulations share; 0 means until Ctrl-C (default 1m, unless -seeds is given)", duration(&o.budget))
	flags.Func("seed-timeout", "real `time` after which a run counts as hung; 0 means never (default 2m)", duration(&o.seedTimeout))
	flags.Func("shard", "run only share `I/N` of the seeds", func(text string) (err error) {
		o.shard, err = sweep.ParseShard(text)
		return err
	})
	flags.Func("workers", "run this `many` seeds at once (default: one for each core)", func(text string) error {
		n, err := sweep.ParseCount(text, sweep.MaxWorkers)
		o.workers = int(n)
		return err
	})
	flags.StringVar(&o.report, "report", defaultReport, "write the report to this `directory`")
	flags.BoolVar(&o.native, "native", true, "build in native mode")
	flags.BoolVar(&o.require, "require", true, requireUsage)
	return flags
}

func duration(d *time.Duration) func(string) error {
	return func(text string) (err error) {
		if *d, err = time.ParseDuration(strings.ToLower(text)); err != nil || *d < 0 {
			return errors.New("want a duration that is not negative, such as 30s or 10m")
		}
		return nil
	}
}

func parseSweep(args []string) (*sweepOptions, error) {
	o := &sweepOptions{budget: -1, seedTimeout: sweep.DefaultTimeout, workers: runtime.GOMAXPROCS(0)}
	flags := o.flagSet()
	var own []string
	for _, name := range []string{"seed", "seeds", "budget", "seed-timeout", "shard", "workers", "report"} {
		if text := strings.TrimSpace(os.Getenv("DETSIM_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")))); text != "" {
			own = append(own, "-"+name+"="+text)
		}
	}
	given, err := o.sortArguments(flags, args)
	if err == nil {
		err = parseFlags(flags, sweepUsage, append(own, given...))
	}
	switch {
	case err != nil:
		return nil, err
	case o.random && o.shard.Of > 0:
		return nil, sweep.ErrRandomShard
	case o.report == "":
		return nil, errors.New("-report needs a directory")
	case o.budget < 0 && o.seeds == 0:
		o.budget = defaultBudget
	}
	if len(o.packages) == 0 {
		o.packages = []string{"."}
	}
	o.report, err = filepath.Abs(o.report)
	return o, err
}

// sortArguments takes flags and packages in any order, as go test does, and
// returns the flags that are the sweep's own.
func (o *sweepOptions) sortArguments(flags *flag.FlagSet, args []string) (own []string, err error) {
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		if !strings.HasPrefix(word, "-") {
			o.packages = append(o.packages, word)
			continue
		}
		if word == "--" || word == "-args" {
			o.testFlags = append(o.testFlags, args...)
			break
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		short := strings.TrimPrefix(name, "detsim.")
		to, isForwarded := forwardedFlags[name]
		isOwn := flags.Lookup(short) != nil || name == "h" || name == "help"
		takesValue := isOwn && !slices.Contains([]string{"native", "require", "h", "help"}, short) || isForwarded && !to.isBool
		if !hasValue && takesValue && len(args) == 0 {
			return nil, fmt.Errorf("%s needs a value", word)
		}
		// Only the test knows whether its own flag takes a value.
		guess := !isOwn && !isForwarded && len(args) > 0 && !strings.HasPrefix(args[0], "-") && !strings.HasPrefix(args[0], ".")
		if !hasValue && (takesValue || guess) {
			value, hasValue, args = args[0], true, args[1:]
		}
		if hasValue {
			value = "=" + value
		}
		switch {
		case isOwn:
			own = append(own, "-"+short+value)
		case name == "C":
			o.buildFlags = slices.Insert(o.buildFlags, 0, "-C"+value)
		case isForwarded && to.prefix == "":
			o.buildFlags = append(o.buildFlags, "-"+name+value)
		case slices.Contains([]string{"replay", "events", "stop-at", "v", "count", "timeout"}, short):
			return nil, fmt.Errorf("-%s does not apply to a sweep; use it with \"detsim test\"", name)
		default:
			o.testFlags = append(o.testFlags, "-"+to.prefix+name+value)
		}
	}
	return own, nil
}

// parseFlags prints the usage only when asked, so that an error stands alone.
func parseFlags(flags *flag.FlagSet, usage string, args []string) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage)
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
	}
	return err
}
