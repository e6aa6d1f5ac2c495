package main

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestTickets(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) { // once for each of 100 seeds
		server := []*simtest.Host{t.Process("server", main, simtest.Args("-listen", ":80"))}
		client := workloads.Workload{Name: "Unique tickets", Run: func(ctx context.Context, t *simtest.T) error {
			for last := 0; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				if ticket, err := take(); err == nil { // the server may be down
					if ticket <= last {
						return fmt.Errorf("got ticket %d after ticket %d", ticket, last)
					}
					last = ticket
				}
			}
			return nil
		}}
		workloads.Run(t, client, workloads.Crashes(server), workloads.DiskStalls(server))
		t.Eventually("Recovery", time.Minute, func() error { _, err := take(); return err })
	})
}

func take() (ticket int, err error) {
	reply, err := (&http.Client{Timeout: time.Second}).Post("http://server/ticket", "", nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	_, err = fmt.Fscan(reply.Body, &ticket)
	return ticket, err
}
