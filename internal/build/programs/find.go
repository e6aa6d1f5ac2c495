package programs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/golist"
)

// listedPackage is what go list says of a package.
type listedPackage struct {
	ImportPath, Name, Dir                        string
	Match, Deps                                  []string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Module                                       *listedModule
	Error                                        *struct{ Err string }
	DepsErrors                                   []struct{ Err string }
}

const listedFields = "-json=ImportPath,Name,Dir,Match,Deps,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Module,Error,DepsErrors"

func (l *linker) list(args ...string) ([]listedPackage, error) {
	flags := slices.Concat([]string{"-C", l.Dir, "-e", listedFields}, goflags.Parse(l.Flags).Only(goflags.ForList...).Words())
	return golist.Decode[listedPackage](golist.Output(l.build.Command(l.ctx, "list", append(flags, args...))))
}

// listTest finds the package under test, and all that its test binary holds anyway.
func (l *linker) listTest() error {
	listed, err := l.list(append([]string{"-test"}, l.Operands...)...)
	if err != nil {
		return err
	}
	l.tested, l.awake = listed[0], map[string]bool{listed[0].ImportPath: true}
	for _, p := range listed {
		for _, dep := range p.Deps {
			path, _, _ := strings.Cut(dep, " ") // A copy that is compiled for the test is "path [p.test]".
			l.awake[path] = true
		}
	}
	return nil
}

// candidates returns what a name may mean to the go command, in order of preference.
func (l *linker) candidates(name string) (patterns []string, err error) {
	if err := checkPath(name); err != nil || !isRelative(name) {
		return []string{name}, err
	}
	tried := []string{filepath.Join(l.tested.Dir, name)}
	if m := l.tested.Module; m != nil {
		tried = slices.Compact(append(tried, filepath.Join(m.Dir, name)))
	}
	for _, dir := range tried {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			patterns = append(patterns, dir)
		}
	}
	if patterns == nil {
		return nil, fmt.Errorf("there is no directory %s", strings.Join(tried, " or "))
	}
	return patterns, nil
}

// A program is the package that a name stands for, or the reason why there is none.
type program struct {
	listedPackage
	err error
}

func (l *linker) find(names []string) (map[string]*program, error) {
	found := map[string]*program{}
	var all []string
	for _, name := range names {
		patterns, err := l.candidates(name)
		found[name] = &program{listedPackage{Match: patterns}, err}
		if err == nil {
			all = append(all, patterns...)
		}
	}
	if all == nil {
		return found, nil
	}
	listed, err := l.list(all...)
	for _, p := range found {
		if p.err == nil {
			p.listedPackage, p.err = firstMain(p.Match, listed)
		}
	}
	return found, err
}

func firstMain(patterns []string, listed []listedPackage) (_ listedPackage, err error) {
	for _, pattern := range patterns {
		for _, p := range listed {
			if !slices.Contains(p.Match, pattern) && p.ImportPath != pattern {
				continue
			}
			objection := p.objection()
			if objection == nil || p.Name == "main" {
				return p, objection
			}
			err = cmp.Or(err, objection)
		}
	}
	return listedPackage{}, cmp.Or(err, errors.New("the go command finds no such package"))
}

func (p listedPackage) objection() error {
	switch {
	case p.Module == nil && !filepath.IsAbs(p.ImportPath):
		return fmt.Errorf(`no module of this build has the package %s; a directory's path starts with "./", and "go get -tool" adds another module's program`, p.ImportPath)
	case p.Error != nil && p.Module == nil:
		return fmt.Errorf(`%s; a go.work file can bring another module into the build, or "@." after the path runs it as an executable`, p.Error.Err)
	case p.Error != nil:
		return errors.New(p.Error.Err)
	case p.Name != "main":
		return fmt.Errorf("%s is package %s, and not package main", p.ImportPath, p.Name)
	case len(p.GoFiles)+len(p.CgoFiles) == 0:
		return fmt.Errorf("%s has only test files", p.ImportPath)
	case len(p.DepsErrors) > 0:
		return errors.New(p.DepsErrors[0].Err)
	}
	return nil
}
