//go:build linux && (amd64 || arm64)

package linux

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/simdisk"
)

// Once a host runs an executable, its disk shows the real machine's installed software,
// read-only. It shows nothing else of that machine.

// softwareDirs are the parts of a prefix, such as /usr, that hold software.
var softwareDirs = []string{"bin", "sbin", "lib", "lib32", "lib64", "libexec", "share"}

func under(prefix string, dirs ...string) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, path.Join(prefix, dir))
	}
	return paths
}

// layerOf makes a layer that shows the given real files, everything below them, and the
// directories that lead to them.
func layerOf(roots ...string) *simdisk.Lower {
	return &simdisk.Lower{Installed: true, Hides: func(name string) bool {
		return !slices.ContainsFunc(roots, func(root string) bool {
			return strings.HasPrefix(name+"/", root+"/") || strings.HasPrefix(root, name+"/")
		})
	}}
}

var systemSoftware = layerOf(slices.Concat(
	under("/", softwareDirs...), under("/usr", softwareDirs...), under("/usr/local", softwareDirs...),
	[]string{"/etc/alternatives", "/etc/ld.so.cache", "/nix/store"})...)

// ShowSoftware makes the system's software appear on the host's disk.
func (p *Process) ShowSoftware() { p.disk.ShowThrough(systemSoftware) }

// Software is a real executable, with what it needs beyond the system's software.
type Software struct {
	// Path is where a host finds it.
	Path  string
	layer *simdisk.Lower
}

// FindSoftware takes the real, absolute path of an executable. One that lies in the bin
// directory of a prefix brings the rest of that prefix's software. Any other is shown alone,
// in /usr/local/bin, so that a run does not depend on where it lies.
func FindSoftware(executable string) (*Software, error) {
	resolved, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir()
	switch prefix, dir := path.Dir(path.Dir(resolved)), path.Base(path.Dir(resolved)); {
	case !systemSoftware.Hides(resolved):
		return &Software{resolved, systemSoftware}, nil
	case (dir == "bin" || dir == "sbin") && prefix != home && prefix != path.Join(home, ".local"):
		return &Software{resolved, layerOf(under(prefix, softwareDirs...)...)}, nil
	}
	shown := path.Join("/usr/local/bin", path.Base(executable))
	layer := layerOf(shown)
	layer.Elsewhere = map[string]string{shown: resolved}
	return &Software{shown, layer}, nil
}

// Show makes the software appear on the host's disk.
func (p *Process) Show(s *Software) {
	p.ShowSoftware()
	p.disk.ShowThrough(s.layer)
}
