//go:build linux

package etcd_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// withoutSync loses acknowledged writes when a majority loses power.
func withoutSync() {
	// Only the log's first entries are made durable. Without them no cluster would form again.
	go func() {
		for exists := false; !exists; time.Sleep(100 * time.Millisecond) {
			_, err := os.Stat("data/member/wal")
			exists = err == nil
		}
		syscall.Sync()
	}()
	etcd()
}

// withDamage changes a value in one member's file, where no client reads it.
func withDamage() {
	const name = "data/member/snap/db"
	if db, err := os.ReadFile(name); err == nil && os.Args[0] == "n1" {
		_ = os.WriteFile(name, bytes.ReplaceAll(db, []byte(greeting), []byte(strings.ToUpper(greeting))), 0o600)
	}
	etcd()
}

// withStaleLock waits for a file to go that an earlier boot has left behind.
func withStaleLock() {
	for os.Mkdir("lock", 0o700) != nil {
		time.Sleep(time.Second)
	}
	syscall.Sync()
	etcd()
}

// blackout cuts the power of all members at once. If only one lost what it had
// acknowledged, Raft would notice and panic before any client did.
func blackout(r *run) []workloads.Workload {
	return []workloads.Workload{{Run: func(_ context.Context, t *simtest.T) error {
		time.Sleep(time.Second)
		t.Inject(simtest.Fault{Kind: simtest.PowerLoss, Hosts: r.Hosts, For: time.Second})
		return nil
	}}}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	options := []simtest.Option{
		simtest.Seeds(3), simtest.Buggify(0, 0), simtest.Set("hostile", "2s"), simtest.Set("nodes", "3"), simtest.Set("watchers", "1"),
		simtest.Set("snapshot-entries", "10000"), simtest.Set("defragment", "false"), simtest.Set("disk.power-loss", "lose"),
	}
	for _, bug := range []struct {
		name, property string
		scenario
	}{
		{"no-fsync", "Revisions Rise", scenario{main: withoutSync, noSync: true}},
		{"damage", "Convergence", scenario{main: withDamage}},
		{"stale-lock", "Liveness", scenario{main: withStaleLock}},
	} {
		bug.faults = blackout
		t.Run(bug.name, func(t *testing.T) { mustFail(t, bug.property, bug.run, options...) })
	}
	t.Run("control", func(t *testing.T) { simtest.Run(t, scenario{faults: blackout}.run, options...) })
}

// lying changes each answer to a read of keys with this prefix.
func lying(prefix string, change func(*pb.RangeResponse)) []grpc.DialOption {
	return intercepting(func(request, reply any, send func() error) error {
		err := send()
		if read, ok := request.(*pb.RangeRequest); ok && err == nil && bytes.HasPrefix(read.Key, []byte(prefix)) {
			change(reply.(*pb.RangeResponse))
		}
		return err
	})
}

func intercepting(intercept func(request, reply any, send func() error) error) []grpc.DialOption {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			return intercept(request, reply, func() error { return invoke(ctx, method, request, reply, conn, options...) })
		})}
}

func TestWrongAnswersAreCaught(t *testing.T) {
	dropFirst := func(r *pb.RangeResponse) { r.Kvs = r.Kvs[min(1, len(r.Kvs)):] }
	for property, s := range map[string]scenario{
		"Linearizability":     {dial: lying(registers[0], dropFirst)},
		"Atomic Transactions": {dial: lying(batchKeys, dropFirst)},
		"Leases Last":         {dial: lying(leasedKeys, dropFirst)},
		"Same Attributes": {dial: lying(registers[0], func(r *pb.RangeResponse) {
			for _, kv := range r.Kvs {
				kv.Version++
			}
		})},
		"Leases Expire": {dial: intercepting(func(request, _ any, send func() error) error {
			if _, revokes := request.(*pb.LeaseRevokeRequest); revokes {
				return nil
			}
			return send()
		})},
		"Watches Catch Up": {faults: func(r *run) []workloads.Workload {
			time.AfterFunc(5*time.Second, func() { r.readTime = time.Hour })
			return nil
		}},
	} {
		if s.faults == nil {
			s.faults = func(*run) []workloads.Workload { return nil }
		}
		t.Run(property, func(t *testing.T) {
			mustFail(t, property, s.run, simtest.Seeds(10), simtest.Buggify(0, 0), simtest.Set("nodes", "1"), simtest.Set("hostile", "10s"),
				simtest.Set("lease-holders", "3"), simtest.Set("watchers", "3"), simtest.Set("watch-read-time", "0s"), simtest.Set("watch-progress", "none"))
		})
	}
}

func mustFail(t *testing.T, property string, run func(*simtest.T), options ...simtest.Option) {
	t.Helper()
	f := simtest.Search(t, run, options...).Failure
	if f == nil {
		t.Fatal("every seed passed")
	} else if f.Property != property {
		t.Fatalf("want a failure of %s, not:\n%s", property, f.Report)
	}
	t.Logf("seed %d: %s", f.Seed, f.Message)
}
