package existing

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/module"
	"github.com/dst/dst/internal/sim/native"
)

// hooks is what the patched package testing calls.
type hooks = interface {
	TakeOver(names []string)
	Explore(t *testing.T, main func())
	Finish(status int) int
	Verbose() bool
	Begin()
	Start(test string)
	Log(test, text string)
	Print(test string, line []byte)
	Fail(test string)
	Skip(test string)
	Done(test string)
	End()
}

// lent says that this copy of the simulator is the command's, and not the module's.
const lent = module.Path == module.LentPath

// explorer stands in for all the tests of a binary.
type explorer struct {
	Request
	// run is the one under way, which gets the calls from inside a simulation.
	*run
	// ctx ends when the command is interrupted.
	ctx context.Context
	// waiting lists the tests that have yet to begin.
	waiting []string
	began   time.Time
	// stuck names the test whose run never ended, after which this process can run no other.
	stuck string
}

// Install takes over the test binary, if "detsim explore" has started it.
func Install() {
	text := os.Getenv(RequestVariable)
	patched, ok := any(new(testing.M)).(interface{ DetsimExplore(hooks, bool) })
	if text == "" || !ok {
		return
	}
	installed = new(explorer)
	if err := json.Unmarshal([]byte(text), &installed.Request); err != nil {
		panic(fmt.Sprintf("detsim: %s: %v", RequestVariable, err))
	}
	patched.DetsimExplore(installed, lent)
}

// installed is nil unless the binary has been taken over.
var installed *explorer

// RefuseSimulation ends the caller if it is an explored test, which cannot start
// a simulation of its own.
func RefuseSimulation() {
	if native.Explored() {
		installed.kernel.FailHere(kernel.PropertyNotSimulated, hostName+" is a simulation already")
		installed.kernel.Exit()
	}
}

func (e *explorer) TakeOver(names []string) {
	if lent {
		flags.Register() // Otherwise package simtest has.
	}
	flags.RegisterShort()
	e.waiting, e.ctx = names, context.Background()
	if !worker.IsWorker() {
		e.ctx = untilInterrupted(e.Lifeline)
	}
}

func (e *explorer) Verbose() bool { return e.Request.Verbose }

func (e *explorer) Explore(test *testing.T, main func()) {
	if e.ctx.Err() != nil {
		os.Exit(1)
	}
	if e.began.IsZero() {
		e.began = time.Now()
	}
	t := unplaced{test, new(strings.Builder)}
	e.waiting = slices.DeleteFunc(e.waiting, func(name string) bool { return name == t.Name() })
	s := &subject{explorer: e, name: t.Name(), main: main}
	today := time.Now().UTC().Format(time.DateOnly)
	j := &judge{subject: s, t: t, replay: e.command(t.Name(), today, nil), result: Result{Package: testbin.Package(), Test: t.Name()}}
	news := &reporter{path: e.News, News: News{Package: testbin.Package(), Test: t.Name()}, told: map[string]bool{}}
	if !worker.IsWorker() {
		news.send("")
		defer j.record()
	}
	options := spec.DefaultOptions()
	options.TimeLimit, options.Buggify.Active = e.timeLimit(), 0.75
	options.Enabled, options.Only = e.Faults, append([]string{"scheduler/*"}, e.Faults...)
	options.Settings[settingDate] = today
	options.Survey = &spec.Survey{
		Context: e.ctx, Share: e.share, Progress: news.progress, Judge: j.decide,
		Command: func(test string, words ...string) string {
			return e.command(test, options.Settings[settingDate], words)
		},
	}
	explore.Run(t, options, s.perform)
}

// Finish runs TestMain for real if no test was selected, since it can fail alone.
func (e *explorer) Finish(status int) int {
	if status != 0 || !e.began.IsZero() || testbin.Flag("list") != "" || worker.IsWorker() {
		return status
	}
	if tests := e.runForReal("", "^$", e.timeout()); tests.root.outcome == failed {
		fmt.Printf("%s\nFAIL\n", strings.Join(tests.root.lines, "\n"))
		return 1
	}
	return 0
}

// share divides what is left of the budget between this test and those to come.
func (e *explorer) share(budget time.Duration) time.Duration {
	tests := 1
	for _, name := range e.waiting {
		if testbin.Selects(testbin.Flag("run"), name) {
			tests++
		}
	}
	return max((budget-time.Since(e.began))/time.Duration(tests), time.Nanosecond)
}

func (e *explorer) command(test, date string, words []string) string {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, settingDate) }) {
		words = append(words, flags.Shortest(flags.Set)+"="+settingDate+"="+date)
	}
	packages := e.Files
	if packages == nil {
		packages = []string{testbin.Package()}
	}
	return explain.ShellLine(slices.Concat(e.Command, testbin.ModfileFlag(), packages, []string{"-run", testbin.Narrow(e.Run, test)}, e.Args, words))
}
