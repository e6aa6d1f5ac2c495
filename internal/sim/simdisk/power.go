package simdisk

import "github.com/dst/dst/internal/sim/kernel"

// style is how one power loss treats what is not durable.
type style int

const (
	loseAll    style = iota
	keepAll          // which exposes programs that count on a loss
	keepPrefix       // of each file's changes, and of the changes of names
	scatter          // each sector has its own fate, and under POSIX each name
	styles
)

// The setting's first choices are the styles. "any" draws a style anew for each power loss, and
// is repeated so that most runs get it.
var styleChoices = []string{"lose", "keep", "prefix", "scatter", "any", "any", "any", "any", "any", "any"}

var (
	keptData      = probe("disk/power-loss-kept-data")
	lostData      = probe("disk/power-loss-lost-data")
	toreData      = probe("disk/power-loss-tore-data")
	garbledData   = probe("disk/power-loss-garbled-data")
	keptName      = probe("disk/power-loss-kept-name")
	lostName      = probe("disk/power-loss-lost-name")
	lostCacheOnly = probe("disk/power-loss-lost-dropped-pages")
)

// powerLoss is one call of PowerOff.
type powerLoss struct {
	*Device
	origin kernel.Rand
}

// PowerOff decides what survives of everything that is not durable. The host's
// process must be dead.
func (d *Device) PowerOff() {
	if d.volume == nil {
		return
	}
	// Keyed by time, so that taking an earlier fault away changes nothing here.
	l := powerLoss{d, d.kernel.Stream("power-loss", d.host.Name).Split(uint64(d.kernel.Now()))}
	firstLost := l.settleNames()
	for _, n := range d.inodes {
		l.settleData(n, firstLost)
		d.recount(n)
	}
	d.emptyLog()
}

// style is called only when there is something to lose, so that a failure lists the setting only
// if it mattered.
func (l powerLoss) style() style {
	if s := style(l.kernel.Choice(settingPowerLoss, styleChoices)); s < styles {
		return s
	}
	return style(l.origin.IntN(int(styles)))
}

func (l powerLoss) settleData(n *inode, firstLost int64) {
	l.evictIfDue(n)
	if n.cacheOnly.extents != nil {
		l.evict(n)
		l.kernel.Tally(lostCacheOnly)
		l.emit(didDamage, n, 0, l.sayf("power loss lost the pages of %s that were only in the cache", n))
	}
	if len(n.data.unsynced) == 0 {
		return
	}
	var before snapshot
	if l.kernel.RecordingLandmarks() {
		before = n.data.snapshot()
	}
	n.data.commitResizes(firstLost)
	t := tear{pages: &n.data.pages, changes: n.data.rewind(), random: l.origin.Split(uint64(n.id))}
	if firstLost > 0 {
		t.dropFrom(firstLost)
	}
	s := l.style()
	t.atomicSectors = l.atomicSectors()
	switch s {
	case keepAll:
		t.keep(len(t.changes))
	case keepPrefix:
		t.keepPrefix()
	case scatter:
		t.scatter()
	default:
	}
	var text string
	var lost int64
	l.kernel.Tally(t.outcome())
	if l.kernel.RecordingLandmarks() {
		text, lost = before.tellLoss(n, t.garbled > 0)
	}
	if lost > 0 {
		l.emitDamage(n, n.data.size, text, lost)
	} else {
		l.emit(didKeep, n, n.data.size, text)
	}
	if lost > 0 && (t.garbled > 0 || t.splitSector) {
		l.noteWeakness(l.sayf("a disk that writes whole sectors would not have torn %s like this, but disk.sectors=torn allows it", n))
	}
}
