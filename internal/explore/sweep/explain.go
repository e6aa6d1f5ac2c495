package sweep

import (
	"context"
	"errors"
	"strings"

	"github.com/dst/dst/internal/explain/report"
)

const passesAlone = "This seed passes when it runs alone. An earlier seed in the same process may have left state behind " +
	"(-detsim.fresh gives each run its own process), or the machine may have been short of memory or time."

func (j *Job) start(ctx context.Context) (*Worker, error) {
	return j.program.Start(ctx, j.Sweep.Test, j.Sweep.Call)
}

// explain runs a failing seed in a new process, as its replay command would.
func explain(ctx context.Context, j *Job, found report.Example) (report.Example, error) {
	w, err := j.start(ctx)
	if err != nil {
		return found, err
	}
	defer w.Close()
	reply, err := w.Ask(ctx, Request{Explain: &found.Seed})
	death, died := errors.AsType[*Death](err)
	if err != nil && w.interim != nil {
		found = *w.interim
	}
	switch {
	case died && w.interim != nil:
		return noted(found, "Shrinking stopped early: its process ended with "+death.Status+". "+death.Reason), nil
	case died && strings.Contains(found.Message, death.Status):
		return noted(found, "The same happens when this seed runs alone."), nil
	case died:
		return noted(found, "It could not be shrunk: the process that tried ended with "+death.Status+". "+death.Reason), nil
	case err != nil:
		return found, err
	case reply.Example == nil:
		return noted(found, passesAlone), nil
	}
	return *reply.Example, nil
}

func noted(e report.Example, note string) report.Example {
	e.Message = note + "\n\n" + e.Message
	e.Text += "\nnote:     " + note
	e.Explained = true
	return e
}
