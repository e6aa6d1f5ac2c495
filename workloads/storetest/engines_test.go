package storetest

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

// journal is a small engine that bears every class of fault, unless it has been given a
// bug. It keeps a map in memory, and appends each change to one file. It rewrites that
// file when it opens, so that it relies on nothing that is only in the cache.
type journal struct {
	bug     string
	dir     string
	durable bool

	mu     sync.Mutex
	file   *os.File
	buffer []byte // of records that are still to be written
	values map[string]string
	broken error
}

func openJournal(t *simtest.T, dir, bug string) (*journal, error) {
	j := &journal{bug: bug, dir: dir, durable: t.Bool("durable"), values: map[string]string{}}
	data, err := os.ReadFile(dir + "/journal")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if bug == "creates-in-place" {
			err = j.writeFile("journal", nil)
		} else {
			err = nil
		}
	case bug == "read-error-is-the-end":
		err = nil
	case err == nil && !bytes.HasPrefix(data, []byte(magic)) && bug == "creates-in-place":
		err = errors.New("it is not a journal")
	}
	if err != nil {
		return nil, err
	}
	if bug == "keeps-its-buffer-in-the-process" {
		buffer, _ := hex.DecodeString(os.Getenv("BUFFER"))
		data = append(data, buffer...)
	}
	if rest := j.replay(bytes.TrimPrefix(data, []byte(magic))); rest > 0 && bug == "refuses-a-torn-tail" {
		return nil, io.ErrUnexpectedEOF
	}
	if bug == "trusts-the-cache" && len(data) > 0 && j.replay(data[len(magic):]) == 0 {
		j.file, err = os.OpenFile(dir+"/journal", os.O_WRONLY|os.O_APPEND, 0)
		return j, err
	}
	if bug == "panics" {
		return j, j.guarded(func() error { return j.rewrite(j.values) })
	}
	return j, j.rewrite(j.values)
}

const magic = "journal\n"

func record(key, value string) []byte {
	body := key + "=" + value
	header := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	return append(binary.BigEndian.AppendUint32(header, crc32.ChecksumIEEE([]byte(body))), body...)
}

// replay returns how many bytes follow the last whole record.
func (j *journal) replay(data []byte) int {
	for len(data) > 8 {
		size := int(binary.BigEndian.Uint32(data))
		if j.bug == "has-no-checksum" {
			size = min(size, len(data)-8)
		}
		if size == 0 || size > len(data)-8 || j.bug != "has-no-checksum" && crc32.ChecksumIEEE(data[8:8+size]) != binary.BigEndian.Uint32(data[4:]) {
			break
		}
		key, value, _ := strings.Cut(string(data[8:8+size]), "=")
		if value != "" || j.bug != "replays-no-deletions" {
			j.apply(key, value)
		}
		data = data[8+size:]
	}
	return len(data)
}

func (j *journal) apply(key, value string) {
	if value == "" {
		delete(j.values, key)
	} else {
		j.values[key] = value
	}
}

func (j *journal) writeFile(name string, values map[string]string) (err error) {
	data := []byte(magic)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		data = append(data, record(key, values[key])...)
	}
	j.file, err = os.Create(j.dir + "/" + name)
	if err != nil {
		return err
	}
	if _, err := j.file.Write(data); err != nil && j.bug != "ignores-a-failed-rewrite" {
		return err
	}
	if j.bug == "renames-unsynced" {
		return nil
	}
	return j.file.Sync()
}

func (j *journal) rewrite(values map[string]string) error {
	j.buffer = nil
	if j.bug == "rewrites-in-place" {
		return errors.Join(j.writeFile("journal", values), j.syncDir())
	}
	if err := j.writeFile("next", values); err != nil {
		return err
	}
	if err := os.Rename(j.dir+"/next", j.dir+"/journal"); err != nil {
		return err
	}
	return j.syncDir()
}

