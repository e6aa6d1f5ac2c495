package programs

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/usercache"
)

// atVersion finds a package in a published module. The go install command would refuse a module
// that has replace directives, as most with several go.mod files do. So the package is built
// from a stand-in module, which requires the published one and has a copy of its go.mod.
func atVersion(s shell, pkg, version string) (source, error) {
	dir, unlock, err := lockedEntry("versions", pkg, version)
	if err != nil {
		return source{}, err
	}
	defer unlock()
	s = s.in(dir)
	s.env = append(slices.Clip(s.env), "GOWORK=off")
	from, goMod := source{s, pkg, []string{"-mod=mod"}}, filepath.Join(dir, "go.mod")
	// A query such as "latest" is asked again.
	resolved := filepath.Join(dir, "version")
	if text, _ := os.ReadFile(resolved); string(text) == version && hasFile(goMod) {
		return from, nil
	}
	if err := usercache.Write(goMod, []byte("module "+standIn)); err != nil {
		return from, err
	}
	m, err := download(s, pkg, version)
	if err != nil {
		return from, err
	}
	if err := usercache.Copy(m.GoMod, goMod+".theirs"); err != nil {
		return from, err
	}
	replacements, err := replacementsIn(s, goMod+".theirs")
	if err != nil {
		return from, err
	}
	edits := []string{"mod", "edit", "-print", "-module=" + standIn, "-require=" + m.Path + "@" + m.Version}
	for _, r := range replacements {
		if r.New.Version == "" { // A directory, which was not published with it.
			edits = append(edits, "-dropreplace="+r.old())
		}
	}
	text, err := s.run("go", append(edits, goMod+".theirs")...)
	if err != nil {
		return from, err
	}
	return from, cmp.Or(usercache.Write(goMod, text), usercache.Write(resolved, []byte(m.Version)))
}

const standIn = "detsim.invalid/version"

func hasFile(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// download finds the module with the longest path that has the package, as the go command does.
func download(s shell, pkg, version string) (listedModule, error) {
	var reasons []string
	for prefix := pkg; strings.Contains(prefix, "/") || prefix == pkg; prefix = path.Dir(prefix) {
		out, err := s.run("go", "mod", "download", "-json", prefix+"@"+version)
		found, _ := golist.Decode[struct {
			listedModule
			Error string
		}](out, nil)
		switch {
		case len(found) == 0:
			return listedModule{}, err
		case found[0].Error != "":
			reasons = append(reasons, found[0].Error)
		case isDir(found[0].Dir + strings.TrimPrefix(pkg, prefix)):
			return found[0].listedModule, nil
		default:
			return listedModule{}, fmt.Errorf("module %s@%s has no package %s", prefix, found[0].Version, pkg)
		}
	}
	return listedModule{}, fmt.Errorf("no module has the package at that version:\n%s", strings.Join(reasons, "\n"))
}

// A replacement is a replace directive of a go.mod file.
type replacement struct{ Old, New listedModule }

func (r replacement) old() string { return strings.TrimSuffix(r.Old.Path+"@"+r.Old.Version, "@") }

func replacementsIn(s shell, goMod string) ([]replacement, error) {
	parsed, err := golist.Decode[struct{ Replace []replacement }](s.run("go", "mod", "edit", "-json", goMod))
	if err != nil {
		return nil, err
	}
	return parsed[0].Replace, nil
}
