package sweep_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explore/sweep"
)

func TestShardsDivideTheSeeds(t *testing.T) {
	for _, first := range []uint64{0, 1, 6, math.MaxUint64 - 5} {
		for count := uint64(1); count < 12; count++ {
			for of := 1; of < 8; of++ {
				var want, got []uint64
				for seed := first; seed-first < count && seed >= first; seed++ {
					want = append(want, seed)
				}
				for index := range of {
					seeds := sweep.Seeds(sweep.Shard{Index: index, Of: of}.Plan(first, count))
					for n := range seeds.Count {
						require.Equal(t, uint64(index), seeds.Seed(n)%uint64(of))
						got = append(got, seeds.Seed(n))
					}
				}
				require.ElementsMatch(t, want, got)
			}
		}
	}
}

func TestParseShard(t *testing.T) {
	for text, index := range map[string]int{"1/4": 1, "0/4": 0, "4/4": 0, " 03 / 4": 3} {
		shard, err := sweep.ParseShard(text)
		require.NoError(t, err)
		assert.Equal(t, sweep.Shard{Index: index, Of: 4}, shard)
	}
	for _, text := range []string{"", "1", "5/4", "-1/4", "0/0", "1/4/2", "a/b", "1/100001"} {
		_, err := sweep.ParseShard(text)
		assert.ErrorContains(t, err, "want I/N", text)
	}
}
