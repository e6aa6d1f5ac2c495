package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explore/flags"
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
	flags.Values
	native, require bool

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
}

// sweepFlags are those that the sweep acts on itself, with their usage here.
var sweepFlags = map[string]string{
	flags.Seed:        "count up from this `seed`: a decimal or 0x number, or random (default: the test's)",
	flags.Seeds:       "run this `many` seeds of each simulation, over all shards",
	flags.Budget:      "real `time` that all simulations share; 0 means until Ctrl-C (default 1m, unless -seeds is given)",
	flags.SeedTimeout: "real `time` after which a run counts as hung; 0 means never (default 2m)",
	flags.Shard:       "run only share `I/N` of the seeds",
	flags.Workers:     "run this `many` seeds at once (default: one for each core)",
}

// notForSweeps are flags that make sense only in a single test binary.
var notForSweeps = []string{flags.Replay, flags.Events, flags.StopAt, "v", "count", "timeout"}

func (o *sweepOptions) flagSet() *flag.FlagSet {
	set := flag.NewFlagSet("detsim sweep", flag.ContinueOnError)
	for name, usage := range sweepFlags {
		o.Bind(set, name, usage)
	}
	set.StringVar(&o.Report, flags.Report, defaultReport, "write the report to this `directory`")
	set.BoolVar(&o.native, "native", true, "build in native mode")
	set.BoolVar(&o.require, "require", true, requireUsage)
	return set
}

func parseSweep(args []string) (*sweepOptions, error) {
	o := &sweepOptions{Values: flags.Values{Budget: -1, SeedTimeout: sweep.DefaultTimeout, Workers: runtime.GOMAXPROCS(0)}}
	set := o.flagSet()
	var own []string
	for _, name := range append(slices.Sorted(maps.Keys(sweepFlags)), flags.Report) {
		if text := flags.FromEnvironment(name); text != "" {
			own = append(own, "-"+name+"="+text)
		}
	}
	given, err := o.sortArguments(set, args)
	if err == nil {
		err = parseFlags(set, sweepUsage, append(own, given...))
	}
	if err == nil {
		err = o.Check()
	}
	switch {
	case err != nil:
		return nil, err
	case o.Report == "":
		return nil, errors.New("-report needs a directory")
	case o.Budget < 0 && o.Seeds == 0:
		o.Budget = defaultBudget
	}
	if len(o.packages) == 0 {
		o.packages = []string{"."}
	}
	o.Report, err = filepath.Abs(o.Report)
	return o, err
}

// sortArguments takes flags and packages in any order, as go test does, and
// returns the flags that are the sweep's own.
func (o *sweepOptions) sortArguments(set *flag.FlagSet, args []string) (own []string, err error) {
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
		short := strings.TrimPrefix(name, flags.Prefix)
		to, isForwarded := forwardedFlags[name]
		if ours, isBool := flags.Describe(name); ours && set.Lookup(name) == nil && !slices.Contains(notForSweeps, name) {
			to, isForwarded = forwarded{flags.Prefix, isBool}, true
		}
		isOwn := set.Lookup(short) != nil || name == "h" || name == "help"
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
		case slices.Contains(notForSweeps, short):
			return nil, fmt.Errorf("-%s does not apply to a sweep; use it with \"detsim test\"", name)
		default:
			o.testFlags = append(o.testFlags, "-"+to.prefix+name+value)
		}
	}
	return own, nil
}

// parseFlags prints the usage only when asked, so that an error stands alone.
func parseFlags(set *flag.FlagSet, usage string, args []string) error {
	set.SetOutput(io.Discard)
	err := set.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage)
		set.SetOutput(os.Stdout)
		set.PrintDefaults()
	}
	return err
}
