package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dst/dst/internal/explore/existing"
)

const bugs = "./internal/tools/concurrency/testdata/bugs"

// binaries are the bugs' tests, built both ways, so that no figure includes a build.
type binaries struct {
	explored, stock, results string
	tests                    []string
}

func build(ctx context.Context, dir string) (*binaries, error) {
	b := &binaries{explored: filepath.Join(dir, "explored"), stock: filepath.Join(dir, "stock"), results: filepath.Join(dir, "results")}
	for _, args := range [][]string{
		{"run", "./cmd/detsim", "explore", "-race", "-run=^$", "-o", b.explored, bugs},
		{"test", "-race", "-c", "-o", b.stock, bugs},
	} {
		if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	list, err := exec.CommandContext(ctx, b.stock, "-test.list=.").Output()
	b.tests = strings.Fields(string(list))
	return b, err
}

// command spares a binary the second for which the race detector sleeps at exit.
func command(ctx context.Context, binary, test string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, append(args, "-test.run=^"+test+"$")...)
	cmd.Dir, cmd.Env = bugs, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func cpuOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// explore returns the CPU time of the binary and its workers too.
func (b *binaries) explore(ctx context.Context, test string, first, seeds uint64, args ...string) (existing.Result, time.Duration, error) {
	request, err := json.Marshal(existing.Request{Results: b.results, Args: args})
	if err == nil {
		err = os.WriteFile(b.results, nil, 0o600)
	}
	if err != nil {
		return existing.Result{}, 0, err
	}
	cmd := command(ctx, b.explored, test, "-leaks", "-shrink=0", fmt.Sprint("-seed=", first), fmt.Sprint("-seeds=", seeds))
	cmd.Env = append(cmd.Env, existing.RequestVariable+"="+string(request), "TMPDIR="+filepath.Dir(b.results))
	out, _ := cmd.CombinedOutput() // The result says whether it failed.
	results, err := existing.ReadResults(b.results)
	if err != nil || len(results) != 1 {
		return existing.Result{}, 0, fmt.Errorf("%s gave no result: %w\n%s", test, err, out)
	}
	return results[0], cpuOf(cmd), nil
}

// find is what it took to reach a bug.
type find struct {
	property string
	seeds    uint64
	cpu      time.Duration
}

var heading = regexp.MustCompile(`^(.*?)(?: at .*)?: [\d,]+ seeds? \((\d+)`)

// search finds the first failing seed, and then times a run that stops there, since
// explore itself goes on to count.
func (b *binaries) search(ctx context.Context, test string, first, limit uint64) (find, error) {
	for seeds := min(100, limit); ; seeds = min(10*seeds, limit) {
		r, _, err := b.explore(ctx, test, first, seeds)
		switch {
		case err != nil:
			return find{}, err
		case r.Failed > 0:
			parts := heading.FindStringSubmatch(r.Causes[0])
			seed, _ := strconv.ParseUint(parts[2], 10, 64)
			f := find{property: parts[1], seeds: seed - first + 1}
			_, f.cpu, err = b.explore(ctx, test, first, f.seeds)
			return f, err
		case seeds == limit:
			return find{}, fmt.Errorf("%s passed %d seeds from %d", test, seeds, first)
		}
	}
}

// repeat runs the stock binary with ever larger counts until it fails or has had the
// CPU time. A deadlock shows as a timeout, which costs no CPU time.
func (b *binaries) repeat(ctx context.Context, test string, budget time.Duration) string {
	const mostRuns = 100
	runs, used := 0, time.Duration(0)
	for count := 10; used < budget; count = min(2*count, mostRuns) {
		cmd := command(ctx, b.stock, test, fmt.Sprint("-test.count=", count), "-test.failfast", "-test.timeout=6s")
		if cmd.Run() != nil {
			return "found"
		}
		runs, used = runs+count, used+cpuOf(cmd)
	}
	return fmt.Sprintf("missed in %d runs", runs)
}