func (j *journal) syncDir() error {
	if j.bug == "syncs-no-directory" {
		return nil
	}
	dir, err := os.Open(j.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// guarded refuses all work once any has failed.
func (j *journal) guarded(work func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.broken != nil {
		return j.broken
	}
	err := work()
	switch {
	case err == nil, j.bug == "goes-on-after-an-error":
		return err
	case j.bug == "panics":
		panic(err)
	case j.bug == "indexes-out-of-range":
		_ = j.buffer[len(j.buffer)]
	case j.bug == "hangs":
		time.Sleep(24 * time.Hour)
	}
	j.broken = err
	return err
}

func (j *journal) flush() error {
	_, err := j.file.Write(j.buffer)
	j.buffer = nil
	return err
}

func (j *journal) sync() error {
	if err := j.flush(); err != nil || j.bug == "never-syncs" {
		return err
	}
	if err := j.file.Sync(); j.bug != "ignores-a-failed-sync" {
		return err
	}
	return nil
}

// set takes pairs of keys and values, of which a crash may keep any number from the first on.
func (j *journal) set(pairs ...string) error {
	if slices.ContainsFunc(pairs, func(value string) bool { return len(value) > 9000 }) {
		return errors.New("the value is too large")
	}
	return j.guarded(func() error {
		for pair := range slices.Chunk(pairs, 2) {
			j.buffer = append(j.buffer, record(pair[0], pair[1])...)
			j.apply(pair[0], pair[1])
		}
		switch {
		case j.bug == "exits" && len(j.values) > 2:
			fmt.Println("too many keys")
			os.Exit(3)
		case j.durable:
			return j.sync()
		case len(j.buffer) > 300:
			return j.flush()
		}
		return nil
	})
}

func (j *journal) compact() error {
	if j.bug != "compacts-a-stale-copy" {
		return j.guarded(func() error { return j.rewrite(j.values) })
	}
	stale := maps.Clone(j.values)
	time.Sleep(10 * time.Millisecond)
	return j.guarded(func() error {
		maps.Copy(stale, j.values)
		j.values = stale
		return j.rewrite(stale)
	})
}

func (j *journal) engine() Engine {
	return Engine{
		Durable: j.durable, Maintain: []func() error{j.compact},
		Sync: func() error { return j.guarded(j.sync) },
		Close: func() error {
			if j.bug == "keeps-its-buffer-in-the-process" {
				return errors.Join(os.Setenv("BUFFER", hex.EncodeToString(j.buffer)), j.file.Close())
			}
			if j.bug == "closes-unflushed" || j.broken != nil {
				return j.file.Close()
			}
			return errors.Join(j.flush(), j.file.Close())
		},
	}
}

func (j *journal) get(key string) ([]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if value, ok := j.values[key]; ok {
		return []byte(value), nil
	}
	return nil, nil
}

// journalKV opens the journal as a key-value store, which adjust may then change.
func journalKV(bug string, adjust func(*KV)) func(*simtest.T, string) (KV, error) {
	return func(t *simtest.T, dir string) (KV, error) {
		j, err := openJournal(t, dir, bug)
		if err != nil {
			return KV{}, err
		}
		kv := KV{
			Engine: j.engine(),
			Put:    func(key, value []byte) error { return j.set(string(key), string(value)) },
			Delete: func(key []byte) error { return j.set(string(key), "") },
			Get:    func(key []byte) ([]byte, error) { return j.get(string(key)) },
			Scan: func(visit func(key, value []byte)) error {
				return j.guarded(func() error {
					for key, value := range j.values {
						visit([]byte(key), []byte(value))
					}
					return nil
				})
			},
		}
		if adjust != nil {
			adjust(&kv)
		}
		return kv, nil
	}
}

// journalLog keeps a log in the journal, with an entry under each index.
func journalLog(bug string, adjust func(*Log)) func(*simtest.T, string) (Log, error) {
	return func(t *simtest.T, dir string) (Log, error) {
		j, err := openJournal(t, dir, bug)
		if err != nil {
			return Log{}, err
		}
		name := func(index uint64) string { return strconv.FormatUint(index, 10) }
		bounds := func() (first, last uint64, err error) {
			err = j.guarded(func() error {
				for key := range j.values {
					index, _ := strconv.ParseUint(key, 10, 64)
					if first == 0 || index < first {
						first = index
					}
					last = max(last, index)
				}
				return nil
			})
			return first, last, err
		}
		// truncate removes entries from one end inward.
		truncate := func(keep uint64, front bool) error {
			first, last, err := bounds()
			var pairs []string
			for ; err == nil && front && first < keep; first++ {
				pairs = append(pairs, name(first), "")
			}
			for ; err == nil && !front && last > keep; last-- {
				pairs = append(pairs, name(last), "")
			}
			return errors.Join(err, j.set(pairs...))
		}
		log := Log{
			Engine: j.engine(), Bounds: bounds,
			Append: func(first uint64, entries [][]byte) error {
				var pairs []string
				for i, entry := range entries {
					pairs = append(pairs, name(first+uint64(i)), string(entry))
				}
				return j.set(pairs...)
			},
			Read:          func(index uint64) ([]byte, error) { return j.get(name(index)) },
			TruncateFront: func(keep uint64) error { return truncate(keep, true) },
			TruncateBack:  func(keep uint64) error { return truncate(keep, false) },
		}
		if adjust != nil {
			adjust(&log)
		}
		return log, nil
	}
}
