package sweep_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"testing"

	"go.uber.org/goleak"

	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/overlay"
)

// subjects is the test binary of testdata/subjects, built in this one's mode.
var subjects string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "subjects-")
	if err != nil {
		log.Fatal(err)
	}
	builder := sweep.Builder{Go: overlay.Command, Dir: dir}
	if !native.Enabled() {
		builder.Go = func(ctx context.Context, verb string, args []string) (*exec.Cmd, error) {
			return exec.CommandContext(ctx, "go", append([]string{verb}, args...)...), nil
		}
	}
	exit := func(status int) {
		_ = os.RemoveAll(dir)
		os.Exit(status)
	}
	programs, err := builder.Build(context.Background(), []string{"./testdata/subjects"})
	if err != nil {
		log.Print(err)
		exit(1)
	}
	subjects = programs[0].Path
	goleak.VerifyTestMain(m, goleak.Cleanup(exit))
}
