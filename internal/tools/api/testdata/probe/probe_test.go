// Package probe is a user's smallest tests, to show what a test binary takes.
// Without simtest.Main, it knows no flag by its short name.
package probe

import (
	"testing"

	"github.com/dst/dst/detsim/simtest"
)

func TestSimulation(t *testing.T) { simtest.Run(t, func(t *simtest.T) { t.Setting("size") }) }

func TestNative(t *testing.T) { simtest.RequireNative(t) }
