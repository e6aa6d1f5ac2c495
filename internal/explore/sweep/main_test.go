package sweep_test

import (
	"testing"

	"github.com/dst/dst/internal/explore/sweep/sweeptest"
)

// subjects is the test binary of testdata/subjects, built in this one's mode.
var subjects string

func TestMain(m *testing.M) { sweeptest.Main(m, "./testdata/subjects", &subjects) }
