package simdisk

import (
	"slices"
	"syscall"
)

// span is the bytes from one offset up to another.
type span struct{ from, to int64 }

var wholeFile = span{0, MaxSparseSize}

// Sync is fsync.
func (f *File) Sync() error { return f.syncCall(wholeFile, false) }

// SyncData is fdatasync.
func (f *File) SyncData() error { return f.syncCall(wholeFile, true) }

// SyncRange is fdatasync for the pages between two offsets, as msync is.
func (f *File) SyncRange(from, to int64) error { return f.syncCall(span{from, to}, true) }

func (f *File) syncCall(s span, dataOnly bool) error {
	if err := f.enter(); err != nil {
		return err
	}
	return f.sync(s, dataOnly)
}

// sync makes durable the changes that came before it began. As on Linux, a failure is reported
// once to each description that was open at the time.
func (f *File) sync(s span, dataOnly bool) error {
	p, n := f.client, f.node
	p.collectStores(n, s.from, s.to)
	version, began, reported := n.data.version(), p.journal.beginSync(n, dataOnly), f.failedSyncs
	p.announce(didBeginSync, n, n.data.size)
	p.spendSync()
	if err := p.enter(); err != nil {
		return err
	}
	if p.failsCall(p.faults.sync, "sync", n.place) {
		n.failedSyncs++
		p.dropDirty(n, &p.faults.detail)
	}
	f.failedSyncs = n.failedSyncs
	if reported != n.failedSyncs {
		return p.inject(syscall.EIO)
	}
	if s == wholeFile {
		n.data.commit(version)
	} else {
		n.data.commitRange(version, s.from, s.to)
	}
	p.recount(n)
	p.commitNames(n, began)
	p.announce(didSync, n, n.data.size)
	return nil
}

// Sync is sync(2), which covers the whole disk and reports no failure.
func (p *Client) Sync() error {
	if err := p.enter(); err != nil {
		return err
	}
	p.announce(didBeginSync, p.root, -1)
	p.spendSync()
	if err := p.enter(); err != nil {
		return err
	}
	for _, n := range slices.Clone(p.inodes) {
		p.collectStores(n, 0, n.data.size)
	}
	p.writeBack()
	p.announce(didSync, p.root, -1)
	return nil
}
