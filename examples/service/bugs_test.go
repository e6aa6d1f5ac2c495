package service_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/examples/journal"
	"github.com/dst/dst/examples/service"
)

// A bug is a mistake in how one server starts, which shows only after a crash.
// There is one for each check, so that each is known to be able to fail.
type bug struct {
	name, server      string
	property, message string
	// restart runs before each boot of the server but the first.
	restart func(detsim.Env, *service.Config) error
}

var bugs = []bug{
	{"forgets-messages", "primary", "Agreement", "a publisher has", func(env detsim.Env, _ *service.Config) error {
		return env.Disk.RemoveAll("messages")
	}},
	{"repeats-last-message", "mirror", "Agreement", "mirror has", repeatLastMessage},
	{"stops-mirroring", "mirror", "Durability", "mirror has", func(_ detsim.Env, config *service.Config) error {
		config.Upstream = ""
		return nil
	}},
	{"stops-serving-messages", "mirror", "Durability", "refused", func(_ detsim.Env, config *service.Config) error {
		config.RPC = ":7001"
		return nil
	}},
	{"waits-for-stale-pid-file", "primary", "Liveness", "a publisher is still trying", waitForPIDFileToGo},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	simtest.RequireNative(t)
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			found := simtest.Search(t, simulate, simtest.Set("bug", b.name), simtest.Seeds(200)).Failure
			require.NotNil(t, found)
			assert.Equal(t, b.property, found.Property, found.Report)
			assert.Contains(t, found.Message, b.message)
			t.Logf("seed %d: %s", found.Seed, found.Message)

			assert.Nil(t, simtest.Search(t, simulate, simtest.Seeds(int(found.Seed))).Failure, "the same seeds without the bug")
		})
	}
}

// plant applies the bug with this name, if there is one and this boot has it.
func plant(name string, env detsim.Env, config *service.Config) error {
	for _, b := range bugs {
		if b.name != name || b.server != env.Name {
			continue
		}
		file, err := env.Disk.OpenFile("pid", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return b.restart(env, config)
		} else if err != nil {
			return err
		}
		return file.Close()
	}
	return nil
}

// repeatLastMessage is a recovery that redoes the last write, in case it was lost.
func repeatLastMessage(env detsim.Env, _ *service.Config) error {
	stored, messages, err := journal.Open(env.Disk, "messages")
	if err != nil {
		return fmt.Errorf("recovering: %w", err)
	}
	defer stored.Close()
	if len(messages) == 0 {
		return nil
	}
	return errors.Join(stored.Append(messages[len(messages)-1]), stored.Sync())
}

// waitForPIDFileToGo takes the file that a crash left for a server that still runs.
func waitForPIDFileToGo(env detsim.Env, _ *service.Config) error {
	for env.Context().Err() == nil {
		if _, err := env.Disk.Stat("pid"); errors.Is(err, fs.ErrNotExist) {
			break
		}
		time.Sleep(time.Second)
	}
	return nil
}
