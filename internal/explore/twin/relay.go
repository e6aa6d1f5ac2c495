package twin

import (
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dst/dst/internal/explain/testbin"
)

// relay reads what package testing prints in the twin, and repeats it through this binary's own
// tests. So -v, -json and editors show a test that was handed over like any other.
type relay struct {
	// open holds the test, and then those of its subtests that are under way.
	open []*mirror
	// speaker is the one whose log the next lines belong to, at this indentation.
	speaker *mirror
	indent  string
	// rest is what package testing said of the tests around it.
	rest strings.Builder
	// begun says that there has been a status line.
	begun, arrived bool
	hear           func(text string)
}

// mirror stands for a test in the twin.
type mirror struct {
	testing.TB
	name    string
	verdict string // PASS, FAIL or SKIP, once it is known
	// end gives a subtest its verdict, and waits for it to end.
	end func()
}

// Under -test.v=test2json, each status line starts with ^V. Without -v there are only
// the lines of failures, indented by their depth.
var (
	statusLine = regexp.MustCompile(`^(\x16| *)(?:=== (RUN|NAME|CONT|PAUSE|ATTR|ARTIFACTS) +(\S*) ?(.*)|--- (PASS|FAIL|SKIP): (\S+) \(.*\))\n$`)
	unended    = regexp.MustCompile(`(?s)^(?:(.+)(\x16.*)|([^ \x16].*)(--- FAIL: .*))$`)
	finalLine  = regexp.MustCompile(`^(\x16?(PASS|FAIL)|coverage: .*|(goos|goarch|pkg|cpu): .*)\n$`)
)

const logIndent = "    "

func (r *relay) read(line string) {
	// What a test prints need not end its line.
	if parts := unended.FindStringSubmatch(line); parts != nil {
		r.read(parts[1] + parts[3] + "\n")
		line = parts[2] + parts[4]
	}
	status, verbose := statusLine.FindStringSubmatch(line), testing.Verbose()
	text, indented := strings.CutPrefix(line, r.indent+logIndent)
	switch {
	case line == arrival:
		r.arrived = true
	case strings.HasPrefix(line, told):
		r.hear(line[len(told):])
	case finalLine.MatchString(line):
	case indented && r.speaker != nil:
		_, _ = io.WriteString(r.speaker.Output(), text)
	case status != nil && verbose == (status[1] == "\x16"):
		r.follow(status[2]+status[5], status[3]+status[6], status[4])
		r.begun, r.indent = true, strings.TrimPrefix(status[1], "\x16")
	case indented && r.begun:
		r.rest.WriteString(line)
	default:
		_, _ = os.Stdout.WriteString(line)
	}
}

func (r *relay) follow(action, name, detail string) {
	i := slices.IndexFunc(r.open, func(m *mirror) bool { return m.name == name })
	if i < 0 && action == "RUN" && r.begin(name) {
		i = len(r.open) - 1
	}
	r.speaker = nil
	if i < 0 {
		return
	}
	m := r.open[i]
	r.speaker = m
	switch action {
	case "ATTR":
		key, value, _ := strings.Cut(detail, " ")
		m.Attr(key, value)
	case "PASS", "FAIL", "SKIP":
		m.verdict = action
		if i > 0 {
			m.end()
			r.open, r.speaker = slices.Delete(r.open, i, i+1), nil
		}
	}
}

// begin starts a subtest of the innermost open test that the name lies below.
func (r *relay) begin(name string) bool {
	for _, parent := range slices.Backward(r.open) {
		short, isBelow := strings.CutPrefix(name, parent.name+"/")
		t, canRun := parent.TB.(*testing.T)
		if !isBelow || !canRun {
			continue
		}
		m := &mirror{name: name, verdict: "FAIL"} // unless the twin lives to say otherwise
		began, judged, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
		m.end = func() {
			close(judged)
			<-ended
		}
		go func() {
			defer close(ended)
			t.Run(short, func(t *testing.T) {
				m.TB = t
				close(began)
				<-judged
				m.apply()
			})
		}()
		select {
		case <-began:
			r.open = append(r.open, m)
			return true
		case <-ended: // -failfast has left it out.
		}
		break
	}
	return false
}

func (m *mirror) apply() {
	switch m.verdict {
	case "FAIL":
		m.FailNow()
	case "SKIP":
		m.SkipNow()
	}
}

// conclude ends the test, given how the twin exited.
func (r *relay) conclude(status error) {
	for _, m := range slices.Backward(r.open[1:]) {
		m.end()
	}
	test := r.open[0]
	test.Helper()
	switch {
	case status != nil && test.verdict != "FAIL":
		test.Fatalf("detsim: in native mode the test binary ended with %v\n%s", status, &r.rest)
	case !r.arrived && test.verdict != "FAIL" && test.verdict != "SKIP":
		test.Fatalf("detsim: in native mode the test binary did not come to %s; a test that needs native mode must have the same name in every run", test.name)
	}
	test.apply()
	if _, isBenchmark := test.TB.(*testing.B); isBenchmark {
		test.SkipNow() // The twin has printed the result.
	}
	finished := testbin.Field[bool](testbin.StateOf(test), "finished")
	if finished == nil {
		test.Skip("detsim: it passed in native mode")
	}
	// Package testing has no PassNow. This is what its SkipNow does, but for the skipping.
	*finished = true
	runtime.Goexit()
}
