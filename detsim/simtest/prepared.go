package simtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing/fstest"
	"time"

	"github.com/dst/dst/internal/build/usercache"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
)

// Prepared is [Files] for files that are slow to make, such as a database's first state. They are
// those that prepare leaves in dir, an absolute path, on the host that it returns.
//
// Prepare runs once for all seeds, as a simulation of its own with no faults, and so may use
// only the T that it is given. The result is kept in the user's cache directory under key,
// which must cover all that the files depend on. A later Prepared for the same dir takes
// the place of an earlier one.
func Prepared(dir, key string, prepare func(*T) *Host) ProcessOption {
	p := &preparation{path.Join("/", dir), fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", dir, key))), prepare}
	return ProcessOption{func(c *processConfig) {
		c.files = slices.DeleteFunc(c.files, func(tree fileTree) bool { return tree.preparation != nil && tree.dir == p.dir })
		c.files = append(c.files, fileTree{dir: p.dir, preparation: p})
	}}
}

type preparation struct {
	dir, hash string
	prepare   func(*T) *Host
}

type prepared struct {
	image *simdisk.Image
	err   error
}

// preparations has what this process has made or read, by hash.
var preparations sync.Map

// imageOf returns the files that p has made. Only one simulation can run at a time, so if p has yet
// to run, this run ends here and starts again afterwards.
func (t *T) imageOf(p *preparation) (*simdisk.Image, error) {
	var result prepared
	t.Outside(func() {
		if known, ok := preparations.Load(p.hash); ok {
			result = known.(prepared)
			return
		}
		result.image = p.readCache()
		if result.image != nil {
			preparations.Store(p.hash, result)
		}
	})
	if result == (prepared{}) {
		t.awaited = p
		t.kernel.Stop()
		t.kernel.Exit()
	}
	return result.image, result.err
}

func (s *simulation) carryOut(p *preparation, watchdog time.Duration) {
	// A preparation that needs itself finds this.
	preparations.Store(p.hash, prepared{err: fmt.Errorf("the preparation of %s needs its own result", p.dir)})
	var files fstest.MapFS
	result := prepared{err: fmt.Errorf("preparing %s: the function gave no host", p.dir)}
	own := newSimulation(s.tb, func(t *T) {
		if host := p.prepare(t); host != nil {
			files, result.err = copyTree(host.FS(), p.dir)
		}
	}, nil)
	outcome := own.perform(trial.Setup{Kernel: kernel.Config{Seed: 1, TimeLimit: time.Hour, Watchdog: watchdog}})
	if outcome.Skip == trial.NeedsNative {
		preparations.Delete(p.hash)
		return
	}
	if outcome.Failure != nil {
		result.err = fmt.Errorf("preparing %s: %s", p.dir, outcome.Failure.Message)
	}
	if result.err == nil {
		result.image = simdisk.ExactImage(files)
		p.writeCache(files)
	}
	preparations.Store(p.hash, result)
}

func copyTree(disk fs.FS, dir string) (fstest.MapFS, error) {
	tree, err := fs.Sub(disk, path.Join(".", dir))
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	return files, fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("preparing %s: %w", dir, err)
		}
		info, err := fs.Lstat(tree, name)
		if err != nil {
			return err
		}
		f := &fstest.MapFile{Mode: info.Mode()}
		switch f.Mode.Type() {
		case 0:
			f.Data, err = fs.ReadFile(tree, name)
		case fs.ModeSymlink:
			var target string
			target, err = fs.ReadLink(tree, name)
			f.Data = []byte(target)
		case fs.ModeDir:
		default:
			return nil // A socket or a pipe means nothing without its process.
		}
		files[name] = f
		return err
	})
}

func (p *preparation) cacheFile() (string, error) {
	dir, err := usercache.Entry("prepared", p.hash)
	return filepath.Join(dir, "files"), err
}

// readCache returns nil for a file that is missing or cut short.
func (p *preparation) readCache() *simdisk.Image {
	name, err := p.cacheFile()
	if err != nil {
		return nil
	}
	var files fstest.MapFS
	data, err := os.ReadFile(name)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&files) != nil {
		return nil
	}
	return simdisk.ExactImage(files)
}

// writeCache may fail, which costs the next process only time.
func (p *preparation) writeCache(files fstest.MapFS) {
	var data bytes.Buffer
	name, err := p.cacheFile()
	if err == nil && gob.NewEncoder(&data).Encode(files) == nil {
		_ = usercache.Write(name, data.Bytes())
	}
}
