//go:build linux

package sweep_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkTwoWorkers runs the same Raft seeds on one worker and on two.
func BenchmarkTwoWorkers(b *testing.B) {
	const seeds = 3000
	var took [3]time.Duration
	for b.Loop() {
		for _, workers := range []int{1, 2, 2, 1} {
			pool := poolOf(b, program(b, "SubjectRaft"), seeds)
			pool.Workers = workers
			start := time.Now()
			require.NoError(b, pool.Run(b.Context()))
			took[workers] += time.Since(start)
			require.Zero(b, pool.Jobs[0].Sweep.Failed)
		}
	}
	b.ReportMetric(float64(2*seeds*b.N)/took[1].Seconds(), "seeds/s-on-1")
	b.ReportMetric(float64(2*seeds*b.N)/took[2].Seconds(), "seeds/s-on-2")
	b.ReportMetric(took[1].Seconds()/took[2].Seconds(), "speedup")
}

// BenchmarkMemory gives the peak resident size of a sweep, one seed in five of
// which fails, as the seeds grow tenfold.
func BenchmarkMemory(b *testing.B) {
	for b.Loop() {
		for _, seeds := range []int{100_000, 1_000_000} {
			out, _ := goTest(b, "SubjectMixed|SubjectPeak", fmt.Sprint("-seeds=", seeds), "-report="+b.TempDir())
			match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(out)
			require.NotNil(b, match, out)
			kilobytes, err := strconv.ParseFloat(match[1], 64)
			require.NoError(b, err)
			b.ReportMetric(kilobytes/1024, fmt.Sprintf("MiB-at-%d", seeds))
		}
	}
}
