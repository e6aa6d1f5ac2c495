package simtest

// EventLimit fails a run that has not ended after n events: switches between
// tasks, messages, disk operations and the like. The default is 50 million, or
// none in a benchmark. Zero means none.
func EventLimit(n int) Option { return Option{func(c *config) { c.limits.Events = uint64(max(n, 0)) }} }

// TaskLimit fails a run in which more than n tasks, or goroutines, are alive at
// once. The default is 500,000, and zero means none.
func TaskLimit(n int) Option { return Option{func(c *config) { c.limits.Tasks = max(n, 0) }} }

// MemoryLimit fails a run whose network, or whose disks together, hold more than
// this many bytes. The default is 1 GiB for the network and 4 GiB and 32 MiB
// for the disks, which is room for one that is full. Zero means none.
func MemoryLimit(bytes int64) Option {
	return Option{func(c *config) { c.limits.NetworkBytes, c.limits.DiskBytes = bytes, bytes }}
}
