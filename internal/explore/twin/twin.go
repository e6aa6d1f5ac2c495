// Package twin lets stock "go test" run the tests that need native mode.
//
// A plain test binary's twin is the same tests, built in native mode with the same
// flags. When a test turns out to need native mode, the binary builds its twin, once,
// runs that one test there, and takes over its output and its verdict. A twin also has
// the main packages that simtest.Program names, so a native binary that lacks one of
// those hands its test over in the same way.
package twin

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
)

// Run hands tb's test to the twin, and ends it with the verdict that it gets there.
// Like FailNow, it must be called by the test's own goroutine. Hear is given each
// text that the twin passes to Tell.
func Run(tb testing.TB, hear func(text string)) {
	tb.Helper()
	built, err := build()
	if err != nil {
		tb.Fatalf("detsim: %s needs native mode, which cannot be built: %v", tb.Name(), err)
	}
	// The go command cannot see which files and variables the twin reads.
	if err := testbin.DefeatCache(); err != nil {
		tb.Fatal("detsim: ", err)
	}
	own := arguments(tb)
	if built.HasPrograms && testbin.Flag("gocoverdir") != "" {
		diverted, adopt, err := divertCoverage()
		if err != nil {
			tb.Fatal("detsim: ", err)
		}
		own = append(own, diverted)
		defer func() {
			if err := adopt(); err != nil {
				tb.Error("detsim: ", err)
			}
		}()
	}
	// A signal that would end this process interrupts the twin instead, so that what it has found is still told.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, built.Path, slices.Concat(own, []string{"--"}, flag.Args())...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Dir, cmd.Stderr = testbin.Dir, os.Stderr
	cmd.Env = slices.Concat(testbin.Environ, built.Env, []string{testbin.TwinVariable + "=" + tb.Name()})
	r := &relay{open: []*mirror{{TB: tb, name: tb.Name()}}, hear: hear}
	status := runReading(cmd, r.read)
	if ctx.Err() != nil {
		tb.Error("detsim: interrupted")
		_ = flag.Set("test.failfast", "true") // No other test starts.
	}
	r.conclude(status)
}

// arguments are this binary's own flags, narrowed to one test.
func arguments(tb testing.TB) []string {
	own := slices.Concat(testbin.Flags(), testbin.SoleOutputs, []string{"-test.count=1", "-test.cpu=", "-test.fuzz=", "-test.shuffle=off"})
	if _, isBenchmark := tb.(*testing.B); isBenchmark {
		own = append(own, "-test.run=^$", "-test.bench="+testbin.Narrow(testbin.Flag("bench"), tb.Name()), "-test.cpu="+testbin.Flag("cpu"))
	} else {
		own = append(own, "-test.bench=", "-test.run="+testbin.Narrow(testbin.Flag("run"), tb.Name()))
	}
	if testing.Verbose() {
		own = append(own, "-test.v=test2json")
	}
	if deadline, ok := testbin.Deadline(tb); ok {
		// The twin must time out first, since only its stacks tell why.
		left := time.Until(deadline)
		own = append(own, fmt.Sprint("-test.timeout=", max(left-min(left/10, time.Second), 1)))
	}
	return own
}

// runReading runs the twin, and shows read each line that it prints.
func runReading(cmd *exec.Cmd, read func(line string)) error {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	// Linux ends the child with the thread that started it, not with the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = dependentChild()
	if err := cmd.Start(); err != nil {
		return err
	}
	for lines := bufio.NewReader(out); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		read(line)
	}
	return cmd.Wait()
}

// arrival is the line by which a twin says that it has come to its test. Without it, a
// test that only the plain binary has would pass.
const arrival = "\x16detsim: the twin has come to its test\n"

var arrive = sync.OnceFunc(func() { _, _ = testbin.Stdout.WriteString(arrival) })

// Arrive is called, in native mode, wherever a plain binary may call Run.
func Arrive(tb testing.TB) {
	if testbin.TwinFor != "" && testbin.TwinFor == tb.Name() {
		arrive()
	}
}

// told begins a line that is for the plain binary itself.
const told = "\x16detsim: the twin tells "

// Tell sends one line of text from a twin to the binary that started it.
func Tell(text string) { _, _ = testbin.Stdout.WriteString(told + text + "\n") }
