package report

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dst/dst/internal/explain/ownfile"
	"github.com/dst/dst/internal/explain/timeline"
)

const savedExtension = ".detsim"

// gatherFiles copies into dir the files of the examples that joining has kept. Origin has
// the path of the report that each of the joined sweeps came from. A file that did not
// travel with its report loses its link.
func (r *Report) gatherFiles(dir string, parts *Report, origin map[*Sweep]string) error {
	type example struct {
		pkg, name string
		seed      uint64
	}
	from := map[example]string{}
	for _, s := range parts.Sweeps {
		for _, c := range s.Causes {
			from[example{s.Package, s.Name(), c.Example.Seed}] = filepath.Dir(origin[s])
		}
	}
	linked := linkedFiles(dir)
	for _, s := range r.Sweeps {
		for _, c := range s.Causes {
			kept, err := gatherExample(dir, from[example{s.Package, s.Name(), c.Example.Seed}], c.Example.Files, linked)
			if err != nil {
				return err
			}
			c.Example.Files = kept
		}
	}
	return nil
}

// linkedFiles are those that the report in dir names, if there is one.
func linkedFiles(dir string) map[string]bool {
	linked := map[string]bool{}
	if old, err := Read(filepath.Join(dir, DataFile)); err == nil {
		for _, s := range old.Sweeps {
			for _, c := range s.Causes {
				for _, name := range c.Example.Files {
					linked[name] = true
				}
			}
		}
	}
	return linked
}

func isTimeline(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && timeline.Kind.Check(file) == nil
}

// gatherExample copies one example's files, and returns the names of the copies.
//
// An attachment may hold anything, so its content cannot show that detsim wrote it. A file
// is replaced only if it is the same already, if the old report linked it, or if the same
// failure's timeline is there. People edit saved failures, so a different one is never
// replaced: the copy gets a numbered name, and its timeline is changed to match.
func gatherExample(toDir, fromDir string, names []string, linked map[string]bool) (copies []string, _ error) {
	drawn := slices.ContainsFunc(names, func(name string) bool { return isTimeline(filepath.Join(toDir, name)) })
	var saved, savedCopy string
	for _, name := range names {
		data, err := readWithin(fromDir, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if saved != savedCopy && timeline.Kind.Is(bytes.NewReader(data)) {
			data = bytes.ReplaceAll(data, []byte(saved), []byte(savedCopy))
		}
		to, kind := filepath.Join(toDir, name), ownfile.Holding("a report's file", data)
		if filepath.Ext(name) == savedExtension {
			to = kind.FreeName(to)
			saved, savedCopy = name, path.Join(path.Dir(name), filepath.Base(to))
			name = savedCopy
		} else if drawn || linked[name] {
			kind.Is = func(io.Reader) bool { return true }
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return nil, err
		}
		if err := kind.WriteBytes(to, data); err != nil {
			return nil, err
		}
		copies = append(copies, name)
	}
	return copies, nil
}

func readWithin(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return root.ReadFile(name)
}
