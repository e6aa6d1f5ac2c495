package nats_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/appendlog"
	"github.com/dst/dst/workloads/cluster"
)

// run is one seed's servers, their one stream, and what its clients have been told.
type run struct {
	// The kit's connections each keep to one server. The others move on when theirs fails.
	*cluster.Cluster[client]
	t       *simtest.T
	admin   client
	config  jetstream.StreamConfig
	padding string // follows each message's text

	log       *appendlog.Log[string]
	batches   [][]string      // the messages of each atomic batch
	delivered map[uint64]bool // to the durable consumer

	created      bool          // the stream has been
	settling     bool          // the hostile phase is over
	missingSince time.Duration // when the servers began to deny that the stream exists, or 0
}

const hostile = time.Minute

type turn = cluster.Turn[client]

// scenario is a test of NATS.
type scenario struct {
	syncIntervals []string
	damage        bool // to the files of a minority
}

func (s scenario) run(t *simtest.T) {
	c := &run{t: t, log: appendlog.New[string](t), delivered: map[uint64]bool{}}
	// Dear configurations are drawn less often: five servers, and the default pool of routes.
	shared := tuning{syncInterval: simtest.Pick(t, "sync", s.syncIntervals...), routePool: simtest.Pick(t, "route-pool", -1, -1, -1, -1, 1, 3)}
	prober := &publisher{run: c, name: "probe"}
	c.Cluster = cluster.Start(t, cluster.Spec[client]{
		Sizes: []int{1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 5},
		Start: func(t *simtest.T, n cluster.Node) *simtest.Host { return startServer(t, n, shared) },
		Dial:  dialOnly,
		Probe: prober.probe,
		// Elections take 4 to 9 s, and a server takes up to 90 s to notice that a connection
		// to another has fallen silent.
		Timeout: requestTimeout, Hostile: hostile, Pause: 16 * time.Second, Recovery: 3 * time.Minute,
		Core: []workloads.Option{workloads.Enough(c.enough)},
	})
	c.config = drawStream(t, len(c.Hosts))
	c.padding = strings.Repeat(".", simtest.Pick(t, "padding", 0, 0, 0, 1000, 1000, 10_000))
	c.admin = c.connect()
	c.Safety(c.log.Check)
	c.Run(slices.Concat(c.publishers(), c.operators(), []workloads.Workload{c.directReads(), c.keeper()}, c.Faults(c.themes(s.damage)...))...)
}

// themes adds to the kit's, since most of what NATS has lost was lost in crashes.
func (c *run) themes(damage bool) []cluster.Theme {
	// The kit's own themes have long faults, which make a run dear.
	always, brief := workloads.EverySeed(), workloads.MaxDuration(hostile/4)
	themes := []cluster.Theme{
		{Name: "crashes", Faults: []workloads.Workload{workloads.Crashes(c.Hosts, always)}},
		{Name: "one-server", Faults: []workloads.Workload{
			workloads.Crashes(c.Hosts[:1], always, brief), workloads.Pauses(c.Hosts, always, brief), workloads.Partitions(c.Hosts, brief),
		}},
	}
	// After a change to the number of replicas, any server may hold the only copy.
	if damage && c.config.Replicas >= 3 && !rescales(c.t) {
		minority := workloads.Damage(c.Hosts, workloads.MaxDamaged((c.config.Replicas-1)/2), always)
		themes = append(themes, slices.Repeat([]cluster.Theme{{Name: "damage", Faults: []workloads.Workload{minority}}}, 3)...)
	}
	return slices.Repeat(themes, 3)
}

