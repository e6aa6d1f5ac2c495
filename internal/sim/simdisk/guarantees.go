package simdisk

// The settings in this file say what a disk promises. They are never drawn, since
// a program is correct only for the promises that it was written for. Env gets the
// weakest. A process gets what Linux and real disks give, which programs assume.

var sectorChoices = []string{"torn", "atomic"}

// atomicSectors reports whether a sector is written whole or not at all.
func (d *Device) atomicSectors() bool { return d.guarantee("disk.sectors", sectorChoices) == 1 }

// nameRules says when changes of names become durable.
type nameRules int

const (
	// posixNames waits for a sync of the directory.
	posixNames nameRules = iota //nolint:unused // The setting's first choice.
	// linuxNames is what ext4, XFS and Btrfs have in common: syncing a file also
	// makes the path to it durable.
	linuxNames
	// orderedNames adds what the journals of ext4 and XFS give: a change survives
	// only with all earlier ones.
	orderedNames
)

var nameChoices = []string{"posix", "linux", "ordered"}

func (d *Device) names() nameRules { return nameRules(d.guarantee("disk.names", nameChoices)) }

// guarantee defaults to the first choice for Env, and the second for a process.
func (d *Device) guarantee(name string, choices []string) int {
	switch {
	case d.kernel.Fixed(name) != "":
		return d.kernel.Choice(name, choices)
	case d.servesCalls:
		return 1
	}
	return 0
}
