package programs

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/overlay"
	"github.com/dst/dst/internal/build/rewriter"
	"github.com/dst/dst/internal/build/usercache"
)

// changes is what the overlay must gain for a test to import main packages.
type changes struct {
	*linker
	env   goEnv
	read  func(path string) ([]byte, error)
	files map[string]string
	// aliased holds modules of the module cache, with the directories that stand for them.
	aliased []listedModule
}

type goEnv struct{ GOMODCACHE, GOMOD, GOWORK string }

func (l *linker) newChanges() (c *changes, err error) {
	c = &changes{linker: l, files: map[string]string{}}
	env, err := golist.Decode[goEnv](shell{ctx: l.ctx, dir: l.Dir}.run("go", "env", "-json", "GOMODCACHE", "GOMOD", "GOWORK"))
	if err != nil {
		return nil, err
	}
	c.env = env[0]
	c.read, err = l.build.Reader()
	return c, err
}

// makeImportable returns the path that the test must import in order to link p.
func (c *changes) makeImportable(p listedPackage) (importPath string, err error) {
	dir, err := c.overlayable(p)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.TestGoFiles, p.XTestGoFiles) {
		file := filepath.Join(dir, name)
		text, err := c.read(file)
		if err != nil {
			return "", err
		}
		if c.files[file], err = renamed(file, string(text)); err != nil {
			return "", err
		}
	}
	return c.bridge(p, dir)
}

// renamed changes a file's package clause, and keeps its name and lines for stack traces.
func renamed(file, text string) (string, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	tree, err := parser.ParseFile(token.NewFileSet(), file, text, parser.PackageClauseOnly)
	if err != nil {
		return "", err
	}
	at := tree.Name.Pos() - tree.FileStart
	return fmt.Sprintf("//line %s:1:1\n%s%s%s", file, text[:at], rewriter.ImportableMain, strings.TrimPrefix(text[at:], "main")), nil
}

// overlayable returns the directory from which the build will take p. A module in the
// module cache is replaced by itself, under an alias.
func (c *changes) overlayable(p listedPackage) (dir string, err error) {
	below, err := filepath.Rel(c.env.GOMODCACHE, p.Dir)
	if err != nil || !filepath.IsLocal(below) || p.Module == nil {
		return p.Dir, nil
	}
	alias, err := usercache.Alias(c.env.GOMODCACHE)
	if err != nil {
		return "", err
	}
	root := alias + strings.TrimPrefix(p.Module.Dir, filepath.Clean(c.env.GOMODCACHE))
	if m := (listedModule{Path: p.Module.Path, Version: p.Module.Version, Dir: root}); !slices.Contains(c.aliased, m) {
		c.aliased = append(c.aliased, m)
	}
	goMod, err := os.ReadFile(p.Module.GoMod) // An old module has none in its directory.
	c.files[filepath.Join(root, "go.mod")] = string(goMod)
	return filepath.Join(alias, below), err
}

// bridge lets the test import p although its path has "internal" in it. Beside each such
// directory it adds a package that does nothing but import the one within.
func (c *changes) bridge(p listedPackage, dir string) (importPath string, err error) {
	importPath = p.ImportPath
	name := "detsim_bridge_" + usercache.Hash([]byte(importPath))
	for at := p.ImportPath; p.Module != nil && len(at) > len(p.Module.Path); at, dir = path.Dir(at), filepath.Dir(dir) {
		if path.Base(at) != "internal" {
			continue
		}
		if strings.HasPrefix(c.tested.ImportPath+"_test", path.Dir(at)+"/") {
			break
		}
		if p.Module.Dir == "" {
			return "", fmt.Errorf(`%s is internal to a vendored module, and cannot be linked; add "@." to run it as an executable`, p.ImportPath)
		}
		c.files[filepath.Join(filepath.Dir(dir), name, "bridge.go")] = fmt.Sprintf("package bridge\n\nimport _ %q\n", importPath)
		importPath = path.Join(path.Dir(at), name)
	}
	return importPath, nil
}

// apply returns the build with the changes, given the import paths of the programs.
func (c *changes) apply(mains []string) (b overlay.Build, err error) {
	if err := c.replaceModules(); err != nil {
		return b, err
	}
	b = c.build
	if err := b.AddFiles(c.files); err != nil {
		return b, err
	}
	err = b.TellRewriter("-overlay="+b.Overlay, "-programs="+strings.Join(mains, " "))
	return b, err
}

func (c *changes) replaceModules() error {
	if c.aliased == nil {
		return nil
	}
	verb, file := "mod", cmp.Or(c.build.Modfile, c.env.GOMOD)
	if c.env.GOWORK != "" && c.env.GOWORK != "off" {
		verb, file = "work", c.env.GOWORK
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.Dir, file)
	}
	// "go work edit -replace" would take the end of the directory's name for a version.
	edit, directives := []string{verb, "edit", "-print"}, ""
	for _, m := range c.aliased {
		edit = append(edit, "-dropreplace="+m.Path+"@"+m.Version)
		directives += fmt.Sprintf("\nreplace %s %s => %q\n", m.Path, m.Version, m.Dir)
	}
	rest, err := shell{c.ctx, c.Dir, append(os.Environ(), noFlags)}.run("go", append(edit, file)...)
	c.files[file] = string(rest) + directives
	return err
}

// noFlags clears GOFLAGS. Its value is a space, since the go command would take an empty one
// from "go env -w".
const noFlags = "GOFLAGS= "