// drawStream draws among the configurations under which a stream keeps every message.
func drawStream(t *simtest.T, servers int) jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: streamName, Subjects: []string{"orders.*"},
		Replicas:           min(servers, simtest.Pick(t, "replicas", 1, 2, 3, 3, 3, 3, 5, 5, 5, 5, 5, 5)),
		Duplicates:         24 * time.Hour, // longer than any retry, by any server's clock
		Discard:            jetstream.DiscardNew,
		AllowDirect:        t.Bool("direct-reads"),
		AllowAtomicPublish: serverIsAtLeast(12),
	}
	if simtest.Pick(t, "compression", false, false, true) {
		config.Compression = jetstream.S2Compression
	}
	// A limit also sets the size of the stream's files.
	switch simtest.Pick(t, "limit", "none", "bytes", "messages", "per-subject", "age") {
	case "bytes":
		config.MaxBytes = 120_000
	case "messages":
		config.MaxMsgs = 100_000
	case "per-subject":
		config.MaxMsgsPerSubject = 100_000
	case "age":
		config.MaxAge = 30 * 24 * time.Hour
	}
	return config
}

// keeper creates the stream, has it consumed in some runs, and audits it in the end.
func (c *run) keeper() workloads.Workload {
	consumes := c.t.Bool("consumer")
	return workloads.Workload{
		Name: "stream",
		Run: func(ctx context.Context, _ *simtest.T) error {
			return c.Client.Do(func() error {
				c.Retry("create the stream", func() error { return c.create(c.admin) })
				if consumes {
					go c.consume()
				}
				<-ctx.Done()
				c.settling = true
				c.Retry("find the stream", func() error {
					_, err := c.stream(c.admin)
					return err
				})
				return nil
			})
		},
		Check: func(*simtest.T) error {
			return c.Client.Do(func() error {
				stored := c.audit(c.admin)
				if consumes {
					c.awaitDelivery(stored)
				}
				return nil
			})
		},
	}
}

// create does nothing once it has succeeded, so that it cannot replace a stream that has vanished.
func (c *run) create(through client) error {
	if c.created {
		return nil
	}
	_, err := through.CreateStream(context.Background(), c.config)
	c.created = c.created || err == nil
	return err
}

// dialOnly keeps to one server. NATS forwards a message over one route at most, so one
// server may reach the stream's leader while another does not.
func dialOnly(_ context.Context, n cluster.Node) (client, error) {
	return connect(clientURLs(membersAt(n.Name)), nats.IgnoreDiscoveredServers())
}

// connect makes a connection that moves from server to server.
func (c *run) connect(options ...nats.Option) (made client) {
	require.NoError(c.t, c.Client.Do(func() (err error) {
		made, err = connect(clientURLs(membersAt(c.Nodes[0].All...)), options...)
		return err
	}))
	return made
}

// stream looks the stream up. A server that has just booted may not know it yet, but
// once faults have stopped they must not go on denying that it exists.
func (c *run) stream(client client) (jetstream.Stream, error) {
	stream, err := client.Stream(context.Background(), streamName)
	switch now := c.t.Now(); {
	case err == nil:
		c.missingSince = 0
	case !c.settling || !errors.Is(err, jetstream.ErrStreamNotFound):
	case c.missingSince == 0:
		c.missingSince = now
	case now > c.missingSince+time.Minute:
		files := "no server has its files"
		if slices.ContainsFunc(c.Hosts, func(h *simtest.Host) bool { return stores(h, "$G/streams/"+streamName+"/meta.inf") }) {
			files = "its files remain"
		}
		c.t.Violate("Stream Exists", fmt.Errorf("the stream has vanished\n  %s, and since %v the servers have answered: %w", files, c.missingSince, err))
	}
	return stream, err
}

// text returns a message without its padding. One that was mangled keeps it, and so
// is not taken for what was sent.
func (c *run) text(data []byte) string {
	text, whole := strings.CutSuffix(string(data), c.padding)
	if !whole {
		return "mangled: " + text
	}
	return text
}

// enough reports whether these servers should be able to take messages by themselves.
// Which servers hold the stream is known only if all do.
func (c *run) enough(core []*simtest.Host) bool {
	return len(core) > len(c.Hosts)/2 && !rescales(c.t) && c.config.Replicas == len(c.Hosts) && c.created &&
		(len(core) == len(c.Hosts) || !slices.ContainsFunc(core, hasEmptyLog))
}
