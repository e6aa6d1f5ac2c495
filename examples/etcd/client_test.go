package etcd_test

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/dst/dst/detsim/simtest"
)

// A client talks to one member only, so that a member that is cut off is still asked.
type client struct {
	*clientv3.Client
	member member
}

func connect(m member) (client, error) {
	// By default gRPC would wait longer between its attempts than an outage lasts.
	redial := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: 2 * time.Second}
	redial.Backoff.BaseDelay, redial.Backoff.MaxDelay = 100*time.Millisecond, time.Second
	c, err := clientv3.New(clientv3.Config{
		Endpoints: []string{m.clientURL()}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithConnectParams(redial)},
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second,
	})
	return client{c, m}, err
}

// attempt gives one request a little longer than an election takes.
func attempt(request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return request(ctx)
}

// clientProcess holds a client of each member. They run in a process, not on the
// test's host, so that gRPC's package-level variables are fresh for each seed.
type clientProcess struct {
	jobs chan func([]client)
}

func startClients(t *simtest.T) clientProcess {
	p := clientProcess{make(chan func([]client))}
	t.Process("client", func() {
		var clients []client
		for _, m := range members {
			c, err := connect(m)
			if err != nil {
				t.Fatal(err)
			}
			clients = append(clients, c)
		}
		for job := range p.jobs {
			go job(clients)
		}
	})
	return p
}

// run calls f in the process, and waits for it.
func (p clientProcess) run(f func([]client) error) error {
	done := make(chan error)
	p.jobs <- func(clients []client) { done <- f(clients) }
	return <-done
}
