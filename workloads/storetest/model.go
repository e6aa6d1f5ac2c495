package storetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// model knows what each cell may hold. A cell is a key, or an index of a log.
type model struct {
	*past
	cells  []*cell // in the order of their first use
	byName map[string]*cell
	writes int
	// maintenance is the call that is under way, if any, and latest holds the last of each function.
	maintenance *maintenance
	latest      []*maintenance
	syncs       syncs
}

// version is what one write has put in a cell.
type version struct {
	value  string // empty for a deletion
	number int    // of the write; 0 for a cell that has had none
	// acknowledged says that the write returned nil, and promise how it became durable.
	acknowledged bool
	promise      promise
	// What had happened when it was written.
	endings, diskErrors int
	during              *maintenance
	// follows holds, for an entry of a log, what the index before it might have held then.
	follows []*version
}

// cell keeps each of its lists in the order of the writes. They are never empty.
type cell struct {
	name string
	// now is what a read may return. It is a part of safe, which is what a crash may leave.
	now, safe []*version
	// synced is what safe will be after a Sync. It is nil unless the cell was written since the engine was opened.
	synced []*version
	all    []*version
	// checked is how many sessions had ended when the cell was last known to be right.
	checked int
}

func (m *model) cell(name string) *cell {
	c := m.byName[name]
	if c == nil {
		none := []*version{{acknowledged: true}}
		c = &cell{name: name, now: none, safe: none, all: none}
		m.cells, m.byName[name] = append(m.cells, c), c
	}
	return c
}

// with leaves the list as it is, since lists are shared.
func with(list []*version, v *version) []*version { return append(slices.Clip(list), v) }

func filter(list []*version, keep func(*version) bool) []*version {
	return slices.DeleteFunc(slices.Clone(list), func(v *version) bool { return !keep(v) })
}

func holding(list []*version, value string) []*version {
	return filter(list, func(v *version) bool { return v.value == value })
}

// attempt notes a write that is about to begin, and that may or may not happen.
func (m *model) attempt(c *cell, value string) *version {
	m.writes++
	v := &version{value: value, number: m.writes, endings: len(m.endings), diskErrors: m.diskErrors, during: m.maintenance}
	c.now, c.safe, c.all = with(c.now, v), with(c.safe, v), append(c.all, v)
	if c.synced != nil {
		c.synced = with(c.synced, v)
	}
	return v
}

// acknowledge notes that the cell's last attempt has returned nil.
func (m *model) acknowledge(c *cell, durable bool) {
	v := c.all[len(c.all)-1]
	v.acknowledged = true
	// An engine need not record the deletion of what it takes to be absent. A write
	// that failed since the engine was opened may then still turn out to have happened.
	mayDoNothing := v.value == "" && len(holding(c.now, "")) > 1
	c.now = filter(c.now, func(old *version) bool {
		return old == v || mayDoNothing && !old.acknowledged && old.endings == v.endings
	})
	c.synced, c.checked = c.now, len(m.endings)
	if durable {
		c.safe, v.promise = c.now, durableAtOnce
	}
}

// synced notes that Sync has returned nil.
func (m *model) synced() {
	m.syncs.promised(durableBySync)
	for _, c := range m.cells {
		if c.synced == nil {
			continue
		}
		for _, v := range c.synced {
			if v.acknowledged && v.promise == "" {
				v.promise = durableBySync
			}
		}
		c.safe, c.now, c.synced = c.synced, c.synced, nil
	}
}

// loseUnsynced allows for the loss of all that is not durable.
func (m *model) loseUnsynced() {
	for _, c := range m.cells {
		c.now = c.safe
	}
}

func (m *model) beginSession() {
	m.maintenance = nil
	for _, c := range m.cells {
		c.synced = nil
	}
}

func (m *model) beginMaintenance(name string) {
	others := slices.DeleteFunc(m.latest, func(old *maintenance) bool { return old.name == name })
	m.maintenance = &maintenance{name: name, first: len(others) == len(m.latest)}
	m.latest = append(others, m.maintenance)
}

func (m *model) endMaintenance() { m.maintenance = nil }

