package kept

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/dst/dst/internal/explain/testbin"
)

// An orphan fails the tests only if its test is surely gone. If that test may have been
// skipped, or left out by a build tag or a condition, the orphan gets a warning.

// Judge reports every file that no test has run. Call it when all the tests have been run.
func Judge() error {
	return judge(func(*File) bool { return true }, func(f *File) bool { return IsUndeclared(f.Test) })
}

// JudgeUndeclared reports only the files whose top-level tests are gone, and so need not
// wait for the end.
func JudgeUndeclared() error {
	undeclared := func(f *File) bool { return IsUndeclared(f.Test) }
	return judge(undeclared, undeclared)
}

// JudgeSubtests reports the files of top's subtests that none of them has run. Call it when top has
// passed, with all its subtests selected. Simulated names those that ran simulations.
func JudgeSubtests(top *testing.T, simulated []string) error {
	begun, known := testbin.Subtests(top)
	isGone := func(f *File) bool {
		// Missing is the outermost of the file's levels that package testing never began.
		missing := ""
		for name := f.Test; strings.Contains(name, "/"); name = path.Dir(name) {
			if !slices.ContainsFunc(begun, func(other string) bool { return Within(other, name) }) {
				missing = name
			}
		}
		parentRan := slices.ContainsFunc(simulated, func(test string) bool { return Within(test, path.Dir(missing)) })
		source := testbin.Source()
		named := slices.ContainsFunc(source.Strings, func(text string) bool { return Within(text, path.Base(missing)) })
		return missing != "" && parentRan && known && !testing.Short() && source.Functions != nil && !named
	}
	return judge(func(f *File) bool { return Within(f.Test, top.Name()) }, isGone)
}

// IsUndeclared reports whether the package's source lacks a test's function.
func IsUndeclared(test string) bool {
	declared := testbin.Source().Functions
	return len(declared) > 0 && !slices.ContainsFunc(declared, func(name string) bool { return Within(test, name) })
}

func judge(chosen, isGone func(*File) bool) (err error) {
	files, _ := all() // Each simulation reports the error.
	for _, f := range files {
		if f.settled.Load() || !chosen(f) || f.isForeign() {
			continue
		}
		f.settled.Store(true)
		orphaned := fmt.Errorf("no test ran %s, which is for %s; if that test was renamed, change the file's \"test\" line", f.Path, f.Test)
		if isGone(f) {
			err = errors.Join(err, orphaned)
		} else {
			testbin.Warn(orphaned)
		}
	}
	return err
}
