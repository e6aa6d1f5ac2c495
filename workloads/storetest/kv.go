package storetest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// kvStore is the workload of a key-value store.
type kvStore struct {
	*session
	kv KV
}

func kvOpener(open func(*simtest.T, string) (KV, error)) opener {
	return func(s *session) (Engine, store, error) {
		kv, err := open(s.t, dataDir)
		if err == nil {
			requireFunctions(s.t, "Put, Delete, Get, Scan and Close", kv.Put != nil, kv.Delete != nil, kv.Get != nil, kv.Scan != nil, kv.Close != nil)
		}
		return kv.Engine, kvStore{s, kv}, err
	}
}

const keyPrefix = "key "

func keyName(n int) string { return fmt.Sprintf("%c%d", 'a'+n%8, n/8) }

func (s kvStore) operate(r *rand.Rand) error {
	// Puts favour low numbers, so some keys change all the time and some lie in old files.
	// Reads and deletions take any key.
	keys, choice := simtest.Pick(s.t, "keys", 3, 12, 50, 200), r.IntN(10)
	deletes := simtest.Pick(s.t, "deletes", 1, 2, 4)
	switch spell := simtest.Pick(s.t, "hot-spells", 0, 30, 60); {
	case s.stage == changing:
		deletes = 6
	case choice > 0 && (s.stage != noLap || spell > 0 && s.ops/spell%2 == 1):
		// For a spell only one key changes, so the last writes of the others sink into older files.
		keys, deletes = 1, 0
	case choice > deletes:
		keys = 1 + r.IntN(keys)
	}
	key := keyName(r.IntN(keys))
	c := s.model.cell(keyPrefix + key)
	switch {
	case choice == 0:
		return s.get(c)
	// A second deletion would hide the failure of the first, so it is rare.
	case choice <= deletes && (c.now[len(c.now)-1].value != "" || r.IntN(8) == 0):
		s.note("Delete %s", key)
		return s.write("Delete", nil, []change{{c, ""}}, func() error { return s.kv.Delete([]byte(key)) })
	}
	value := s.newValue(r)
	s.note("Put %s = %.12q (%d bytes)", key, value, len(value))
	return s.write("Put", nil, []change{{c, value}}, func() error { return s.kv.Put([]byte(key), []byte(value)) })
}

func (s kvStore) get(c *cell) error {
	var value []byte
	err := s.call("Get", func() (err error) {
		value, err = s.kv.Get([]byte(strings.TrimPrefix(c.name, keyPrefix)))
		return err
	})
	if err == nil {
		s.seeBytes(c, value)
	}
	return err
}

// verify also gets each key at the end of a run, since a lookup takes another path than a scan.
func (s kvStore) verify() error {
	visited := map[*cell]bool{}
	err := s.call("Scan", func() error {
		type pair struct{ key, value []byte }
		var pairs []pair
		err := s.kv.Scan(func(key, value []byte) { pairs = append(pairs, pair{[]byte(string(key)), []byte(string(value))}) })
		if err != nil {
			return err
		}
		for _, p := range pairs {
			c := s.model.byName[keyPrefix+string(p.key)]
			if c == nil {
				s.violate("Invented", "Scan visits a key that was never written\nthe key is %.40q", p.key)
			}
			if visited[c] {
				s.violate("Invented", "Scan visits the key %q twice", p.key)
			}
			visited[c] = true
			s.seeBytes(c, p.value)
		}
		return nil
	})
	for _, c := range s.model.cells {
		if err == nil && !visited[c] {
			s.see(c, "")
		}
	}
	for _, c := range s.model.cells {
		if err == nil && s.calm {
			err = s.get(c)
		}
	}
	return err
}
