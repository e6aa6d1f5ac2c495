package simtest_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

// threeBoots has a boot that is killed, one that fails, and one that lasts.
func threeBoots(padding int) func(*simtest.T) {
	return func(t *simtest.T) {
		boots := 0
		a := t.Host("a", func(env detsim.Env) error {
			boots++
			log.Print("boot ", boots)
			if boots == 2 {
				for range padding {
					log.Print(strings.Repeat(".", 1<<10))
				}
				return errors.New("no luck")
			}
			return idle(env)
		})
		time.Sleep(time.Second)
		t.Inject(simtest.Fault{Kind: simtest.Kill, Hosts: []*simtest.Host{a}, For: time.Second})
		time.Sleep(5 * time.Second)
		a.Pause()
		t.Violate("Durability", errors.New("lost 7 keys"))
	}
}

func TestAFailureTellsOfEachBoot(t *testing.T) {
	simtest.RequireNative(t)
	f := simtest.Search(t, threeBoots(0), simtest.Buggify(0, 0)).Failure
	require.True(t, f.Is("Liveness", "Durability") && f.Says(`lost \d+`))
	require.False(t, f.Is("Panic") || f.Says("found"))

	boots := f.Boots("a")
	require.Len(t, boots, 3)
	for i, b := range boots {
		require.Equal(t, []string{fmt.Sprint("boot ", i+1)}, b.Output)
		require.Equal(t, []bool{i == 0, i == 2, i == 2}, []bool{b.Met(simtest.Kill), b.Met(simtest.Pause), b.Running})
	}
	require.Equal(t, []time.Duration{0, time.Second, 2 * time.Second}, []time.Duration{boots[0].Began, boots[0].Ended, boots[1].Began})
	require.Equal(t, syscall.SIGKILL, boots[0].Exit.Signal)
	require.EqualError(t, boots[1].Exit.Err, "no luck")
	require.True(t, f.AnyBoot(func(b simtest.Boot) bool { return b.Logged("boot 1") && b.Met(simtest.Kill) }))
	require.False(t, f.AnyBoot(func(b simtest.Boot) bool { return b.Logged("boot 2") && b.Met(simtest.Kill) }))
	require.Panics(t, func() { boots[0].Met("kil") })

	require.True(t, f.Logged("boot 2") && f.Logged("boot 2", "a"))
	require.False(t, f.Logged("boot 4") || f.Logged("boot 2", ""))
	require.Equal(t, []string{"a"}, f.Struck(simtest.Kill, simtest.Pause))
	require.Empty(t, f.Struck(simtest.PowerLoss))
	require.Panics(t, func() { f.Struck("kil") })
	require.Equal(t, []string{"lost", ""}, []string{f.Find(`(lost) \d+`), f.Find(`(found)`)})
}

func TestBootsKeepTheirOwnOutputWhenTheOldestIsDropped(t *testing.T) {
	simtest.RequireNative(t)
	boots := simtest.Search(t, threeBoots(3<<10), simtest.Buggify(0, 0)).Failure.Boots("a")
	require.Empty(t, boots[0].Output)
	require.False(t, boots[1].Logged("boot"))
	require.Equal(t, []string{"boot 3"}, boots[2].Output)
}
