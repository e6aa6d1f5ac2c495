package workloads_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// BenchmarkSeed runs the suites as they are, faults and checks included. An
// operation is one seed.
func BenchmarkSeed(b *testing.B) {
	for _, suite := range []struct {
		name string
		body func(*simtest.T)
	}{{"chaos", chaos}, {"kv", keyValue}, {"chain", chainUnderFaults}} {
		b.Run(suite.name, func(b *testing.B) {
			found := simtest.Search(b, suite.body, simtest.Seeds(b.N))
			require.Nil(b, found.Failure)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "seeds/s")
			b.ReportMetric(found.Simulated.Seconds()/b.Elapsed().Seconds(), "simulated-s/s")
		})
	}
}

// BenchmarkManyHosts runs each fault workload on a ring of connected hosts. An
// operation is one seed, whose cost should grow as the number of hosts does.
func BenchmarkManyHosts(b *testing.B) {
	for _, workload := range []func([]*simtest.Host, ...workloads.Option) workloads.Workload{
		workloads.Partitions, workloads.Clogs, workloads.Crashes, workloads.Pauses, workloads.ClockSkew,
		workloads.DiskStalls, workloads.Resets, workloads.Blackholes, workloads.Moves,
	} {
		kind := workload(nil).Name
		for _, size := range []int{200, 2000} {
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				simtest.Run(b, func(t *simtest.T) { workloads.Run(t, workload(ring(t, size), workloads.EverySeed())) },
					simtest.Seeds(b.N), simtest.Set("hostile", "10s"), simtest.Set(kind, "steady"))
			})
		}
	}
}

// ring adds hosts, each of which connects to the next when it boots.
func ring(t *simtest.T, size int) (hosts []*simtest.Host) {
	for i := range size {
		hosts = append(hosts, t.Host(fmt.Sprint("h", i), func(env detsim.Env) error {
			env.Go("dial", func() {
				env.Clock.Sleep(time.Millisecond)
				_, _ = env.Net.DialContext(env.Context(), "tcp", fmt.Sprint("h", (i+1)%size, ":7"))
			})
			_, _ = env.Net.Listen("tcp", ":7")
			return idleHost(env)
		}))
	}
	return hosts
}
