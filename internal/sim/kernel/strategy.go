package kernel

import "math"

// priorities is the PCT strategy (Burckhardt et al., ASPLOS 2010). Each task
// has a random rank, the highest runnable one always goes next, and now and
// then the running task drops below all others. A task can so be left behind
// for many steps, which uniform choice almost never does.
//
// A run's length is not known in advance, so drops come at a rate, where the
// paper places a fixed number of them.
type priorities struct {
	ranks, drops Rand
	period       int
	lowest       int64
	heaped       int // how much of the run queue is in heap order
}

// UsePriorities chooses the priority strategy, with a drop about once in period
// steps. It precedes Run.
func (k *Kernel) UsePriorities(period int) {
	k.priority = &priorities{ranks: k.Stream("ranks"), drops: k.Stream("drops"), period: period}
	k.priority.ranks.state ^= k.order
}

func (p *priorities) demote(t *Task) {
	p.lowest--
	t.rank = p.lowest
}

// pick removes the task of highest rank. The run queue is a binary heap, but for
// the tasks appended since the last call, which are sifted in first.
func (p *priorities) pick(runnable *[]*Task) *Task {
	heap := *runnable
	for ; p.heaped < len(heap); p.heaped++ {
		i := p.heaped
		if t := heap[i]; t.rank == 0 {
			r := p.ranks.Split(uint64(t.id))
			t.rank = int64(r.Uint64()&math.MaxInt64) | 1
		}
		for ; i > 0 && heap[i].rank > heap[(i-1)/2].rank; i = (i - 1) / 2 {
			heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
		}
	}
	p.heaped--
	top := heap[0]
	heap[0] = heap[p.heaped]
	heap = heap[:p.heaped]
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].rank > heap[child].rank {
			child++
		}
		if heap[i].rank >= heap[child].rank {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	*runnable = heap
	if p.drops.IntN(p.period) == 0 {
		p.demote(top)
	}
	return top
}
