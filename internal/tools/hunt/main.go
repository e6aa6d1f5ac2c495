// Command hunt measures how soon seeded search finds known bugs, and prints a Markdown table.
//
//	go run ./internal/tools/hunt [flags] [list, target or bug ...]
//
// A target is a test that has bugs. There are three lists of targets: "systems" has the
// bugs that real systems shipped, "planted" has mistakes in our own Raft and chain, and
// "concurrency" has small bugs in ordinary tests. "quick" is a part of "planted".
//
// The command fails if a bug is not found in time, or if its control, which is the same test
// without the bug, meets it too or was not run.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	starts, workers    int
	seed, fixed        uint64
	limit, novel, time time.Duration
	shrink             string
	controls, race     bool
	saving, replay     bool
}

// hunter is one call of the command.
type hunter struct {
	options
	out, progress io.Writer
	// root is the repository's, and saveRoot is where the paths of saved finds start.
	root, saveRoot, scratch string
	binaries                map[string]string
}

func main() {
	var o options
	flag.IntVar(&o.starts, "starts", 3, "search for a planted bug from this `many` seeds, a million apart")
	flag.Uint64Var(&o.seed, "seed", stride, "the first `seed`")
	flag.DurationVar(&o.limit, "limit", 0, "CPU `time` for one search (default: the target's)")
	flag.IntVar(&o.workers, "workers", 1, "run this `many` seeds at once")
	flag.BoolVar(&o.controls, "controls", true, "run the controls; a hunt that leaves them for later fails")
	flag.Uint64Var(&o.fixed, "fixed", 1000, "`seeds` that the test of a concurrency bug must pass once it is fixed")
	flag.BoolVar(&o.race, "compare", true, "give go test -race as much CPU time as each concurrency bug took")
	flag.StringVar(&o.shrink, "shrink", "", "shrink a find for this real `time`, or for a number of runs such as 300x, and replay it (default: 5m with -save)")
	flag.BoolVar(&o.saving, "save", false, "only shrink one find of each real system's bug, and write it to the example's folder finds")
	flag.BoolVar(&o.replay, "replay", false, "only check that each saved find still shows its bug")
	flag.DurationVar(&o.time, "time", 0, "real `time` after which -replay leaves the rest out (default: no limit)")
	flag.DurationVar(&o.novel, "new", 0, "only search for new bugs for this much CPU `time`, and count the failures by cause")
	flag.Parse()
	log.SetFlags(0)
	if err := hunt(o, flag.Args()); err != nil {
		log.Fatal("hunt: ", err)
	}
}

func hunt(o options, names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := choose(allTargets(), names)
	if err != nil {
		return err
	}
	out, err := command(ctx, "", "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("finding the module: %w", err)
	}
	root := strings.TrimSpace(string(out))
	scratch, err := os.MkdirTemp("", "hunt-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	h := &hunter{options: o, out: os.Stdout, progress: os.Stderr, root: root, saveRoot: root, scratch: scratch, binaries: map[string]string{}}
	return h.hunt(ctx, chosen)
}

func (o *options) validate() error {
	modes := slices.DeleteFunc([]bool{o.saving, o.replay, o.novel > 0}, func(given bool) bool { return !given })
	switch {
	case len(modes) > 1:
		return errors.New("give only one of -save, -replay and -new")
	case o.starts < 1 || o.workers < 1 || o.fixed < 1 || min(o.limit, o.novel, o.time) < 0:
		return errors.New("-starts, -workers and -fixed must be positive, and no time can be negative")
	}
	return nil
}

func (h *hunter) hunt(ctx context.Context, chosen []target) error {
	if err := h.validate(); err != nil {
		return err
	}
	switch {
	case h.replay:
		return h.eachFind(ctx, chosen, h.replayFind)
	case h.saving:
		return h.eachFind(ctx, chosen, h.saveFind)
	case h.novel > 0:
		return eachTarget(ctx, chosen, h.searchForNew)
	}
	printed := ""
	return eachTarget(ctx, chosen, func(ctx context.Context, t target) error {
		header, measure := countHeader, h.count
		if t.planted {
			header, measure = startsHeader, h.timeStarts
		}
		if header != printed {
			fmt.Fprintln(h.out, header)
			printed = header
		}
		return measure(ctx, t)
	})
}

func (h *hunter) limitOf(t target) time.Duration { return cmp.Or(h.limit, t.limit) }

// eachTarget goes on after an error, but not after an interrupt.
func eachTarget(ctx context.Context, chosen []target, work func(context.Context, target) error) (all error) {
	for _, t := range chosen {
		err := work(ctx, t)
		if ctx.Err() != nil {
			return errors.Join(all, context.Cause(ctx))
		}
		if err != nil {
			all = errors.Join(all, fmt.Errorf("%s: %w", t.name, err))
		}
	}
	return all
}

// eachFind prints a verdict for each bug of a real system. Planted bugs have no saved finds.
func (h *hunter) eachFind(ctx context.Context, chosen []target, work func(context.Context, target, bug) (string, error)) error {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(t target) bool { return t.planted })
	if len(chosen) == 0 {
		return errors.New("only the bugs of real systems have saved finds")
	}
	inTime := ctx
	if h.replay && h.time > 0 {
		var cancel func()
		inTime, cancel = context.WithTimeout(ctx, h.time)
		defer cancel()
	}
	return eachTarget(ctx, chosen, func(_ context.Context, t target) (all error) {
		for _, b := range t.bugs {
			verdict, err := work(inTime, t, b)
			if err != nil && inTime.Err() != nil {
				verdict = "NOT DONE, for lack of time"
			} else if err != nil {
				verdict, all = "FAILED", errors.Join(all, fmt.Errorf("%s: %w", b.name, err))
			}
			fmt.Fprintf(h.out, "%s: %s: %s\n", t.name, b.name, verdict)
		}
		return all
	})
}
