package native

import (
	"unsafe"

	"github.com/dst/dst/internal/sim/race"
)

// pools holds the items of each sync.Pool, by its address.
type pools map[unsafe.Pointer]*[]any

// poolLimit stands in for the collector, which empties real pools.
const poolLimit = 256

// pool returns the running process's items for the sync.Pool at addr. Code that only some
// runs of a seed execute gets nil, so that it cannot change what others get.
//
//go:noinline
func pool(addr unsafe.Pointer) *[]any {
	if sim.k.Describing() || inFirstUse() {
		return nil
	}
	all := &currentProcess().pools
	if race.Enabled && poolIsPrivate() {
		all = &currentTask().pools
	}
	items := (*all)[addr]
	if items == nil {
		if *all == nil {
			*all = pools{}
		}
		items = new([]any)
		(*all)[addr] = items
	}
	return items
}

func poolGet(addr unsafe.Pointer) (x any) {
	if items := pool(addr); items != nil && len(*items) > 0 {
		last := len(*items) - 1
		x, (*items)[last], *items = (*items)[last], nil, (*items)[:last]
		race.Acquire(items)
	}
	return x
}

func poolPut(addr unsafe.Pointer, x any) {
	if items := pool(addr); items != nil && len(*items) < poolLimit {
		*items = append(*items, x)
		race.Release(items)
	}
}
