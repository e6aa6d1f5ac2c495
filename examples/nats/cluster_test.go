package nats_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// mistakes are ways to misuse NATS, each of which a check must catch.
type mistakes struct {
	lazySync     bool // the servers acknowledge what they have not synced
	noMessageIDs bool // a retry cannot be told from a new message
	noReconnect  bool // a publisher never replaces its connection
	lateRetries  bool // a publisher goes on to the next message before it retries
}

// cluster is one run: three servers, and publishers to a stream on all three.
type cluster struct {
	mistakes
	t      *simtest.T
	urls   string
	ledger *ledger
	calm   bool // faults have stopped
}

const publishers = 3

// phases suit NATS, whose elections take 4 to 9 s.
var phases = workloads.Phases{Hostile: time.Minute, Recovery: 5 * time.Minute}

func (m mistakes) run(t *simtest.T) {
	syncInterval := "always"
	if m.lazySync {
		syncInterval = "2m" // the default
	}
	servers, urls := startServers(t, syncInterval)
	c := &cluster{mistakes: m, t: t, urls: urls, ledger: newLedger()}

	ready := make(chan struct{})
	app := t.Process("app", func() {
		log.SetFlags(0)
		admin := c.connect()
		retry(logError, admin.createStream)
		close(ready)
		var all sync.WaitGroup
		for i := range publishers {
			all.Go(func() { c.publish(fmt.Sprint("publisher-", i)) })
		}
		all.Wait()
		admin.Conn().Close()
		c.audit()
	})
	<-ready
	phases.Run(t,
		workloads.Workload{Name: "app", Run: func(ctx context.Context, t *simtest.T) error {
			<-ctx.Done()
			c.calm = true
			require.Zero(t, app.Wait())
			return nil
		}},
		workloads.Partitions(append(slices.Clone(servers), app)), workloads.Crashes(servers), workloads.Pauses(servers))
}

func logError(err error) { log.Print(err) }

func (c *cluster) connect(options ...nats.Option) client {
	client, err := connect(c.urls, options...)
	require.NoError(c.t, err)
	return client
}

// publish sends messages in bursts, each until it is acknowledged. The last is
// begun after faults have stopped, which shows that the cluster has recovered.
func (c *cluster) publish(name string) {
	var options []nats.Option
	if c.noReconnect {
		options = append(options, nats.NoReconnect())
	}
	client, random := c.connect(options...), c.t.Rand(name)
	for n, last := 1, false; !last; n++ {
		if random.IntN(3) == 0 {
			time.Sleep(time.Duration(random.Int64N(int64(4 * time.Second))))
		}
		if last = c.calm; !last && !c.t.Op(name) {
			continue
		}
		message := c.ledger.begin(name, n)
		send := func() error { return c.send(client, message) }
		if !c.lateRetries {
			retry(logError, send)
		} else if send() != nil {
			defer retry(logError, send)
		}
	}
}

func (c *cluster) send(client client, message string) error {
	var options []jetstream.PublishOpt
	if !c.noMessageIDs {
		options = append(options, jetstream.WithMsgID(message))
	}
	sequence, err := client.publish(message, options...)
	if err == nil {
		log.Printf("%s is number %d", message, sequence)
		c.t.Violate("", c.ledger.acknowledge(message, sequence))
	}
	return err
}

// audit reads the whole stream from each server in turn.
func (c *cluster) audit() {
	client := c.connect()
	for _, server := range serverNames {
		retry(logError, func() error {
			stored, err := client.readReplica(server)
			if err == nil {
				c.t.Violate("", c.ledger.check(server, stored))
			}
			return err
		})
	}
}
