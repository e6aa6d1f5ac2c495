package simtest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dst/dst/internal/explore/sweep"
)

const flagPrefix = "detsim."

// flags is what the command line and the environment ask for.
type flags struct {
	seed            uint64
	hasSeed, random bool
	seeds           uint64 // zero if not given
	noBuggify       bool
	settings        [][2]string
	workers         int
	events          string
	watchdog        time.Duration
	report, replay  string
	shrink          time.Duration
	stopAt          uint64
	budget          time.Duration
	shard           sweep.Shard
	fresh           bool
	seedTimeout     time.Duration
}

type flagDef struct {
	name, usage string
	isBool      bool
	parse       func(f *flags, text string) error
	given       []string // on the command line, in order
}

var flagDefs = []*flagDef{
	{name: "seed", usage: "run this `seed`: a decimal or 0x number, or random", parse: parseSeed},
	{name: "seeds", usage: "run this `many` seeds, counting up from -seed", parse: func(f *flags, text string) (err error) {
		f.seeds, err = parseCount(text, sweep.MaxSeeds)
		return err
	}},
	{name: "budget", usage: "run each simulation's seeds for this much real `time`", parse: func(f *flags, text string) (err error) {
		f.budget, err = parseDuration(text)
		return err
	}},
	{name: "shard", usage: "run only share `I/N` of the seeds", parse: func(f *flags, text string) (err error) {
		f.shard, err = sweep.ParseShard(text)
		return err
	}},
	{name: "fresh", usage: "give every run a new process, for code whose globals carry state", isBool: true, parse: func(f *flags, text string) (err error) {
		f.fresh, err = parseBool(text)
		return err
	}},
	{name: "seed-timeout", usage: "real `time` for one run in a worker process; 0 means no limit (default 2m)", parse: func(f *flags, text string) (err error) {
		f.seedTimeout, err = parseDuration(text)
		return err
	}},
	{name: "buggify", usage: "inject faults at buggify sites (default true)", isBool: true, parse: func(f *flags, text string) error {
		on, err := parseBool(text)
		f.noBuggify = !on
		return err
	}},
	{name: "set", usage: "fix settings that the seed would draw: `name=value`, comma-separated", parse: parseSettings},
	{name: "workers", usage: "run this `many` seeds at once (default 1)", parse: func(f *flags, text string) error {
		n, err := parseCount(text, sweep.MaxWorkers)
		f.workers = int(n)
		return err
	}},
	{name: "events", usage: "write the events of the failing seed, or else the last, to this `file`", parse: func(f *flags, text string) (err error) {
		f.events, err = parsePath(text)
		return err
	}},
	{name: "report", usage: "go on after failures, and write a report with their timelines to this `directory`", parse: func(f *flags, text string) (err error) {
		f.report, err = parsePath(text)
		return err
	}},
	{name: "replay", usage: "run the saved failure in this `file`", parse: func(f *flags, text string) (err error) {
		f.replay, err = parsePath(text)
		return err
	}},
	{name: "shrink", usage: "real `time` to spend shrinking a failure; 0 saves it as it is (default 10s)", parse: func(f *flags, text string) (err error) {
		f.shrink, err = parseDuration(text)
		return err
	}},
	{name: "stop-at", usage: "stop in the debugger at the event with this `number`", parse: func(f *flags, text string) (err error) {
		f.stopAt, err = parseCount(strings.TrimPrefix(text, "#"), 1<<62)
		return err
	}},
	{name: "watchdog", usage: "real `time` for which a task may block; 0 turns it off (default 5s)", parse: func(f *flags, text string) (err error) {
		f.watchdog, err = parseDuration(text)
		return err
	}},
}

func init() {
	for _, def := range flagDefs {
		flag.Var(flagValue{def}, flagPrefix+def.name, def.usage)
	}
}

type flagValue struct{ def *flagDef }

func (v flagValue) String() string { return "" }

func (v flagValue) IsBoolFlag() bool { return v.def.isBool }

func (v flagValue) Set(text string) error {
	v.def.given = append(v.def.given, text)
	return v.def.parse(new(flags), text)
}

// readFlags is called inside each test, since only then does the go command
// see that the result depends on the environment.
func readFlags() (flags, error) {
	f := flags{workers: 1, watchdog: 5 * time.Second, shrink: 10 * time.Second, seedTimeout: sweep.DefaultTimeout}
	if underDebugger() {
		f.watchdog, f.seedTimeout = 0, 0
	}
	for _, def := range flagDefs {
		variable := "DETSIM_" + strings.ToUpper(strings.ReplaceAll(def.name, "-", "_"))
		texts := def.given
		if text := strings.TrimSpace(os.Getenv(variable)); text != "" && len(texts) == 0 {
			texts = []string{text}
		}
		for _, text := range texts {
			if err := def.parse(&f, text); err != nil {
				return f, fmt.Errorf("invalid value %q for %s: %w", text, variable, err)
			}
		}
	}
	if f.random && f.shard.Of > 0 {
		return f, sweep.ErrRandomShard
	}
	return f, nil
}

func parseSeed(f *flags, text string) (err error) {
	f.hasSeed = true
	f.seed, f.random, err = sweep.ParseSeed(text)
	return err
}

func parseSettings(f *flags, text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return errors.New("want name=value, or several separated by commas")
		}
		f.settings = append(f.settings, [2]string{name, strings.TrimSpace(value)})
	}
	return nil
}

func parseCount(text string, most uint64) (uint64, error) { return sweep.ParseCount(text, most) }

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("want true or false")
	}
	return on, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || d < 0 {
		return 0, errors.New("want a duration that is not negative, such as 30s or 10m")
	}
	return d, nil
}

// parsePath resolves against the package's directory, as go test's own flags do.
func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("want a path")
	}
	if filepath.IsAbs(text) {
		return text, nil
	}
	return filepath.Join(packageDir, text), nil
}
