package simtest

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/simdisk"
)

// ProcessOption says how [T.Process] starts a program.
type ProcessOption struct{ apply func(*processConfig) }

// processConfig holds the options of one call. A field is nil or empty if no
// option of its kind was given.
type processConfig struct {
	args, environ []string
	dir           string
	files         []fileTree
}

type fileTree struct {
	dir   string
	fsys  fs.FS
	image *simdisk.Image
}

// Args gives a process its os.Args[1:]. Its os.Args[0] is the host's name.
func Args(args ...string) ProcessOption {
	return ProcessOption{func(c *processConfig) { c.args = append(append([]string{}, c.args...), args...) }}
}

// Environ gives a process its environment, as "KEY=value". It inherits nothing
// from the test's.
func Environ(pairs ...string) ProcessOption {
	return ProcessOption{func(c *processConfig) { c.environ = append(append([]string{}, c.environ...), pairs...) }}
}

// Dir gives a process its working directory, which is made if need be. The
// default is the root.
func Dir(dir string) ProcessOption {
	return ProcessOption{func(c *processConfig) { c.dir = path.Join("/", dir) }}
}

// Files puts all of fsys in a directory of the host's disk, durably, before the
// program starts. A relative dir is taken from the working directory. Later boots
// find the files as earlier ones left them.
func Files(dir string, fsys fs.FS) ProcessOption {
	return ProcessOption{func(c *processConfig) { c.files = append(c.files, fileTree{dir: dir, fsys: fsys}) }}
}

// command returns the last command with the options applied, and the files to install.
func (t *T) command(last native.Command, main func(), options []ProcessOption) (native.Command, []fileTree) {
	t.Helper()
	t.requireProcesses()
	name := last.Args[0]
	if main == nil {
		t.Fatalf("process %s: its main function is nil", name)
	}
	var c processConfig
	for _, o := range options {
		if o.apply != nil {
			o.apply(&c)
		}
	}
	command := last
	command.Main = main
	if c.args != nil {
		command.Args = append([]string{name}, c.args...)
	}
	if c.environ != nil {
		command.Environ = t.environ(name, c.environ)
	}
	if c.dir != "" {
		command.Dir = c.dir
	}
	for i := range c.files {
		t.readImage(name, &c.files[i])
	}
	return command, c.files
}

// environ lets the last pair with a key win, as os/exec does.
func (t *T) environ(name string, pairs []string) (environ []string) {
	t.Helper()
	seen := map[string]bool{}
	for _, pair := range slices.Backward(pairs) {
		key, _, ok := strings.Cut(pair, "=")
		if !ok || key == "" || strings.Contains(pair, "\x00") {
			t.Fatalf("process %s: Environ(%q): want KEY=value", name, pair)
		}
		if !seen[key] {
			seen[key], environ = true, append(environ, pair)
		}
	}
	slices.Reverse(environ)
	return environ
}

func (t *T) readImage(name string, tree *fileTree) {
	t.Helper()
	if tree.fsys == nil {
		t.Fatalf("process %s: Files(%q): its fs.FS is nil", name, tree.dir)
	}
	var err error
	t.Outside(func() { tree.image, err = simdisk.ReadImage(tree.fsys) })
	if err != nil {
		t.Fatalf("process %s: Files(%q): %v", name, tree.dir, err)
	}
}

// install puts on the disk what the command needs. That makes the whole disk
// durable, so an upgrade that needs nothing new leaves the disk alone.
func (h *Host) install(command native.Command, trees []fileTree) {
	h.t.Helper()
	var dirs []fileTree
	if h.command == nil {
		dirs = []fileTree{{dir: "/etc"}, {dir: "/tmp"}, {dir: "/usr/bin"}}
	}
	if h.command == nil || command.Dir != h.command.Dir {
		dirs = append(dirs, fileTree{dir: command.Dir})
	}
	h.command = &command
	for _, tree := range append(dirs, trees...) {
		if !path.IsAbs(tree.dir) {
			tree.dir = path.Join(command.Dir, tree.dir)
		}
		if err := h.host.Disk().Install(tree.dir, tree.image); err != nil {
			h.t.Fatalf("process %s: %v", h.Name(), err)
		}
	}
}
