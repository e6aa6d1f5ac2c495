package main

import (
	"slices"
	"time"
)

// realSystems are releases of other people's systems. Bugs that one search can meet share a target.
func realSystems() []target {
	const server, library = 10 * time.Minute, 2 * time.Minute
	var (
		etcd      = variant{dir: "examples/etcd", test: "TestCluster"}
		etcdHunt  = variant{dir: "examples/etcd", test: "TestHunt", flags: []string{"-hunt"}}
		nats      = variant{dir: "examples/nats", test: "TestCluster"}
		natsHunt  = variant{dir: "examples/nats", test: "TestHunt", flags: []string{"-hunt"}}
		hashicorp = variant{dir: "examples/hashicorp", test: "TestCluster"}
		etcdRaft  = variant{dir: "examples/etcdnode", test: "TestCluster"}
	)
	bbolt := func(class string) variant {
		return variant{dir: "examples/bbolt", test: "TestDatabase/" + class + "/random"}
	}
	current, nats212 := control{name: "go.mod", variant: etcdHunt}, natsHunt.at("v2.12.1")
	return []target{
		system("etcd-3.5.2", etcdHunt.at("v3.5.2"), server, []bug{
			{"14370", current}, {"13766", current}, {"14685", current}, {"15271", current}, {"17529", current}, {"17780", current},
		}),
		system("nats-2.10.22", natsHunt.at("v2.10.22"), server, []bug{{"nats-6888", control{name: "v2.10.23", variant: natsHunt.at("v2.10.23")}}}),
		system("nats-2.12.1", nats212, server, []bug{
			{"nats-7564", nats212.set("sync=always")}, {"nats-7567", nats212.set("sync=always")}, {name: "nats-7549-7556"},
		}),
		system("hashicorp", hashicorp, library, []bug{
			{"hashicorp-503", hashicorp.set("store-deadline=on")}, {"hashicorp-661", hashicorp.set("candidate-first=on")},
			{"hashicorp-695", hashicorp.set("fast-path=false")}, {"hashicorp-696", hashicorp.set("transfers=false")},
			{"hashicorp-697", hashicorp.set("monotonic-log=true")},
		}),
		system("hashicorp-more", hashicorp, server, unfixed(
			"hashicorp-205", "hashicorp-248", "hashicorp-612", "vote-refused", "removed-leader-never-campaigns", "log-emptied", "candidate-keeps-leader")),
		system("etcd-raft", etcdRaft, library, []bug{
			{"removed-leader", etcdRaft.set("step-down=true")}, {"lease-too-long", etcdRaft.set("reads=safe")},
			{"lone-leader", etcdRaft.set("sync-commit=true,async-storage=false")},
		}),
		system("etcd", etcd, server, unfixed(
			"write-sent-twice", "late-created-revision", "stale-progress",
			"unsynced-rename", "forgotten-sync-error", "snapshots-out-of-order", "no-read-timeout", "endless-backup", "interrupted-bootstrap")),
		system("nats", nats, server, unfixed("torn-metafile", "compressed-last-block", "snapshot-while-stopping", "catch-up-from-nobody")),
		system("bbolt-power-loss", bbolt("power-loss"), server, unfixed("unsynced-meta")),
		system("bbolt-failed-syncs", bbolt("failed-syncs"), server, unfixed("failed-sync")),
		system("bbolt", bbolt("restarts"), server, unfixed(
			"compact-outlives-source", "move-into-itself", "move-drops-changes", "prev-stops-early", "max-size-exceeded")),
	}
}

func system(name string, v variant, limit time.Duration, bugs []bug) target {
	return target{name: name, lists: []string{"systems"}, variant: v, limit: limit, bugs: bugs}
}

// at selects a release other than the one in the example's own go.mod.
func (v variant) at(version string) variant {
	v.modfile = "versions/" + version + ".mod"
	return v
}

// set returns the control that pins a setting under which a bug cannot happen.
func (v variant) set(setting string) control {
	v.flags = append(slices.Clip(v.flags), "-detsim.set="+setting)
	return control{name: setting, variant: v}
}

// unfixed lists bugs that no release has fixed, and that therefore have no control.
func unfixed(names ...string) (bugs []bug) {
	for _, name := range names {
		bugs = append(bugs, bug{name: name})
	}
	return bugs
}
