package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/sim/module"
	"github.com/dst/dst/internal/sim/ptrace"
)

// Explore lends the simulator to the tests: the overlay adds a copy of its packages to
// the standard library, under module.LentPath. So the go command needs nothing from
// the user's module, and builds that exactly as it would for go test.

const explorerPackage = module.Path + "/internal/explore/existing"

// hpackPackage needs no copy, since the standard library has one.
const hpackPackage = "golang.org/x/net/http2/hpack"

// lentGlue are the files that the copy needs besides its sources, by their place in
// the standard library. The go command runs the assembler in a package's directory,
// which a lent one lacks, so functions in assembly are linked to others that do the same.
var lentGlue = map[string]string{
	// Every test's main package imports testdeps.
	"testing/internal/testdeps/detsim.go": fmt.Sprintf("package testdeps\nimport _ %q\n", module.LentPath),
	module.LentPath + "/install.go":       fmt.Sprintf("package detsim\nimport %q\nfunc init() { existing.Install() }\n", lentPath(explorerPackage)),

	lentPath(module.Path+"/internal/sim/goroutine") + "/lent.go": `//go:build !go1.28
package goroutine
import _ "unsafe"
//go:linkname current runtime.detsimCurrentG
`,
	lentPath(module.Path+"/internal/sim/ptrace") + "/lent.go": assembledStubs(),
	lentPath("golang.org/x/sys/unix") + "/lent.go": `package unix
import _ "unsafe"
//go:linkname Syscall syscall.Syscall
//go:linkname Syscall6 syscall.Syscall6
//go:linkname RawSyscall syscall.RawSyscall
//go:linkname RawSyscall6 syscall.RawSyscall6
// Go 1.27 refuses a link to syscall.rawSyscallNoError. RawSyscall only has one more result, in a register.
//go:linkname SyscallNoError syscall.RawSyscall
//go:linkname RawSyscallNoError syscall.RawSyscall
`,
	lentPath("golang.org/x/sys/unix") + "/lent_amd64.go": `package unix
import _ "unsafe"
//go:linkname gettimeofday syscall.gettimeofday
`,
}

// watchedInCopy are the signs of a function whose calls the race detector has to see: one
// that synchronizes, or that native's raceRules name.
var watchedInCopy = []string{"Lock()", "<-", "close(", ") check(", ") Moment(", ") Describe(", "freshNetworkGlobals()", "Program(f "}

// uninstrumented keeps -race from instrumenting the functions of a file. Explore turns off
// Go's own detector, which is the only one that checks the simulator, and ours would spend
// most of its time on ignoring them. The directive also stops inlining, so a short function
// that calls no method is left for its callers to inline.
func uninstrumented(file string) string {
	const keyword, shortLines = "\nfunc ", 5
	parts := strings.Split(file, keyword)
	for i, part := range parts[1:] {
		function, _, _ := strings.Cut(part, "\n\n")
		_, body, _ := strings.Cut(function, " {")
		short := strings.Count(function, "\n") <= shortLines && !methodCall.MatchString(body)
		function, _, _ = strings.Cut(part, "\n}\n")
		if !short && !slices.ContainsFunc(watchedInCopy, func(sign string) bool { return strings.Contains(function, sign) }) {
			parts[i] += "\n//go:norace\n//go:nocheckptr"
		}
	}
	return strings.Join(parts, keyword)
}

var methodCall = regexp.MustCompile(`\.\w+\(`)

// assembledStubs hands on what the assembler made for this command.
func assembledStubs() string {
	text := "package ptrace\n"
	for i, code := range ptrace.StubCode {
		if code != nil {
			text += fmt.Sprintf("func init() { StubCode[%d] = &%#v }\n", i, *code)
		}
	}
	return text
}

// lentPath is the import path of a package's copy.
func lentPath(importPath string) string {
	if below, ours := strings.CutPrefix(importPath, module.Path); ours {
		return module.LentPath + below
	}
	return path.Join(module.LentPath, "internal/dependency", importPath)
}

// lentFiles returns the texts of the copy, by their paths below goroot.
func lentFiles(library []golist.Package, goroot string) (map[string]string, error) {
	library = slices.DeleteFunc(library, func(p golist.Package) bool { return p.Standard || p.ImportPath == hpackPackage })
	renames := []string{module.Path, module.LentPath}
	for _, p := range library {
		renames = append(renames, `"`+p.ImportPath+`"`, `"`+lentPath(p.ImportPath)+`"`)
	}
	renamer := strings.NewReplacer(renames...)
	files := map[string]string{}
	for name, text := range lentGlue {
		files[filepath.Join(goroot, "src", name)] = text
	}
	for _, p := range library {
		names := slices.Concat(p.GoFiles, p.EmbedFiles)
		for _, name := range p.IgnoredGoFiles {
			// The user's build may have other tags. Most of a dependency's files are for other systems.
			if module.Within(p.ImportPath, module.Path) || strings.Contains(name, "race") {
				names = append(names, name)
			}
		}
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				return nil, err
			}
			lent := renamer.Replace(string(text))
			if module.Within(p.ImportPath, module.Path+"/internal/sim") && path.Ext(name) == ".go" {
				lent = uninstrumented(lent)
			}
			files[filepath.Join(goroot, "src", lentPath(p.ImportPath), name)] = lent
		}
	}
	return files, nil
}

// findLibrary lists the packages to lend, which are those that this command was built from.
func (o *exploreOptions) findLibrary(ctx context.Context) ([]golist.Package, error) {
	list := []string{"-deps", "-json=ImportPath,Dir,Standard,GoFiles,IgnoredGoFiles,EmbedFiles", explorerPackage}
	_, file, _, _ := runtime.Caller(0)
	source, version := filepath.Join(file, "..", "..", ".."), downloadedVersion()
	if _, err := os.Stat(source); err != nil || !filepath.IsAbs(source) { // It was built elsewhere, or with -trimpath.
		source = ""
	}
	// A module that has the same library can list it with no network. Under -mod=mod,
	// listing a package that the module lacks would add it to go.mod.
	if (source != "" || version == "") && o.goList(ctx, "-m", module.Path).Run() == nil {
		if library, err := golist.Run(o.goList(ctx, list...)); err == nil && strings.HasPrefix(library[len(library)-1].Dir, source) {
			return library, nil
		}
	}
	goCommand := func(dir string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "go", args...)
		// The user's settings are for the tests.
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-buildvcs=false")
		return cmd
	}
	if source == "" && version == "" {
		return nil, fmt.Errorf("cannot find the library that this command was built from; add it with \"go get -tool %s/cmd/detsim\"", module.Path)
	}
	if source == "" {
		found, err := golist.Run(goCommand(os.TempDir(), "mod", "download", "-json", module.Path+"@"+version))
		if err != nil {
			return nil, fmt.Errorf("fetching the library that this command was built from: %w", err)
		}
		source = found[0].Dir
	}
	return golist.Run(goCommand(source, append([]string{"list"}, list...)...))
}

// downloadedVersion is this command's, or "" if it was built from a working copy.
func downloadedVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module.Path && m.Sum != "" { // Only a downloaded module has a checksum.
				return m.Version
			}
		}
	}
	return ""
}
