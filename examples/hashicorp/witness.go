package hashicorp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/raftcheck"
)

// Witness checks a cluster from what its members store and send. It applies every rule of
// [raftcheck], and also Monotonic Term: a member's term never falls, even in a restart.
type Witness struct {
	Records []*Record

	t       *simtest.T
	checker *raftcheck.Checker
	created map[position]bool // the entries that any member has stored
}

type position struct{ index, term uint64 }

func NewWitness(t *simtest.T) *Witness {
	// Every member writes the first entry itself.
	return &Witness{t: t, checker: raftcheck.NewIn(t), created: map[position]bool{{1, 1}: true}}
}

// Add returns the record of a new member, which all its boots share.
func (w *Witness) Add(name string) *Record {
	r := &Record{witness: w, name: name, check: w.checker.Node(name)}
	w.Records = append(w.Records, r)
	return r
}

// Explain follows an error with a line on each member.
func (w *Witness) Explain(err error) error {
	for _, r := range w.Records {
		err = fmt.Errorf("%w\n%v", err, r)
	}
	return err
}

// Record is what a [Witness] has seen of one member.
type Record struct {
	// Node is that of the latest boot, or nil while that starts.
	Node *Node
	// Appends counts the AppendEntries requests that have reached it, but not heartbeats.
	Appends int

	witness *Witness
	name    string
	check   *raftcheck.Node
	term    uint64
	// These are the newest snapshot that it has stored, and the last that it has restored.
	// Only restoring one replaces its log.
	stored, restored position

	// The rest decides no check. It is told with a failure, to explain it.
	fastTerms []uint64      // that a heartbeat has made it write, outside the library's main loop
	writes    int           // to its database, under way
	lastWrite time.Duration // when the last began
}

// Check is the invariant of the member's host.
func (r *Record) Check() error {
	if n := r.Node; n != nil {
		now := raftcheck.Status{Term: n.CurrentTerm(), Leader: n.State() == raft.Leader, Commit: n.CommitIndex()}
		if now.Term < r.term {
			return &simtest.Violation{Property: "Monotonic Term", Err: r.witness.Explain(fmt.Errorf("%s went from term %d back to %d", r.name, r.term, now.Term))}
		}
		r.term = now.Term
		r.check.Observe(now)
	}
	if broken, ok := errors.AsType[*simtest.Violation](r.witness.checker.Check()); ok {
		return &simtest.Violation{Property: broken.Property, Err: r.witness.Explain(broken.Err)}
	}
	return nil
}

// recover records the log that a boot has read back.
func (r *Record) recover(entries []raftcheck.Entry) {
	r.restored = r.stored
	r.check.Recover(r.stored.index, r.stored.term)
	r.check.Retain(entries...)
	r.append(entries...)
}

// append leaves out what the snapshot covers. That is no longer part of the log,
// whether or not the library has deleted it.
func (r *Record) append(entries ...raftcheck.Entry) {
	for _, e := range entries {
		if at := (position{e.Index, e.Term}); !r.witness.created[at] {
			r.witness.created[at] = true
			r.check.Lead(e.Term)
		}
		if e.Index > r.restored.index {
			r.check.Append(e)
		}
	}
}

// delete passes over a compaction, which drops only what a snapshot covers.
func (r *Record) delete(from, to uint64) {
	if to > r.stored.index {
		r.check.TruncateAfter(max(from-1, r.stored.index))
	}
}

func (r *Record) keep(snapshot position) {
	if snapshot.index > r.stored.index {
		r.stored = snapshot
	}
}

func (r *Record) restore() {
	r.restored = r.stored
	r.check.Snapshot(r.stored.index, r.stored.term)
}

func checked(l *raft.Log) raftcheck.Entry {
	return raftcheck.Entry{Index: l.Index, Term: l.Term, Kind: uint8(l.Type), Data: l.Data}
}

func (r *Record) String() string {
	state := "starting"
	if r.Node != nil {
		var voters []string
		for _, s := range r.Node.GetConfiguration().Configuration().Servers {
			if s.Suffrage == raft.Voter {
				voters = append(voters, hostOf([]byte(s.ID)))
			}
		}
		state = fmt.Sprintf("%v of voters %v with commit index %d", r.Node.State(), voters, r.Node.CommitIndex())
	}
	index, term := r.check.Last()
	text := fmt.Sprintf("%s was last %s in term %d; its log ends at entry %d of term %d, and its snapshot at entry %d", r.name, state, r.term, index, term, r.stored.index)
	if waited := r.witness.t.Now() - r.lastWrite; r.writes > 0 && waited >= time.Second {
		text += fmt.Sprint("; it has waited for its disk for ", waited.Round(time.Second))
	}
	if len(r.fastTerms) > 0 {
		text += fmt.Sprint("; on the fast path it wrote terms ", r.fastTerms)
	}
	return text
}

func hostOf(address []byte) string { return strings.TrimSuffix(string(address), port) }
