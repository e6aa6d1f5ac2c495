package nats_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/workloads/cluster"
)

var durable = tuning{syncInterval: "always", routePool: 3}

// hundredPublishes waits for the cluster to form, and publishes to a new stream.
func hundredPublishes(t require.TestingT, urls string) {
	c, err := connect(urls)
	require.NoError(t, err)
	defer c.Conn().Close()
	persist := func(request func() error) {
		for request() != nil { // there is no leader yet
			time.Sleep(retryPause)
		}
	}
	persist(func() error {
		_, err := c.CreateStream(context.Background(), jetstream.StreamConfig{Name: streamName, Subjects: []string{"orders"}, Replicas: 3})
		return err
	})
	for n := range 100 {
		var ack *jetstream.PubAck
		persist(func() (err error) {
			ack, err = c.Publish(context.Background(), "orders", fmt.Append(nil, "message ", n))
			return err
		})
		require.EqualValues(t, n+1, ack.Sequence)
	}
}

// BenchmarkHundredPublishes boots three servers and publishes, with no faults.
// The real run mostly waits, so the figure to compare is cpu-ms/op.
func BenchmarkHundredPublishes(b *testing.B) {
	b.Run("simulated", func(b *testing.B) {
		start := kernel.CPUTime()
		found := simtest.Search(b, func(t *simtest.T) {
			names := []string{"n1", "n2", "n3"}
			for i, name := range names {
				startServer(t, cluster.Node{Name: name, Index: i, All: names}, durable)
			}
			require.Zero(t, t.Process("app", func() { hundredPublishes(t, clientURLs(membersAt(names...))) }).Wait())
		}, simtest.Seeds(b.N), simtest.Buggify(0, 0))
		require.Nil(b, found.Failure)
		spent := kernel.CPUTime() - start
		b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/op")
		b.ReportMetric(found.Simulated.Seconds()/spent.Seconds(), "simulated-s/cpu-s")
	})
	b.Run("real", func(b *testing.B) {
		start := kernel.CPUTime()
		for range b.N {
			onRealServers(b, func(urls string) { hundredPublishes(b, urls) })
		}
		b.ReportMetric((kernel.CPUTime()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
	})
}

func onRealServers(b *testing.B, use func(urls string)) {
	var all []member
	for _, name := range []string{"n1", "n2", "n3"} {
		all = append(all, member{name, freeAddress(b), freeAddress(b), b.TempDir()})
	}
	for _, m := range all {
		file := filepath.Join(m.dir, "nats.conf")
		require.NoError(b, os.WriteFile(file, m.configuration(all, durable), 0o600))
		options, err := server.ProcessConfigFile(file)
		require.NoError(b, err)
		options.NoSigs = true
		s, err := server.NewServer(options)
		require.NoError(b, err)
		s.Start()
		defer s.Shutdown()
	}
	use(clientURLs(all))
}

func freeAddress(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	defer listener.Close()
	return listener.Addr().String()
}
