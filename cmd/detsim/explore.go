package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/term"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/overlay"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/existing"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/module"
	"github.com/dst/dst/internal/sim/native"
)

// goGrace is how long an interrupted go command may wait for its compilers and tests.
const goGrace = 6 * time.Second

func runExplore(args []string) error {
	o, err := parseExplore(args)
	if err != nil {
		return err
	}
	if !native.HasProcesses {
		return errors.New("it simulates Linux's system calls, so run it in a container, as with\n" +
			"\tdocker run --rm -v \"$PWD\":/src -w /src golang go tool detsim explore")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "detsim-explore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := o.prepareRequest(ctx, scratch); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	// What this cannot list, go test will explain.
	listed, _ := golist.Run(o.goList(ctx, append([]string{"-e", "-find", "-json=ImportPath,TestGoFiles,XTestGoFiles"}, o.packages...)...))
	reuse, keep := o.reuseBinaries(listed)
	defer keep()
	cmd, err := o.goTest(ctx, listed, reuse)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	verdict := o.runTests(cmd)
	results, err := existing.ReadResults(o.Results)
	out := os.Stdout
	if o.json {
		out = os.Stderr
	}
	if ctx.Err() != nil {
		verdict = context.Cause(ctx)
		_, _ = io.WriteString(out, recount(results))
	}
	if len(results) > 0 {
		_, _ = io.WriteString(out, summarize(results))
	}
	return cmp.Or(verdict, err)
}

// prepareRequest fills in what the test binaries are asked.
func (o *exploreOptions) prepareRequest(ctx context.Context, scratch string) error {
	dir, err := filepath.Abs(o.goFlags.Value("C"))
	if err != nil {
		return err
	}
	// Each test runs in its own directory, from which a relative path would mislead.
	for i, word := range o.simulationFlags {
		for _, name := range []string{flags.Report, flags.Replay, flags.Save, flags.Events} {
			if path, ok := strings.CutPrefix(word, flags.Full(name, "")); ok && !filepath.IsAbs(path) {
				o.simulationFlags[i] = flags.Full(name, filepath.Join(dir, path))
			}
		}
	}
	variable, err := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	defaults, err := goflags.SplitQuoted(string(variable))
	if err != nil {
		return fmt.Errorf("GOFLAGS: %w", err)
	}
	if err := o.followGoFlags(append(goflags.Parse(defaults), o.goFlags...)); err != nil {
		return err
	}
	if o.Command, err = o.replayCommand(ctx); err != nil {
		return err
	}
	o.Files = goflags.Parse(o.packages).Files()
	o.Results, o.Lifeline = filepath.Join(scratch, "results"), filepath.Join(scratch, "lifeline")
	o.News = filepath.Join(scratch, "news")
	return errors.Join(os.WriteFile(o.Results, nil, 0o600), os.WriteFile(o.News, nil, 0o600))
}

// replayCommand returns the words that run this command again, but for its tests and seeds.
func (o *exploreOptions) replayCommand(ctx context.Context) ([]string, error) {
	command := []string{"go", "tool", "detsim", "explore"}
	if tools, _ := o.goList(ctx, "-e", "-find", "tool").Output(); !slices.Contains(strings.Fields(string(tools)), module.Path+"/cmd/detsim") {
		executable, err := os.Executable()
		if err != nil {
			return nil, err
		}
		if onPath, _ := exec.LookPath(filepath.Base(executable)); onPath == executable {
			executable = filepath.Base(executable)
		}
		command = []string{executable, "explore"}
	}
	command = append(command, o.goFlags.Only(shapingGoFlags...).Words()...)
	if o.Verbose { // A test can ask.
		command = append(command, "-v")
	}
	if len(o.Faults) > 0 {
		command = append(command, "-faults="+strings.Join(o.Faults, ","))
	}
	return command, nil
}

// goList returns a go list command that sees the packages and modules that go test will.
func (o *exploreOptions) goList(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "go", slices.Concat([]string{"list"}, o.goFlags.Only(goflags.ForList...).Words(), args)...)
}

// testsImportLibrary asks first for the module, since listing every dependency is slow.
func (o *exploreOptions) testsImportLibrary(ctx context.Context) bool {
	if o.goList(ctx, "-m", module.Path).Run() != nil {
		return false
	}
	listed, _ := golist.Run(o.goList(ctx, append([]string{"-e", "-test", "-json=ImportPath,Name,Deps"}, o.packages...)...))
	return slices.ContainsFunc(listed, func(p golist.Package) bool { return p.IsTestMain() && p.Imports(worker.SimtestPackage) })
}

// goTest returns the go command that builds and runs the tests, with the simulator in each.
func (o *exploreOptions) goTest(ctx context.Context, listed []golist.Package, moreFlags []string) (*exec.Cmd, error) {
	prepare := overlay.PrepareWithoutLibrary
	if o.testsImportLibrary(ctx) {
		prepare = overlay.Prepare // Those tests use the module's own simulator, which must match this command.
	}
	build, err := prepare(ctx, slices.Concat(o.goFlags.Words(), o.packages))
	if err != nil {
		return nil, err
	}
	if err := o.lend(ctx, &build); err != nil {
		return nil, err
	}
	// The defaults come first, so that the user's flags win.
	defaults := []string{"-vet=off", "-timeout=" + cmp.Or(o.Timeout, new(time.Duration)).String()}
	goFlags := append(goflags.Parse(append(defaults, moreFlags...)), o.goFlags...).Words()
	// A cached result would lack its line in the summary. The user's -count acts inside each run.
	cmd := build.Command(ctx, "test", slices.Concat(goFlags, []string{"-count=1"}, o.packages, o.testFlags(countBinaries(listed))))
	request, err := json.Marshal(o.Request)
	cmd.Env = slices.Concat(cmd.Environ(), testbin.BuildEnv(goFlags), []string{existing.RequestVariable + "=" + string(request)})
	return cmd, err
}

// runTests runs the go command. If the command's context ends, it lets go of the lifeline,
// at which each test binary records what it has found, and stops.
func (o *exploreOptions) runTests(cmd *exec.Cmd) error {
	lifeline := flock.New(o.Lifeline)
	if err := lifeline.Lock(); err != nil {
		return err
	}
	defer func() { _ = lifeline.Unlock() }()
	interrupt := cmd.Cancel
	cmd.Cancel = func() error { return errors.Join(interrupt(), lifeline.Unlock()) }
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdout, os.Stderr, goGrace
	screen := &console{out: os.Stderr}
	if width := terminalWidth(); width != nil && !o.json {
		screen = &console{out: os.Stdout, width: width}
		cmd.Stdout = screen
		if term.IsTerminal(int(os.Stderr.Fd())) {
			cmd.Stderr = screen
		}
	}
	news, err := os.Open(o.News)
	if err != nil {
		return err
	}
	defer news.Close()
	defer screen.follow(news)()
	return cmd.Run()
}
