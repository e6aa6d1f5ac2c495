package etcd_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/etcdmain"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/workloads/cluster"
)

// TestMain lets this binary be a real member, for the benchmark's baseline.
func TestMain(m *testing.M) {
	if os.Getenv("BE_ETCD") != "" {
		etcdmain.Main(os.Args)
	}
	m.Run()
}

// putsAndGets waits for the cluster, and then puts and gets 100 keys.
func putsAndGets(c client, pause time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for i := range 100 {
		key, value := fmt.Sprint("key-", i), fmt.Sprint("value-", i)
		if _, err := c.Put(ctx, key, value); err != nil {
			return err
		}
		if answer, err := c.Get(ctx, key); err != nil {
			return err
		} else if len(answer.Kvs) != 1 || string(answer.Kvs[0].Value) != value {
			return fmt.Errorf("%s is %v", key, answer.Kvs)
		}
		time.Sleep(pause)
	}
	return nil
}

var quiet = settings{"log-level": "warn"}

// BenchmarkBootAndServe boots three members and runs putsAndGets, with no faults.
func BenchmarkBootAndServe(b *testing.B) {
	for _, pause := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run(fmt.Sprintf("pause=%v/simulated", pause), func(b *testing.B) {
			var simulated time.Duration
			serve := func(_ context.Context, c client) error { return putsAndGets(c, pause) }
			cpu := measureCPU(b, func() {
				simtest.Run(b, func(t *simtest.T) {
					c := cluster.Start(t, cluster.Spec[client]{
						Sizes: []int{3},
						Start: func(t *simtest.T, n cluster.Node) *simtest.Host { return startMember(t, n, etcd, quiet) },
						Dial:  func(_ context.Context, n cluster.Node) (client, error) { return connect(memberAt(n.Name)) },
						Probe: serve,
					})
					if err := c.Ask(c.Nodes[0], serve); err != nil {
						t.Fatal(err)
					}
					simulated += t.Now()
				}, simtest.Seeds(b.N), simtest.Buggify(0, 0))
			})
			b.ReportMetric(simulated.Seconds()/cpu.Seconds(), "simulated-s/cpu-s")
		})
		b.Run(fmt.Sprintf("pause=%v/real", pause), func(b *testing.B) {
			measureCPU(b, func() {
				for range b.N {
					serveForReal(b, pause)
				}
			})
		})
	}
}

// serveForReal runs each member as a child process, on loopback and real files.
func serveForReal(b *testing.B, pause time.Duration) {
	const loopback = "127.0.0.1"
	var all []member
	ports := freePorts(b, loopback, 6)
	for i, name := range []string{"n1", "n2", "n3"} {
		all = append(all, member{name, loopback, ports[2*i], ports[2*i+1]})
	}
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	for _, m := range all {
		child := exec.Command(self, "--config-file="+configName)
		child.Dir, child.Env = b.TempDir(), []string{"BE_ETCD=1"}
		if err := os.WriteFile(filepath.Join(child.Dir, configName), m.config(loopback, all, quiet), 0o600); err != nil {
			b.Fatal(err)
		}
		if err := child.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	}
	c, err := connect(all[0])
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	if err := putsAndGets(c, pause); err != nil {
		b.Fatal(err)
	}
}

func freePorts(b *testing.B, ip string, n int) (ports []int) {
	for range n {
		l, err := net.Listen("tcp", ip+":0")
		if err != nil {
			b.Fatal(err)
		}
		defer l.Close()
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// BenchmarkGlobals is one boot that only initialises the package-level variables of
// all of etcd.
func BenchmarkGlobals(b *testing.B) {
	b.ReportAllocs()
	measureCPU(b, func() {
		simtest.Run(b, func(t *simtest.T) { t.Process("a", func() {}).Wait() }, simtest.Seeds(b.N), simtest.Buggify(0, 0))
	})
}

// measureCPU reports the user and system time of f, with that of the children that
// it has waited for.
func measureCPU(b *testing.B, f func()) time.Duration {
	before := kernel.CPUTime()
	f()
	cpu := kernel.CPUTime() - before
	b.ReportMetric(float64(cpu)/float64(b.N), "cpu-ns/op")
	return cpu
}