// see checks what a read has returned for a cell, and returns the version that it is.
func (s *session) see(c *cell, value string) *version {
	found := holding(c.now, value)
	if len(found) == 0 {
		s.t.Violate("", s.model.mismatch(c, value))
	}
	v := found[len(found)-1]
	c.checked = len(s.endings)
	if value != "" && v.endings < len(s.endings) {
		s.t.Sometimes("a write is read back after the store was reopened", true)
	}
	// While an error stands, memory and disk may differ. After a failed sync, so may the
	// disk and its cache. Otherwise what was read must stay, until a write or a crash.
	if s.failed || s.diskErrors > 0 || s.failedSyncs > 0 {
		return v
	}
	c.now = found
	// A later write that the recovery did not find is gone for good, unless power
	// loss can still undo that recovery, or an error has misled it.
	if n := len(s.endings); s.past.diskErrors == 0 && n > 0 && (s.endings[n-1] == aPowerLoss || !slices.Contains(s.faults, simtest.PowerLoss)) {
		c.safe = filter(c.safe, func(other *version) bool { return other.number <= v.number })
	}
	return v
}

// mismatch says what is wrong with a value that the cell may not hold.
func (m *model) mismatch(c *cell, value string) error {
	// The oldest version that is allowed is the one that was owed.
	owed, was := c.now[0], holding(c.all, value)
	property, problem := "Lost", m.describe(c, owed, owed)+" is missing"
	switch {
	case len(was) == 0:
		property, problem = "Invented", "a read returns bytes that were never written"
		if slices.ContainsFunc(c.all, func(v *version) bool { return numberOf(v.value) == numberOf(value) && v.value != "" }) {
			problem = "a read returns a value that begins right and is damaged further on"
		} else if slices.ContainsFunc(m.cells, func(other *cell) bool { return len(holding(other.all, value)) > 0 }) {
			problem = "a read returns what was written somewhere else"
		}
	case value != "" && was[0].number > owed.number:
		property, problem = "Revived", "a write that was seen to be gone is back"
	case value != "" && !was[0].acknowledged:
		property, problem = "Revived", "a write that never succeeded has undone "+m.describe(c, owed, owed)
	case owed.value == "":
		// Of several deletions in a row, only the first had anything to delete.
		first := owed
		for i := slices.Index(c.all, owed) - 1; c.all[i].value == ""; i-- {
			first = c.all[i]
		}
		property, problem = "Revived", m.describe(c, owed, first)+" is undone"
	}
	context := m.context(c.checked)
	if c.checked == len(m.endings) && m.diskErrors == 0 {
		context = "within a session, "
	}
	if owed.promise != "" && property != "Invented" && context == "after power loss, " {
		problem += m.syncs.explain(owed.promise)
	}
	var allowed []string
	for _, v := range c.now {
		allowed = append(allowed, show(v.value))
	}
	return &simtest.Violation{Property: property, Err: fmt.Errorf("%s%s\n%s holds %s, and should hold %s%s",
		context, problem, c.name, show(value), strings.Join(allowed, " or "), m.details())}
}

// describe tells what kind of write v is, and when it first took effect.
func (m *model) describe(c *cell, v, first *version) string {
	words := []string{"a", string(v.promise), "write"}
	switch {
	case m.diskErrors == 0 && (c.checked == len(m.endings) || !m.struck()):
		words[1] = "completed" // With no fault, it makes no difference whether it was durable.
	case !v.acknowledged:
		words[1] = "recovered"
	case v.promise == "":
		words[1] = "completed"
	}
	if v.value == "" {
		words[2] = "deletion"
	}
	switch {
	case v.diskErrors > 0 && !m.several:
		words = append(words, "that followed it")
	case m.diskErrors > 0 || !slices.Contains(m.latest, first.during):
	// Within a session, harm that the call did has shown by the next check. Harm to files shows at the next opening.
	case !first.during.verified && c.checked == len(m.endings), m.worstSince(c.checked) == aClose && c.checked < len(m.endings):
		words = append(words, "beside the latest call of "+first.during.name)
	}
	return strings.Join(words, " ")
}

func numberOf(value string) string {
	return value[:len(value)-len(strings.TrimLeft(value, "0123456789"))]
}

func show(value string) string {
	if value == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.12q (%d bytes)", value, len(value))
}
