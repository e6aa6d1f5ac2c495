package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/usercache"
)

// workTree is the version that stands for the files as they are. Git allows no such name.
const workTree = "."

// A Versioned is a request for "path@version" as an executable.
type Versioned struct {
	Test
	Name string
	// PackageDir and ModuleDir are the test's, from which a relative path is tried.
	PackageDir, ModuleDir string
	// Environ is that of the commands.
	Environ []string
}

// source is a main package, and a place from which the go command can build it.
type source struct {
	shell
	pattern string
	flags   []string
}

// Build returns the path of the executable, whose contents never change.
func (v Versioned) Build(ctx context.Context) (string, error) {
	pkg, version, _ := strings.Cut(v.Name, "@")
	if err := checkPath(pkg); err != nil {
		return "", err
	}
	if version == "" {
		return "", errors.New(`"@" must be followed by a git revision, a module version, or "." for the files as they are`)
	}
	here := shell{ctx, v.PackageDir, append(slices.Clip(v.Environ), noFlags)}
	flags, err := v.flags(shell{ctx, v.PackageDir, v.Environ})
	if err != nil {
		return "", err
	}
	from, err := v.locate(here, pkg, version, flags.Only("mod", "modfile").Words())
	if err != nil {
		return "", err
	}
	from.flags = append(from.flags, flags.Only("tags", "ldflags").Words()...)
	// Two versions may lie on one host, so their files need different names.
	return from.build(path.Base(filepath.Join(v.PackageDir, pkg)) + "@" + url.PathEscape(version))
}

// flags are the test's, with those of GOFLAGS.
func (v Versioned) flags(s shell) (goflags.Line, error) {
	out, err := s.run("go", "env", "GOFLAGS")
	if err != nil {
		return nil, err
	}
	defaults, err := goflags.SplitQuoted(string(out))
	return goflags.Parse(slices.Concat(defaults, v.Flags)), err
}

var moduleVersion = regexp.MustCompile(`^(v\d|latest$)`)

func (v Versioned) locate(here shell, pkg, version string, moduleFlags []string) (source, error) {
	dirs := slices.Compact([]string{filepath.Join(v.PackageDir, pkg), filepath.Join(v.ModuleDir, pkg)})
	if version == workTree {
		if !isRelative(pkg) {
			return source{here.in(v.Dir), pkg, moduleFlags}, nil
		}
		dir, err := firstMainDir(dirs)
		if hasFile(filepath.Join(dir, "go.mod")) && dir != v.ModuleDir || moduleFlags == nil {
			return source{here.in(dir), ".", nil}, err // It may be in another module than the test.
		}
		return source{here.in(v.Dir), dir, moduleFlags}, err
	}
	if isRelative(pkg) {
		return atRevision(here, dirs, version)
	}
	dir := localDir(here, pkg)
	if dir == "" {
		return atVersion(here, pkg, version)
	}
	from, err := atRevision(here, []string{dir}, version)
	if errors.Is(err, errNoRevision) && moduleVersion.MatchString(version) {
		published, publishedErr := atVersion(here, pkg, version)
		if publishedErr == nil {
			return published, nil
		}
		err = errors.Join(err, publishedErr)
	}
	return from, err
}

// localDir is where an import path would lie in the modules that the user works on, or is "".
func localDir(s shell, pkg string) (dir string) {
	modules, _ := golist.Decode[listedModule](s.run("go", "list", "-m", "-json"))
	slices.SortFunc(modules, func(a, b listedModule) int { return cmp.Compare(a.Path, b.Path) })
	for _, m := range modules {
		if below, ok := strings.CutPrefix(pkg+"/", m.Path+"/"); ok {
			dir = filepath.Join(m.Dir, below)
		}
	}
	return dir
}

var mainClause = regexp.MustCompile(`(?m)^\x{feff}?package main\b`)

func firstMainDir(dirs []string) (string, error) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				if text, _ := os.ReadFile(filepath.Join(dir, name)); mainClause.Match(text) {
					return dir, nil
				}
			}
		}
	}
	return "", fmt.Errorf("there is no package main in %s", strings.Join(dirs, " or "))
}

// build leaves it to the go command to see that the last executable is up to date.
func (s source) build(name string) (string, error) {
	dir, unlock, err := lockedEntry("builds", append([]string{s.dir, s.pattern}, s.flags...)...)
	if err != nil {
		return "", err
	}
	defer unlock()
	built := filepath.Join(dir, "latest")
	if _, err := s.run("go", slices.Concat([]string{"build", "-trimpath", "-buildvcs=false", "-buildmode=exe", "-o", built}, s.flags, []string{s.pattern})...); err != nil {
		return "", err
	}
	text, err := os.ReadFile(built)
	if err != nil {
		return "", err
	}
	if dir, err = usercache.Entry("executables", usercache.Hash(text)); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), usercache.Copy(built, filepath.Join(dir, name))
}

// lockedEntry keeps other processes, such as a sweep's workers, out of a directory of the cache.
func lockedEntry(kind string, key ...string) (dir string, unlock func(), err error) {
	if dir, err = usercache.Entry(kind, key...); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	return dir, func() { _ = lock.Unlock() }, lock.Lock()
}
