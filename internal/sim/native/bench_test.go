package native_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func roundTrips(n int) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for v := range ping {
			pong <- v
		}
	}()
	for i := range n {
		ping <- i
		<-pong
	}
	close(ping)
}

var plainest = map[string]string{"scheduler": "uniform", "switching": "never"}

func BenchmarkChannelRoundTrip(b *testing.B) {
	b.Run("native", func(b *testing.B) {
		require.Nil(b, trial{settings: plainest}.run(b, func(sim) { roundTrips(b.N) }).Failure)
	})
	b.Run("native-with-invariant", func(b *testing.B) {
		require.Nil(b, trial{settings: plainest}.run(b, func(s sim) {
			s.Kernel.Invariant(nil, "true", func() error { return nil })
			roundTrips(b.N)
		}).Failure)
	})
	b.Run("synctest", func(b *testing.B) {
		// A benchmark has no *testing.T, and synctest only makes a child of this one.
		synctest.Test(new(testing.T), func(*testing.T) { roundTrips(b.N) })
	})
}

func BenchmarkLock(b *testing.B) {
	require.Nil(b, trial{settings: plainest}.run(b, func(sim) {
		var mu sync.Mutex
		for range b.N {
			mu.Lock()
			mu.Unlock() //nolint:staticcheck // The pair is what is measured.
		}
	}).Failure)
}

// Each goroutine holds a lock of its own and waits on one channel, until the run ends.
func BenchmarkWaitingGoroutines(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				require.Nil(b, trial{settings: plainest}.run(b, func(sim) {
					c := make(chan int)
					for range n {
						go func() {
							new(sync.Mutex).Lock()
							<-c
						}()
					}
					settle()
				}).Failure)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/goroutine")
		})
	}
}

// Each operation takes whichever entry a range produces first, and replaces it.
func BenchmarkFirstEntry(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint("map/", n), func(b *testing.B) {
			require.Nil(b, trial{settings: plainest}.run(b, func(s sim) {
				m := pointerMap(n)
				s.Kernel.Outside(b.ResetTimer)
				for range b.N {
					for key := range m {
						delete(m, key)
						break
					}
					m[&node{}] = 0
				}
			}).Failure)
		})
		b.Run(fmt.Sprint("sync.Map/", n), func(b *testing.B) {
			require.Nil(b, trial{settings: plainest}.run(b, func(s sim) {
				m, _ := filledSyncMap(n)
				s.Kernel.Outside(b.ResetTimer)
				for range b.N {
					for key := range m.Range {
						m.Delete(key)
						break
					}
					m.Store(&node{}, 0)
				}
			}).Failure)
		})
	}
}
