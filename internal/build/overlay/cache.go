package overlay

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dst/dst/internal/build/usercache"
)

// manifest is the go command's overlay format.
type manifest struct {
	Replace map[string]string
}

const manifestName = "overlay.json"

// install generates the toolchain's overlay unless it is cached. It returns the
// manifest's path, and the GOROOT whose files that replaces.
func install(tc toolchain) (manifestPath, goroot string, err error) {
	cache, err := usercache.Dir()
	if err != nil {
		return "", "", err
	}
	goroot = tc.GOROOT
	if tc.downloaded() {
		if goroot, err = usercache.Alias(tc.GOROOT); err != nil {
			return "", "", err
		}
	}
	// A manifest holds absolute paths, and containers may mount one cache at several.
	key := fmt.Appendln(nil, cache, goroot, tc.GOVERSION, tc.GOOS, tc.GOARCH)
	err = fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := sources.ReadFile(name)
		key = append(append(key, name...), text...)
		return err
	})
	if err != nil {
		return "", "", err
	}
	dir := filepath.Join(cache, "overlay-"+usercache.Hash(key))
	manifestPath = filepath.Join(dir, manifestName)
	if IsWhole(manifestPath) {
		return manifestPath, goroot, nil
	}
	return manifestPath, goroot, store(tc, dir, goroot)
}

// IsWhole reports whether an overlay has all of its files. Tools that clean a cache
// delete them one by one, and a power loss may leave one empty.
func IsWhole(manifestPath string) bool {
	m, err := readManifest(manifestPath)
	for _, stored := range m.Replace {
		if !hasContent(stored) {
			return false
		}
	}
	return err == nil
}

func hasContent(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Size() > 0
}

func store(tc toolchain, dir, goroot string) error {
	files, err := generate(tc)
	if err != nil {
		return err
	}
	m := manifest{Replace: map[string]string{}}
	for name, text := range files {
		stored := filepath.Join(dir, filepath.FromSlash(name))
		if err := usercache.Write(stored, text); err != nil {
			return err
		}
		m.Replace[filepath.Join(goroot, "src", filepath.FromSlash(name))] = stored
	}
	text, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return err
	}
	return usercache.Write(filepath.Join(dir, manifestName), text)
}

// merge returns the path of a manifest that holds ours and the user's, whose
// relative paths start from dir.
func merge(ours, users, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolve := func(name string) string {
		if name == "" || filepath.IsAbs(name) { // An empty name deletes a file.
			return name
		}
		return filepath.Join(dir, name)
	}
	extra, err := readManifest(resolve(users))
	if err != nil {
		return "", err
	}
	merged, err := readManifest(ours)
	if err != nil {
		return "", err
	}
	for name, replacement := range extra.Replace {
		name, replacement = resolve(name), resolve(replacement)
		if existing, ok := merged.Replace[name]; ok && existing != replacement {
			return "", fmt.Errorf("overlay %s replaces %s, which native mode must replace itself", users, name)
		}
		merged.Replace[name] = replacement
	}
	return merged.storeIn(filepath.Dir(ours))
}

// storeIn returns the path at which it has put the manifest.
func (m manifest) storeIn(dir string) (string, error) {
	text, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "merged-"+usercache.Hash(text)+".json")
	return name, usercache.Write(name, text)
}

func readManifest(name string) (manifest, error) {
	var m manifest
	text, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return m, fmt.Errorf("reading overlay %s: %w", name, err)
	}
	return m, nil
}
