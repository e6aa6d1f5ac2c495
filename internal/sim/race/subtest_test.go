package race_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
)

func TestASubtestIsCheckedAndOrderedWithItsParent(t *testing.T) {
	requireDetector(t)
	for name, home := range homes {
		search := func(inSubtest func(count func())) *simtest.Failure {
			return simtest.Search(t, func(t *simtest.T) {
				home(t, func(detsim.Env) {
					n := 0
					for range 2 {
						n++
						t.Run("sub", func(*simtest.T) { inSubtest(func() { n++ }) })
					}
				})
			}, calm, simtest.Seeds(3)).Failure
		}
		require.Nil(t, search(func(count func()) { count() }), name)
		f := search(func(count func()) { concurrently(count, count) })
		require.NotNil(t, f, name)
		require.Equal(t, kernel.PropertyDataRace, f.Property, name)
	}
}
