// Package kvload runs the key-value service on a simulated Raft cluster, with
// clients whose history must be linearizable.
package kvload

import (
	"fmt"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/rafttest/cluster"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/raft/kv"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/history"
)

// NoSessions, as the setting "break", has clients retry writes without a session.
const NoSessions = "no-sessions"

// Service is a cluster and what its clients have seen.
type Service struct {
	*cluster.Cluster
	t        *simtest.T
	settings cluster.Settings
	election time.Duration
	history  *history.History[string, history.Request, history.Reply]
	over     *detsim.Queue[struct{}] // closed when the hostile phase ends

	keys        []string // in use
	retired     []string
	doubts      map[string]int // writes of unknown outcome, by key
	maxSessions uint64
	readPercent int
	// blackouts is the chance, as one in so many, that all power fails just
	// after a write is acknowledged; 0 is never.
	blackouts int

	clients int               // numbers given out
	values  int               // likewise; no value is written twice
	latest  map[string]string // each key's likely value, so that swaps often succeed
}

// New starts the hosts. The last spares of them are not among the founders.
func New(t *simtest.T, settings cluster.Settings, nodes, spares int) *Service {
	s := &Service{
		t: t, settings: settings, election: settings.Node.ElectionTimeout,
		history:     history.New(t, history.KeyValue()),
		over:        detsim.NewQueue[struct{}](t.Env(), 1),
		keys:        []string{"x", "y", "z"}[:t.Int("kv.keys", 1, 3)],
		maxSessions: simtest.Pick[uint64](t, "kv.sessions", 100, 100, 2),
		readPercent: simtest.Pick(t, "kv.reads", 20, 50),
		blackouts:   simtest.Pick(t, "blackouts", 0, 0, 0, 50, 10),
		latest:      map[string]string{},
		doubts:      map[string]int{},
	}
	s.Cluster = cluster.New(t, cluster.Config{
		Settings: settings, Nodes: nodes, Spares: spares,
		StateMachine: func(env detsim.Env) raft.StateMachine { return kv.NewStore(env.Context()) },
		OnBoot: func(b *cluster.Boot) error {
			b.Env.Go("greeter", func() { s.greet(b) })
			return nil
		},
	})
	return s
}

// Clients returns the clients and their checks. Call it before the test first waits.
func (s *Service) Clients() []workloads.Workload {
	pace := s.t.Duration("client.pace", s.election/6, 2*s.election)
	all := []workloads.Workload{s.localClients(s.t.Int("clients", 0, 2), pace)}
	for i := range s.t.Int("roamers", 1, 3) {
		all = append(all, s.roamer(fmt.Sprintf("roamer %d", i+1), pace))
	}
	return append(all, s.checks())
}

func (s *Service) at(b *cluster.Boot) *kv.Service {
	return &kv.Service{Node: b.Node, Store: b.Machine.(*kv.Store), MaxSessions: s.maxSessions}
}

func (s *Service) newClient() int {
	s.clients++
	return s.clients
}
