package service_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/examples/service"
	"github.com/dst/dst/workloads"
)

// recovery allows for the two minutes to which gRPC backs off.
const recovery = 3 * time.Minute

func TestMain(m *testing.M) { simtest.Main(m) }

func TestFeed(t *testing.T) {
	simtest.RequireNative(t)
	simtest.Run(t, simulate)
}

func TestAnsweringBeforeSyncIsCaught(t *testing.T) {
	simtest.RequireNative(t)
	found := simtest.Search(t, simulate, simtest.Set("sync", "off"), simtest.Seeds(500))
	require.NotNil(t, found.Failure)
	assert.Contains(t, []string{"Agreement", "Durability"}, found.Failure.Property, found.Failure.Report)
	t.Logf("seed %d: %s", found.Failure.Seed, found.Failure.Message)
}

// simulate runs a primary, its mirror and their clients under faults.
func simulate(t *simtest.T) {
	certificate, roots := selfSigned(t, "primary", "mirror")
	serve := func(upstream string) func(detsim.Env) error {
		return func(env detsim.Env) error {
			config := service.Config{
				Dir: ".", RPC: ":7000", Admin: ":443", Certificate: certificate,
				Upstream: upstream, NoSync: t.Setting("sync") == "off",
			}
			if err := plant(t.Setting("bug"), env, &config); err != nil {
				return err
			}
			return service.Run(env.Context(), config)
		}
	}
	servers := []*simtest.Host{t.Host("primary", serve("")), t.Host("mirror", serve("primary:7000"))}

	a := &audit{t: t, messages: map[uint64]string{}}
	publishers := t.Hosts([]string{"alice", "bob"}, a.publish)
	subscriber := t.Host("carol", func(env detsim.Env) error { return a.follow(env.Context(), "mirror") })
	admin := &http.Client{Timeout: time.Second, Transport: &http.Transport{
		DialContext: t.Env().Net.DialContext, TLSClientConfig: &tls.Config{RootCAs: roots},
	}}

	workloads.Phases{Hostile: 20 * time.Second}.Run(t,
		workloads.Crashes(servers, workloads.EverySeed()),
		workloads.DiskStalls(servers),
		workloads.Partitions(append(slices.Concat(servers, publishers), subscriber)))

	a.calm = true
	t.Eventually("Liveness", recovery, func() error {
		if slices.ContainsFunc(publishers, (*simtest.Host).Up) {
			return errors.New("a publisher is still trying")
		}
		return nil
	})
	for _, server := range servers {
		t.Eventually("Durability", recovery, func() error { return a.verify(admin, server.Name()) })
	}
}

// selfSigned is made in the run, so that it is valid at the simulated date.
func selfSigned(t *simtest.T, names ...string) (tls.Certificate, *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: names, NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(leaf)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, roots
}
