package main

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/module"
)

// A feature is one line of the commands' baseline, such as "detsim diff -logs".
// Features are found by running the programs, so moving their code changes none.

//go:embed testdata/getenv/getenv.go testdata/probe/probe_test.go
var helpers embed.FS

var (
	// commandInHelp matches the rows of detsim's help and of raftkv's.
	commandInHelp = regexp.MustCompile(`(?m)^  (?:raftkv )?([a-z]+)(?: \[flags\])?  `)
	// flagInHelp matches what flag.PrintDefaults prints: a name, and the value's if it takes one.
	flagInHelp = regexp.MustCompile(`(?m)^  (-\S+)( \S)?`)
	// variableRead matches what testdata/getenv prints.
	variableRead = regexp.MustCompile(`(?m)^getenv ((?:DETSIM|RAFTKV)_\w+)$`)
)

// commandFeatures returns the tree's features, sorted. After an error, it returns those that it found.
func (t tree) commandFeatures() ([]string, error) {
	user, err := t.newUser()
	if err != nil {
		return nil, err
	}
	programs := map[string]string{}
	for _, p := range []struct{ name, dir, pkg, pkgName string }{
		{"detsim", t.root, "cmd/detsim", "main"},
		{"raftkv", t.root, "cmd/raftkv", "main"},
		{"workloads.test", t.root, "workloads", "workloads"},
		{"user.test", user, ".", "probe"},
	} {
		if programs[p.name], err = t.buildTraced(p.name, p.dir, p.pkg, p.pkgName); err != nil {
			return nil, err
		}
	}
	features := slices.Concat(
		subcommandFeatures(programs["detsim"]),
		subcommandFeatures(programs["raftkv"]),
		featuresShown("workloads.test", observe(programs["workloads.test"], "-h")),
		featuresShown("user.test", observe(programs["user.test"], "-h")+observe(programs["user.test"])),
	)
	forwarded, errForwarded := forwardedFlags(programs["detsim"], user)
	routes, errRoutes := t.routes(programs["raftkv"])
	features = slices.Concat(features, forwarded, routes)
	slices.Sort(features)
	return slices.Compact(features), errors.Join(errForwarded, errRoutes)
}

// newUser makes a module that uses the tree's simtest.
func (t tree) newUser() (string, error) {
	dir, err := t.newModule("user")
	if err != nil {
		return "", err
	}
	probe, err := helpers.ReadFile("testdata/probe/probe_test.go")
	if err != nil {
		return "", err
	}
	_, err = output(dir, "go", "mod", "edit", "-module=example.com/user", "-require="+module.Path+"@v0.0.0", "-replace="+module.Path+"="+t.root)
	return dir, errors.Join(err, writeFile(filepath.Join(dir, "probe_test.go"), string(probe)))
}

// buildTraced builds a command or a test binary that prints each environment variable that it reads.
func (t tree) buildTraced(name, dir, pkg, pkgName string) (string, error) {
	tracer, err := helpers.ReadFile("testdata/getenv/getenv.go")
	if err != nil {
		return "", err
	}
	program := filepath.Join(t.scratch, name)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, pkg, "traced_getenv.go"): program + ".go"}})
	if err = errors.Join(err, writeFile(program+".json", string(overlay)),
		writeFile(program+".go", strings.Replace(string(tracer), "\npackage getenv", "\npackage "+pkgName, 1))); err != nil {
		return "", err
	}
	args := []string{"build"}
	if pkgName != "main" {
		args = []string{"test", "-c", "-vet=off"}
	}
	_, err = output(dir, "go", append(args, "-overlay", program+".json", "-ldflags=-checklinkname=0", "-o", program, "./"+pkg)...)
	return program, err
}

// observe returns all that a program prints. Its exit status after -h is of no interest.
func observe(program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Dir = filepath.Dir(program)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DETSIM_") })
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func subcommandFeatures(program string) (features []string) {
	for _, match := range commandInHelp.FindAllStringSubmatch(observe(program, "help"), -1) {
		name := filepath.Base(program) + " " + match[1]
		features = append(append(features, name), featuresShown(name, observe(program, match[1], "-h"))...)
	}
	return features
}

// featuresShown returns the flags and variables in a traced program's output.
func featuresShown(command, printed string) (features []string) {
	for _, match := range flagInHelp.FindAllStringSubmatch(printed, -1) {
		name, takesValue := match[1], match[2] != ""
		if strings.HasPrefix(name, "-test.") || strings.HasPrefix(name, "-rapid.") {
			continue // These are Go's and a library's.
		}
		if takesValue {
			name += " VALUE"
		}
		features = append(features, command+" "+name)
	}
	for _, match := range variableRead.FindAllStringSubmatch(printed, -1) {
		if match[1] != "DETSIM_WORKER" { // A sweep sets this for its own processes.
			features = append(features, command+" $"+match[1])
		}
	}
	return features
}

// forwardedFlags tries the flags that a sweep hands on to the go command or to
// the tests, which its help does not list. A flag that it has forgotten reaches
// the test binary under a name that the binary refuses.
func forwardedFlags(detsim, user string) (features []string, err error) {
	flags := []string{
		"-C=" + user, "-tags=none", "-gcflags=", "-ldflags=", "-mod=readonly", "-modfile=go.mod", "-overlay=", "-pgo=off",
		"-race=false", "-trimpath=false", "-run=TestSimulation", "-skip=TestNative", "-short",
		"-set=size=1", "-shrink=1s", "-watchdog=1m", "-buggify=false", "-fresh",
	}
	if _, err := output(filepath.Dir(detsim), detsim, append([]string{"sweep", "-native=false", "-seeds=1"}, flags...)...); err != nil {
		return nil, fmt.Errorf("a sweep no longer takes a released flag: %w", err)
	}
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, "=")
		features = append(features, "detsim sweep forwards "+name)
	}
	return features, nil
}
