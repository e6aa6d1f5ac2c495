package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/overlay"
	"github.com/dst/dst/internal/build/usercache"
)

// This file keeps what one explore command has made for the next: the overlay with
// the lent library, and the test binaries. Losing either only costs time.

// lentLibrary is an overlay that has the library's packages, and the state of their files.
type lentLibrary struct {
	Packages       []golist.Package
	Stamp, Overlay string
}

// lend adds the library to a build. It copies that anew only if it or this command has changed.
func (o *exploreOptions) lend(ctx context.Context, build *overlay.Build) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := o.cacheEntry("libraries", goflags.ForList, stamp(executable), build.Overlay)
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "library.json")
	var lent lentLibrary
	if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &lent) == nil && lent.Stamp == stampOf(lent.Packages) && overlay.IsWhole(lent.Overlay) {
		build.Overlay = lent.Overlay
		return nil
	}
	library, err := o.findLibrary(ctx)
	if err != nil {
		return err
	}
	before := stampOf(library)
	files, err := lentFiles(slices.Clone(library), build.GOROOT)
	if err != nil {
		return err
	}
	if err := build.AddFiles(files); err != nil {
		return err
	}
	text, err := json.Marshal(lentLibrary{library, before, build.Overlay})
	if err != nil {
		return err
	}
	return usercache.Write(file, text)
}

// cacheEntry returns a directory for commands that are run here with the same values of some go flags.
func (o *exploreOptions) cacheEntry(kind string, flags []string, key ...string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return usercache.Entry(kind, slices.Concat([]string{here}, o.allGoFlags.Only(flags...).Words(), key)...)
}

// stampOf changes if a file of these packages is edited, added or removed.
func stampOf(packages []golist.Package) string {
	var stamps []byte
	for _, p := range packages {
		if p.Standard {
			continue
		}
		for _, name := range slices.Concat([]string{"."}, p.GoFiles, p.IgnoredGoFiles, p.EmbedFiles) {
			stamps = append(stamps, stamp(filepath.Join(p.Dir, name))...)
		}
	}
	return usercache.Hash(stamps)
}

func stamp(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return ""
	}
	return fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
}

// maxKeptBinaries bounds the room that one command's binaries take.
const maxKeptBinaries = 16

// placeBinary are the flags with which go test puts the binary where the user expects it.
var placeBinary = strings.Fields("c o blockprofile cpuprofile memprofile mutexprofile trace")

// reuseBinaries returns flags that have go test find the binaries of the last such command.
// It does not link one that is up to date. Call keep once go test has ended.
//
// The go command gets a directory of its own, since a test binary starts copies of itself,
// and another command must not replace it meanwhile.
func (o *exploreOptions) reuseBinaries(listed []golist.Package) (flags []string, keep func()) {
	if len(o.allGoFlags.Only(placeBinary...)) > 0 || !fitOneDirectory(listed) {
		return nil, func() {}
	}
	kept, err := o.cacheEntry("explored", append([]string{"C"}, goflags.ForBuild...), o.packages...)
	if err != nil {
		return nil, func() {}
	}
	own, err := usercache.Entry("explored", rand.Text())
	if err != nil {
		return nil, func() {}
	}
	copyBinaries(kept, own)
	flags = []string{"-o=" + own + string(filepath.Separator)}
	if len(o.allGoFlags.Only("ldflags")) == 0 {
		flags = append(flags, "-ldflags=-s -w") // Without -o, go test leaves out the debugging information too.
	}
	return flags, func() {
		copyBinaries(own, kept)
		_ = os.RemoveAll(own)
	}
}

func copyBinaries(from, to string) {
	files, _ := os.ReadDir(from)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".test") {
			_ = usercache.Copy(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()))
		}
	}
}

// majorVersion matches the end of an import path that the go command leaves out of a binary's name.
var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

// fitOneDirectory reports whether the packages have few test binaries, with different
// names. The go command also counts the names of those without tests.
func fitOneDirectory(listed []golist.Package) bool {
	names := map[string]bool{}
	for _, p := range listed {
		names[path.Base(majorVersion.ReplaceAllString(p.ImportPath, ""))] = true
	}
	binaries := countBinaries(listed)
	return len(names) == len(listed) && 0 < binaries && binaries <= maxKeptBinaries
}

func countBinaries(listed []golist.Package) (binaries int) {
	for _, p := range listed {
		binaries += min(1, len(p.TestGoFiles)+len(p.XTestGoFiles))
	}
	return binaries
}
