package raftdriver

import (
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
)

// Explore gives a new cluster a series of inputs that the seed picks from among
// those that are enabled, and returns the cluster as they left it.
//
// The run is shaped by named settings, which the seed draws unless simtest.Set
// fixes them: "nodes" (1 to 7), "steps" (100 to 1500), and the weights
// "timeouts", "heartbeats", "proposals", "duplicates", "drops", "restarts" and
// "partitions", against 25 deliveries for each node. Each step is an operation
// named "step", which the shrinker may drop.
func Explore(t *simtest.T, config Config) *Cluster {
	nodes := t.Int("nodes", 1, 7)
	e := explorer{Cluster: NewCluster(t, nodes, config), capacity: 8 * nodes}
	e.weights = [inputs]int{
		deliver:   25 * nodes,
		timeout:   t.Int("timeouts", 1, 6),
		heartbeat: t.Int("heartbeats", 1, 12),
		propose:   t.Int("proposals", 1, 12),
		duplicate: t.Int("duplicates", 0, 10),
		drop:      t.Int("drops", 0, 10),
		restart:   t.Int("restarts", 0, 3),
	}
	e.partitions, e.aimed = t.Int("partitions", 0, 4), t.Bool("aim-at-leaders")
	for in, weight := range e.weights {
		if weight < 0 || weight > maxWeight {
			t.Fatalf("raftdriver: the weight of %v is %d, and must be from 0 to %d", input(in), weight, maxWeight)
		}
		e.total += weight
	}

	// Each step has its own stream and keeps its number, so that dropping one
	// changes the others as little as possible.
	streams := kernel.Rand{}.Split(t.Rand("raftdriver/steps").Uint64())
	e.bag.recycling = true
	for number := range t.Int("steps", 100, 1500) {
		if t.Op("step") {
			e.steps, e.rand = number, streams.Split(uint64(number))
			e.takeStep()
		}
	}
	e.bag.recycling = false
	e.Heal()
	return e.Cluster
}

const maxWeight = 1_000_000

type explorer struct {
	*Cluster
	rand     kernel.Rand
	capacity int // of the bag; beyond it messages are dropped

	weights    [inputs]int
	total      int
	partitions int
	aimed      bool // a leader that has just changed its log is often cut off
}

// Restarts replay the log, so beyond this length they get rarer in proportion.
// That keeps the cost of a step flat.
const restartLog = 32

func (e *explorer) takeStep() {
	if e.rand.IntN(e.total) < e.partitions {
		e.side = nodeSet(e.rand.Uint64())
	}
	if len(e.bag.copies) > e.capacity {
		e.drop(e.bag.pick(e.rand.Uint64(), 0))
		return
	}
	for weights, total := e.weights, e.total; total > 0; {
		in := deliver
		for n := e.rand.IntN(total); n >= weights[in]; in++ {
			n -= weights[in]
		}
		if e.try(in) {
			e.aim()
			return
		}
		total, weights[in] = total-weights[in], 0
	}
}

// try gives the input to a node or message on which it is enabled, if any.
func (e *explorer) try(in input) bool {
	switch in {
	case deliver:
		return e.onMessage(e.side, (*Cluster).deliver)
	case duplicate:
		return e.onMessage(0, (*Cluster).duplicate)
	case drop:
		return e.onMessage(0, (*Cluster).drop)
	case timeout:
		return e.onNode(false, (*Cluster).Timeout)
	case heartbeat:
		return e.onNode(true, (*Cluster).Heartbeat)
	case propose:
		return e.onNode(true, (*Cluster).Propose)
	default:
		p := e.anyNode()
		if e.rand.IntN(len(p.log)+1) > restartLog {
			return false
		}
		e.Restart(p.id)
		return true
	}
}

func (e *explorer) onMessage(side nodeSet, give func(*Cluster, int)) bool {
	place := e.bag.pick(e.rand.Uint64(), side)
	if place >= 0 {
		give(e.Cluster, place)
	}
	return place >= 0
}

func (e *explorer) onNode(leader bool, give func(*Cluster, ID)) bool {
	first := e.rand.IntN(len(e.ports))
	for i := range e.ports {
		if p := e.ports[(first+i)%len(e.ports)]; (p.status.Role == Leader) == leader {
			give(e.Cluster, p.id)
			return true
		}
	}
	return false
}

func (e *explorer) anyNode() *Port { return e.ports[e.rand.IntN(len(e.ports))] }

// aim cuts off a leader that has just been elected or has just committed, while
// it alone knows. Uniform choice seldom leaves logs so far apart.
func (e *explorer) aim() {
	s := &e.step
	if !e.aimed || e.partitions == 0 || s.port == nil || s.port.status.Role != Leader {
		return
	}
	elected, committed := s.before.Role != Leader, s.port.status.Commit > s.before.Commit
	if elected && e.rand.IntN(2) == 0 || committed && e.rand.IntN(4) == 0 {
		e.side = setOf(s.port.id, e.anyNode().id)
	}
}
