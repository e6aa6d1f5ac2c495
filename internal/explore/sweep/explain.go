package sweep

import (
	"context"
	"errors"
	"strings"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/worker"
)

const passesAlone = "This seed passes when it runs alone. An earlier seed in the same process may have left state behind " +
	"(-detsim.fresh gives each run its own process), or the machine may have been short of memory or time."

func (j *Job) start(ctx context.Context) (*worker.Worker, error) {
	return j.program.Start(ctx, j.Sweep.Test, j.Sweep.Call)
}

// explain runs a failing seed in a new process, as its replay command would.
func (p *Pool) explain(ctx context.Context, t task) (report.Example, error) {
	j, found := t.job, t.example
	w, err := j.start(ctx)
	if err != nil {
		return found, err
	}
	defer w.Close()
	if p.Shrinking != nil {
		w.Progress = func(line string) { p.inspect(func() { p.Shrinking(line) }) }
	}
	reply, err := w.Ask(ctx, worker.Request{Explain: &worker.Explain{Seed: found.Seed, Cores: t.cores, Leads: t.leads, Folder: j.hello.Folder}})
	if err == nil {
		p.inspect(func() { j.leads.Add(reply.Leads) })
	}
	death, died := errors.AsType[*worker.Death](err)
	if err != nil && w.Interim != nil {
		found = *w.Interim
	}
	switch {
	case died && w.Interim != nil:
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
