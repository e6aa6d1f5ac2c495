// Package nats_test runs three unmodified NATS servers with JetStream under faults.
package nats_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

// After a failed write NATS shuts the replica down, and the test has no operator to
// restart the server.
var noDiskErrors = simtest.Disable("disk/*-error", "disk/short-write", "disk/no-space")

func TestCluster(t *testing.T) {
	simtest.Run(t, mistakes{}.run, noDiskErrors, simtest.Seeds(20))
}

func TestEachCheckCatchesAMistake(t *testing.T) {
	for property, m := range map[string]mistakes{
		"Nothing Lost": {lazySync: true}, "Nothing Doubled": {noMessageIDs: true},
		"In Order": {lateRetries: true}, "Liveness": {noReconnect: true},
	} {
		t.Run(property, func(t *testing.T) {
			simtest.RequireNative(t)
			failure := find(t, m, property)
			t.Logf("seed %d: %s", failure.Seed, failure.Message)
			control := simtest.Search(t, mistakes{}.run, noDiskErrors, simtest.FirstSeed(failure.Seed), simtest.Seeds(1))
			require.Nil(t, control.Failure)
		})
	}
}

// find passes over other failures, since one mistake can break several properties.
func find(t *testing.T, m mistakes, property string) *simtest.Failure {
	for seed := uint64(1); seed <= 500; seed++ {
		failure := simtest.Search(t, m.run, noDiskErrors, simtest.FirstSeed(seed), simtest.Seeds(1)).Failure
		if failure != nil && failure.Property == property {
			return failure
		}
	}
	t.Fatalf("no seed failed %s", property)
	return nil
}

// These streams need a broken server.
func TestLedgerCatchesWhatNoClientCanCause(t *testing.T) {
	l := newLedger()
	first := l.begin("a", 1)
	require.NoError(t, l.acknowledge(first, 2))
	second := l.begin("b", 1)
	require.NoError(t, l.check("n1", map[uint64]string{2: first, 3: second}))
	require.ErrorContains(t, l.check("n1", map[uint64]string{1: second, 2: first}), "sent after number 2")
	require.ErrorContains(t, l.check("n1", map[uint64]string{2: first, 3: "c/1"}), "nobody sent")
	require.ErrorContains(t, l.check("n1", map[uint64]string{3: second}), "acknowledged as number 2")
}
