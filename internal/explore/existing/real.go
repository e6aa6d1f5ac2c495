package existing

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/monitor"
)

// killGrace is how long a real run has to notice its own timeout, which does not
// cover TestMain.
const killGrace = 10 * time.Second

// runForReal runs what pattern selects of a test as go test would: in a new process
// of this binary, which simulates nothing without a request.
func (e *explorer) runForReal(test, pattern string, timeout time.Duration, variables ...string) *transcript {
	ctx := e.ctx
	if timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, timeout+killGrace)
		defer cancel()
	}
	args := []string{"-test.v=test2json", "-test.paniconexit0", "-test.gocoverdir=" + testbin.Flag("gocoverdir")}
	cmd := exec.CommandContext(ctx, testbin.Executable, append(args, e.arguments(pattern, timeout)...)...)
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = testbin.Dir, monitor.OwnProcessGroup(), killGrace
	cmd.Env = slices.DeleteFunc(slices.Concat(testbin.Environ, variables), func(pair string) bool { return strings.HasPrefix(pair, RequestVariable+"=") })
	cmd.Cancel = func() error {
		monitor.KillGroup(cmd.Process)
		return nil
	}
	out, err := cmd.CombinedOutput()
	t := readTranscript(test, string(out))
	if err != nil {
		t.print(test, err.Error())
		t.mark(test, failed)
	}
	t.settle(failed)
	return t
}

// marker begins package testing's own lines under -test.v=test2json.
const marker = "\x16"

// errorMarks are what newer releases put around the text of an error.
var errorMarks = strings.NewReplacer("\x0e", "", "\x0f", "")

var reportedOutcomes = map[string]outcome{"PASS:": passed, "SKIP:": skipped, "FAIL:": failed}

// readTranscript reads the output of a test binary that ran one test.
func readTranscript(test, output string) *transcript {
	t, current := newTranscript(test), test
	for line := range strings.Lines(errorMarks.Replace(output)) {
		text, framing, _ := strings.Cut(line, marker)
		if text != "" && !strings.HasPrefix(text, "coverage: ") { // The go command would take that for the package's.
			t.print(current, strings.TrimPrefix(text, "    "))
		}
		words := append(strings.Fields(framing), "", "", "")
		switch kind, verb, name := words[0], words[1], words[2]; kind {
		case "---":
			t.mark(name, reportedOutcomes[verb])
			t.end(name)
			current = test
		case "===":
			if verb == "RUN" {
				t.start(name)
			}
			current = test
			if t.byName[name] != nil {
				current = name
			}
		}
	}
	return t
}
