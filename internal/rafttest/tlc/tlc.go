// Package tlc checks a Raft trace against raft.tla with the TLC model checker.
// The user supplies both; only the module that joins them is shipped.
package tlc

import (
	"bytes"
	"context"
	_ "embed" // for the trace module
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dst/dst/internal/rafttest/raftspec"
)

var (
	//go:embed RaftTrace.tla
	traceModule []byte
	//go:embed RaftTrace.cfg
	traceConfig []byte
)

const (
	getJar  = "get tla2tools.jar, version 1.8.0 or later, from https://github.com/tlaplus/tlaplus/releases"
	getSpec = "get raft.tla from https://github.com/ongardie/raft.tla, at commit 6ecbdbc"
	getJava = "install Java 11 or later, so that java is on the PATH"
)

// Tools says where the user keeps TLC and the specification.
type Tools struct {
	Jar  string
	Spec string
}

// FromEnvironment returns the Tools that DETSIM_TLC_JAR and DETSIM_RAFT_TLA name.
func FromEnvironment() Tools {
	return Tools{Jar: os.Getenv("DETSIM_TLC_JAR"), Spec: os.Getenv("DETSIM_RAFT_TLA")}
}

// Verify reports everything that is missing, and where to get it.
func (t Tools) Verify() error {
	var noJava error
	if _, err := exec.LookPath("java"); err != nil {
		noJava = fmt.Errorf("TLC needs Java: %s", getJava)
	}
	return errors.Join(
		verifyFile(t.Jar, "TLC", "-jar or DETSIM_TLC_JAR", getJar),
		verifyFile(t.Spec, "the specification", "-spec or DETSIM_RAFT_TLA", getSpec),
		noJava)
}

func verifyFile(path, what, setting, remedy string) error {
	if path == "" {
		return fmt.Errorf("%s must be given by %s: %s", what, setting, remedy)
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot find %s (%w): %s", what, err, remedy)
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a directory, not %s: %s", path, what, remedy)
	}
	return nil
}

var consumedLine = regexp.MustCompile(`<<"consumed", (\d+)>>`)

// Check returns how many of the trace's actions TLC accepts before it rejects
// one or reaches the end. An error means that TLC gave no verdict.
func (t Tools) Check(ctx context.Context, trace *raftspec.Trace) (accepted int, err error) {
	if err := t.Verify(); err != nil {
		return 0, err
	}
	jar, err := filepath.Abs(t.Jar)
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "detsim-tlc-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := t.prepare(dir, trace); err != nil {
		return 0, err
	}

	java := exec.CommandContext(ctx, "java", "-XX:+UseParallelGC", "-Xss64m", "-Dfile.encoding=UTF-8",
		"-Duser.home="+dir, "-Djava.io.tmpdir="+dir, "-cp", jar,
		"tlc2.TLC", "-workers", "1", "-noGenerateSpecTE", "RaftTrace")
	java.Dir = dir
	output, runErr := java.CombinedOutput()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if count := consumedLine.FindSubmatch(output); count != nil {
		accepted, err := strconv.Atoi(string(count[1]))
		// TLC fails exactly when the postcondition does, unless something else broke.
		if err == nil && (runErr == nil) == (accepted == len(trace.Actions)) && bytes.Count(output, []byte("Error:")) <= 1 {
			return accepted, nil
		}
	}
	return 0, fmt.Errorf("TLC gave no verdict. If the jar or the specification is at fault, %s, and %s. TLC said:\n%s",
		getJar, getSpec, output[:min(len(output), 4096)])
}

// prepare fills the directory that serves TLC as working and home directory.
func (t Tools) prepare(dir string, trace *raftspec.Trace) error {
	spec, err := os.ReadFile(t.Spec)
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	if err := trace.Write(&lines); err != nil {
		return err
	}
	config, err := configFor(trace)
	if err != nil {
		return err
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	return errors.Join(
		write("raft.tla", spec),
		write("RaftTrace.tla", traceModule),
		write("RaftTrace.cfg", config),
		write("trace.ndjson", lines.Bytes()),
		// Without this file TLC reports usage statistics over the network.
		os.Mkdir(filepath.Join(dir, ".tlaplus"), 0o700),
		write(".tlaplus/esc.txt", []byte("NO_STATISTICS\n")))
}

// TLC's configuration files have no escapes.
var plainText = regexp.MustCompile(`^[ !#-\[\]-~]*$`)

// configFor spells out the sets of servers and values. Deriving them in TLA+
// makes TLC go through the whole trace at every step.
func configFor(trace *raftspec.Trace) ([]byte, error) {
	values := []string{""}
	for i := range trace.Actions {
		values = append(values, trace.Actions[i].V)
	}
	for _, text := range slices.Concat(trace.Servers, values) {
		if !plainText.MatchString(text) {
			return nil, fmt.Errorf("TLC takes servers and values in printable ASCII, without quotes or backslashes, and %q is not", text)
		}
	}
	set := func(members []string) string {
		return `{"` + strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), `", "`) + `"}`
	}
	return fmt.Appendf(nil, "%sCONSTANTS\n    Server = %s\n    Value = %s\n", traceConfig, set(trace.Servers), set(values)), nil
}
