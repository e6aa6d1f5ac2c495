package spec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explore/flags"
)

func TestSeekingStopsAtTheFirstFind(t *testing.T) {
	test := Test{TB: t, Options: Options{KeepGoing: true, Known: []Known{{Name: "bug"}}}, Flags: flags.Values{Seek: "bug"}}
	test.followSeek()
	require.False(t, test.KeepGoing)
}
