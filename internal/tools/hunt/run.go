package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/existing"
)

// patience is the real time after which a run counts as hung. It is generous because
// a hunt may get only a small share of a busy machine.
const patience = "10m"

// An exit is what one process of a test binary came to.
type exit struct {
	output string
	failed bool
	cpu    time.Duration
}

// run runs a variant's test in a new process. A test that fails is no error.
func (h *hunter) run(ctx context.Context, v variant, flags ...string) (exit, error) {
	binary, err := h.build(ctx, v)
	if err != nil {
		return exit{}, err
	}
	cmd := command(ctx, filepath.Join(h.root, v.dir), binary, append(flags, "-test.run="+testbin.RunPattern(v.test))...)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "DETSIM_") })
	// Unless it is told otherwise, the race detector sleeps for a second at exit.
	cmd.Env = append(cmd.Env, "TMPDIR="+h.scratch, "TMP="+h.scratch, "GORACE=atexit_sleep_ms=0")
	if v.mode != stock {
		cmd.Env = append(cmd.Env, fmt.Sprint("GOMAXPROCS=", h.workers), fmt.Sprint("DETSIM_WORKERS=", h.workers),
			"DETSIM_WATCHDOG="+patience, "DETSIM_SEED_TIMEOUT="+patience)
	}
	if v.mode == explored {
		// Running "detsim explore" itself would link the binary again each time.
		request, _ := json.Marshal(existing.Request{Results: os.DevNull, Args: v.flags})
		cmd.Env = append(cmd.Env, existing.RequestVariable+"="+string(request), "DETSIM_LEAKS=true")
	} else {
		cmd.Args = append(cmd.Args, v.flags...)
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return exit{}, cmp.Or(ctx.Err(), err)
	}
	return exit{string(out), err != nil, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

// sweep runs a range of seeds, shrinks none of them, and returns their report.
func (h *hunter) sweep(ctx context.Context, v variant, first, seeds uint64, flags ...string) (*report.Sweep, error) {
	dir := filepath.Join(h.scratch, "report")
	defer os.RemoveAll(dir)
	e, err := h.run(ctx, v, append(seedFlags(first, seeds), append(flags, "-detsim.report="+dir)...)...)
	if err != nil {
		return nil, err
	}
	r, err := report.Read(filepath.Join(dir, report.DataFile))
	switch {
	case err != nil || len(r.Sweeps) != 1:
		return nil, fmt.Errorf("%s did not report exactly one simulation:\n%s", v.test, e.output)
	case r.Sweeps[0].Stopped != "" && len(flags) == 0:
		// A seed has ended the process. Worker processes put the blame on it, and go on.
		return h.sweep(ctx, v, first, seeds, "-detsim.workers=2")
	case r.Sweeps[0].Stopped != "" || r.Sweeps[0].Seeds == 0:
		return nil, fmt.Errorf("%s stopped early:\n%s", v.test, e.output)
	}
	return r.Sweeps[0], nil
}

func seedFlags(first, seeds uint64) []string {
	return []string{fmt.Sprint("-detsim.seed=", first), fmt.Sprint("-detsim.seeds=", seeds), "-detsim.shrink=0"}
}
