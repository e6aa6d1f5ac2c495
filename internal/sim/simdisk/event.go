package simdisk

import (
	"fmt"
	"hash/crc32"

	"github.com/dst/dst/internal/sim/kernel"
)

// action is a kind of event. Most are also a moment, at which faults are aimed.
type action struct {
	code   int64
	verb   string
	moment string
}

var (
	didCreate    = &action{1, "create", "disk/create"}
	didRemove    = &action{2, "remove", "disk/remove"}
	didRename    = &action{3, "rename", "disk/rename"}
	didWrite     = &action{4, "write", "disk/write"}
	didTruncate  = &action{5, "truncate", "disk/truncate"}
	didBeginSync = &action{6, "sync", "disk/sync"}
	didSync      = &action{7, "synced", "disk/synced"}
	didDamage    = &action{8, "", ""}
	didKeep      = &action{8, "", ""} // unsynced data that has survived a power loss
	didStore     = &action{9, "", ""} // in a map, at some time before it was noticed
	didSetAttr   = &action{10, "", ""}
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sumOfWrite and sumOfName bring bytes and names into the run's digest.
func sumOfWrite(ch change) int64 { return ch.end() ^ int64(crc32.Checksum(ch.data, castagnoli))<<32 }

func sumOfName(s slot) int64 { return int64(kernel.HashString(s.name)) + s.dir.id }

func (d *Device) event(a *action, n *inode, summary int64) kernel.Event {
	return kernel.Event{Kind: kernel.KindDisk, Host: d.host.ID, Peer: kernel.NoHost, A: n.id<<8 | a.code, B: summary}
}

func (d *Device) emit(a *action, n *inode, summary int64, text string) {
	if a == didDamage {
		size := n.data.size
		if n.isDir() {
			size = PageSize
		}
		d.emitDamage(n, summary, text, size)
		return
	}
	d.kernel.Emit(d.event(a, n, summary), text)
	d.memory.report()
	if a.moment != "" {
		d.kernel.Moment(d.host, a.moment, "")
	}
}

// emitDamage reports harm to about so many bytes.
func (d *Device) emitDamage(n *inode, summary int64, text string, bytes int64) {
	d.kernel.EmitLandmark(d.event(didDamage, n, summary), text, kernel.Detail{Damage: true, File: d.sayf("%s", n), Bytes: bytes})
	d.memory.report()
}

// Weakness is the A of a record which says that the disk has done what Linux's would
// not. It is a note for the reader of a failure, and no event of the run.
const Weakness = -1

func (d *Device) noteWeakness(text string) {
	d.kernel.NoteLandmark(kernel.Event{Kind: kernel.KindDisk, Host: d.host.ID, Peer: kernel.NoHost, A: Weakness}, text)
}

// Refusal is the A of a note that a call has failed. Its text is the fault, a colon, and
// the call.
const Refusal = -2

func (d *Device) noteRefusal(fault, verb string, at slot) {
	if !d.kernel.RecordingLandmarks() {
		return
	}
	outcome := "fails with EIO"
	switch fault {
	case diskFull, noSpaceSite.Name:
		outcome = "fails with ENOSPC"
	case shortWriteSite.Name:
		outcome = "fails part of the way through"
	}
	e := kernel.Event{Kind: kernel.KindDisk, Host: d.host.ID, Peer: kernel.NoHost, A: Refusal}
	d.kernel.NoteLandmark(e, fmt.Sprintf("%s: %s %s %s", fault, verb, at, outcome))
}

// announce reports an action whose text is its verb and its file.
func (d *Device) announce(a *action, n *inode, summary int64) {
	var text string
	if d.kernel.Recording() {
		text = a.verb + " " + n.String()
	}
	d.emit(a, n, summary, text)
}

// sayf returns "" unless the run is being recorded. Passing its arguments allocates even then,
// so a frequent caller checks for a recorder first.
func (d *Device) sayf(format string, args ...any) string {
	if !d.kernel.RecordingLandmarks() {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
